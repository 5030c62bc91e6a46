package main

import (
	"context"
	"os"

	"github.com/spf13/pflag"

	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/internal/vendors"
)

// secretFlags are the ways to give a command keys to sign or verify with.
type secretFlags struct{ values, files []string }

func (f *secretFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.files, "secret-file", nil, "read a secret from this `file`; may be repeated (default: $CALHOOK_SECRET)")
	flags.StringArrayVar(&f.values, "secret", nil, "a made-up `secret`, since others can see arguments; may be repeated")
}

// load returns the keys given by flag or, failing that, by the environment. They
// need not be real ones, since a forgery is a thing to try.
func (f *secretFlags) load() ([]string, error) {
	var given [][2]string
	for _, value := range f.values {
		given = append(given, [2]string{"--secret", value})
	}
	for _, path := range f.files {
		value, err := readText(path)
		if err != nil {
			return nil, err
		}
		given = append(given, [2]string{path, value})
	}
	if value := os.Getenv("CALHOOK_SECRET"); value != "" && given == nil {
		given = append(given, [2]string{"CALHOOK_SECRET", value})
	}
	var keys []string
	for _, g := range given {
		key, err := secrets.Unwrap(g[1])
		if err != nil {
			return nil, badSecret(g[0], err)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// storedSecret reads a vendor's current secret, which must be usable.
func storedSecret(ctx context.Context, s *stack.Stack, v vendors.Vendor) (secrets.Version, error) {
	current, err := s.Of(v).Secret.Read(ctx, secrets.Current)
	if current.Unusable != nil {
		return current, &failure{exitNo, current.Unusable, "run: calhook secret set " + v.Name}
	}
	return current, remote(err)
}
