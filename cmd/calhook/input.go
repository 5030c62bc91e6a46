package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/internal/source"
	"github.com/calhook/calhook/internal/stack"
)

// maxInput is API Gateway's own limit on a request.
const maxInput = 10 << 20

// readInput returns a file's exact bytes, or standard input's for "-".
func readInput(path string) ([]byte, error) {
	f := os.Stdin
	if path != "-" {
		var err error
		if f, err = os.Open(path); err != nil { //nolint:gosec // the user's own file
			return nil, usage(err)
		}
		defer f.Close()
	}
	data, err := io.ReadAll(io.LimitReader(f, maxInput+1))
	if err != nil {
		return nil, usage(err)
	}
	if len(data) > maxInput {
		return nil, usagef("%s is over %d MiB", f.Name(), maxInput>>20)
	}
	return data, nil
}

func parseSecret(from, value string) (string, error) {
	key, err := secrets.Parse(value)
	if err != nil {
		return "", &failure{exitUsage, fmt.Errorf("the secret from %s: %w", from, err), "give the whole string that the vendor issued"}
	}
	return key, nil
}

// askSecret reads from a hidden prompt, or from standard input if that is no terminal.
func askSecret(ctx context.Context, v source.Vendor) (string, error) {
	if !isTerminal(os.Stdin) {
		value, err := readInput("-")
		if err != nil {
			return "", err
		}
		return parseSecret("standard input", string(value))
	}
	fd := int(os.Stdin.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return "", usage(err)
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	fmt.Fprintf(os.Stderr, "%s signing secret (hidden): ", v.Title)
	defer fmt.Fprintln(os.Stderr)
	typed := make(chan []byte, 1)
	go func() {
		value, _ := term.ReadPassword(fd) // a failed read is an empty value
		typed <- value
	}()
	select {
	case value := <-typed:
		return parseSecret("the prompt", string(value))
	case <-ctx.Done():
		// Otherwise the shell would be left with no echo.
		return "", &failure{exitInterrupted, errors.Join(errors.New("interrupted"), term.Restore(fd, state)), ""}
	}
}

// secretFlags are the ways to give a command keys to sign or verify with.
type secretFlags struct{ values, files []string }

func (f *secretFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.files, "secret-file", nil, "read a secret from this `file`; may be repeated (default: $CALHOOK_SECRET)")
	flags.StringArrayVar(&f.values, "secret", nil, "a made-up `secret`, since others can see arguments; may be repeated")
}

// load returns the keys given by flag or, failing that, by the environment.
func (f *secretFlags) load() ([]string, error) {
	var given [][2]string
	for _, value := range f.values {
		given = append(given, [2]string{"--secret", value})
	}
	for _, path := range f.files {
		value, err := readInput(path)
		if err != nil {
			return nil, err
		}
		given = append(given, [2]string{path, string(value)})
	}
	if value := os.Getenv("CALHOOK_SECRET"); value != "" && given == nil {
		given = append(given, [2]string{"CALHOOK_SECRET", value})
	}
	var keys []string
	for _, g := range given {
		key, err := parseSecret(g[0], g[1])
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// storedSecret reads a vendor's current secret, which must be usable.
func storedSecret(ctx context.Context, s *stack.Stack, v source.Vendor) (secrets.Version, error) {
	current, err := secrets.Read(ctx, s.Secrets, s.Of(v).Secret, secrets.Current)
	if current.Unusable != nil {
		return current, &failure{exitNo, current.Unusable, "run: calhook secret set " + v.Name}
	}
	return current, remote(err)
}
