package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/calhook/calhook/internal/vendors"
)

// maxInput is API Gateway's own limit on a request.
const maxInput = 10 << 20

// readInput returns a file's exact bytes, or standard input's for "-".
func readInput(path string) ([]byte, error) {
	f := os.Stdin
	if path != "-" {
		var err error
		f, err = os.Open(path) //nolint:gosec // the user's own file
		if err != nil {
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

// readText is readInput for what a person saved. A byte order mark picks the
// encoding, since Windows PowerShell writes UTF-16.
func readText(path string) (string, error) {
	data, err := readInput(path)
	if err != nil {
		return "", err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", usage(err)
	}
	return string(text), nil
}

func badSecret(from string, err error) error {
	return &failure{exitUsage, fmt.Errorf("the secret from %s: %w", from, err), "give the whole string that the vendor issued, and nothing else"}
}

// askSecret finds a key with parse, in what a hidden prompt or a pipe gives.
func askSecret(ctx context.Context, v vendors.Vendor, parse func(string) (string, error)) (string, error) {
	value, err := askHidden(ctx, v.Title+" signing secret")
	if err != nil {
		return "", err
	}
	key, err := parse(value)
	if err != nil {
		return "", badSecret("standard input", err)
	}
	return key, nil
}

// askHidden reads from a hidden prompt, or from standard input if that is no terminal.
func askHidden(ctx context.Context, what string) (string, error) {
	if !isTerminal(os.Stdin) {
		return readText("-")
	}
	fd := int(os.Stdin.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return "", usage(err)
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	fmt.Fprintf(os.Stderr, "%s (hidden): ", what)
	defer fmt.Fprintln(os.Stderr)
	typed := make(chan []byte, 1)
	go func() {
		value, _ := term.ReadPassword(fd) // a failed read is an empty value
		typed <- value
	}()
	select {
	case value := <-typed:
		return string(value), nil
	case <-ctx.Done():
		// Otherwise the shell would be left with no echo.
		return "", &failure{exitInterrupted, errors.Join(errors.New("interrupted"), term.Restore(fd, state)), ""}
	}
}

// onlyVendor is for a command that reads something secret.
func onlyVendor(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > 1 {
			return &failure{exitUsage, errors.New(what + " is never taken as an argument"),
				"type it at the prompt or pipe it in; if that was a real one, it is now in your shell's history"}
		}
		return cobra.ExactArgs(1)(cmd, args)
	}
}
