package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/diagnose"
	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/internal/source"
	"github.com/calhook/calhook/internal/stack"
	"github.com/calhook/calhook/internal/when"
)

func (a *app) verifyCommand() *cobra.Command {
	var given secretFlags
	var header, at string
	cmd := &cobra.Command{
		Use:   "verify VENDOR [FILE|-] --header HEADER",
		Short: "Explain why a captured request does not verify",
		Long: `Check a captured signature header and body, and say why they do not match.

It works offline, with the secret from --secret-file, CALHOOK_SECRET or a hidden
prompt. With --stack or --local it uses that stack's secrets instead.`,
		Example: `  calhook verify calberry body.json --header 't=1791892800,v1=ef3a...' --at 2026-10-13T12:00:00Z
  calhook verify calspark body.json --header "$HEADER" --stack calhook`,
		Args: cobra.RangeArgs(1, 2),
	}
	cmd.Flags().StringVar(&header, "header", "", "the signature `header`, with or without its name")
	cmd.Flags().StringVar(&at, "at", "now", "the `time` when the request arrived")
	given.register(cmd.Flags())
	_ = cmd.MarkFlagRequired("header") // the flag exists
	return forVendor(cmd, func(ctx context.Context, v source.Vendor, args []string) (err error) {
		c := diagnose.Capture{Header: header}
		if c.At, err = when.Parse(at, time.Now()); err != nil {
			return usagef("--at: %w", err)
		}
		path := append(args, "-")[0]
		if c.Body, err = readInput(path); err != nil {
			return err
		}
		if c.Secrets, err = given.load(); err == nil && c.Secrets == nil {
			c.Secrets, err = a.keysAt(ctx, v, c.At)
		}
		if err != nil {
			return err
		}
		return a.printFindings(diagnose.Explain(v, c))
	})
}

// keysAt finds keys when no flag gives any: the stack's, if one was picked, or a typed one.
func (a *app) keysAt(ctx context.Context, v source.Vendor, at time.Time) ([]string, error) {
	if a.target == (stack.Options{}) {
		if !isTerminal(os.Stdin) {
			return nil, &failure{exitUsage, errors.New("no secret was given"), "pass --secret-file, set CALHOOK_SECRET, or pass --stack or --local"}
		}
		key, err := askSecret(ctx, v)
		return []string{key}, err
	}
	s, err := a.stack(ctx)
	if err != nil {
		return nil, err
	}
	current, err := storedSecret(ctx, s, v)
	if err != nil || at.Sub(current.Created) > v.PreviousSecretFor {
		return []string{current.Key}, err
	}
	previous, err := secrets.Read(ctx, s.Secrets, s.Of(v).Secret, secrets.Previous)
	if previous.Key == "" {
		return []string{current.Key}, remote(err)
	}
	return []string{current.Key, previous.Key}, nil
}

func (a *app) printFindings(findings []diagnose.Finding) error {
	valid := len(findings) == 0
	if a.json || valid {
		a.print(map[string]any{"valid": valid, "findings": findings}, "The signature is valid.")
	} else {
		for _, f := range findings {
			a.print(nil, "%s: %s", f.Cause, f.Detail)
		}
	}
	if valid {
		return nil
	}
	hint := ""
	if slices.ContainsFunc(findings, func(f diagnose.Finding) bool { return f.Cause == "clock" }) {
		hint = "if it arrived earlier, give that time with --at"
	}
	return &failure{exitNo, errors.New("this request would be refused"), hint}
}
