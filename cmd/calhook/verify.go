package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/ops/diagnose"
	"github.com/calhook/calhook/internal/ops/when"
	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/verify"
)

func (a *app) verifyCommand() *cobra.Command {
	var given secretFlags
	var headers []string
	var at string
	cmd := &cobra.Command{
		Use:   "verify VENDOR [FILE|-] --header HEADER",
		Short: "Explain why a captured request does not verify",
		Long: `Check a captured signature header and body, and say why they do not match.

It works offline, with the secret from --secret-file, CALHOOK_SECRET or a hidden
prompt. With --stack or --local it uses that stack's secrets and tolerance.`,
		Example: `  calhook verify calberry body.json --header 't=1791892800,v1=ef3a...' --at 2026-10-13T12:00:00Z
  calhook verify calspark body.json --header "$HEADER" --stack calhook`,
		Args: cobra.RangeArgs(1, 2),
	}
	cmd.Flags().StringArrayVar(&headers, "header", nil, "the signature `header`, with or without its name; repeat it for a signed id or time, as Name: value")
	cmd.Flags().StringVar(&at, "at", "now", "the `time` when the request arrived")
	given.register(cmd.Flags())
	_ = cmd.MarkFlagRequired("header") // the flag exists
	cmd.ValidArgsFunction = completeVendor
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		v, err := a.anyVendor(ctx, args[0])
		if err != nil {
			return err
		}
		c := diagnose.Capture{Header: diagnose.Headers(v, headers), Tolerance: verify.DefaultTolerance}
		c.At, err = when.Parse(at, time.Now())
		if err != nil {
			return usagef("--at: %w", err)
		}
		path := append(args, "-")[1]
		c.Body, err = readInput(path)
		if err != nil {
			return err
		}
		err = a.findKeys(ctx, v, given, &c)
		if err != nil {
			return err
		}
		return a.printFindings(diagnose.Explain(v, c))
	}
	return cmd
}

// findKeys takes the keys from the flags, or else from the stack or a prompt. A
// stack also has its own tolerance.
func (a *app) findKeys(ctx context.Context, v vendors.Vendor, flags secretFlags, c *diagnose.Capture) error {
	given, err := flags.load()
	if err != nil {
		return err
	}
	for _, key := range given {
		c.Keys = append(c.Keys, diagnose.Key{Secret: key})
	}
	if a.stackIsNamed() {
		return a.useStack(ctx, v, c)
	}
	if c.Keys != nil {
		return nil
	}
	if !isTerminal(os.Stdin) {
		return &failure{exitUsage, errors.New("no secret was given"), "pass --secret-file, set CALHOOK_SECRET, or pass --stack or --local"}
	}
	key, err := askSecret(ctx, v, secrets.Unwrap)
	c.Keys = []diagnose.Key{{Secret: key}}
	return err
}

func (a *app) useStack(ctx context.Context, v vendors.Vendor, c *diagnose.Capture) error {
	s, err := a.stack(ctx)
	if err != nil {
		return err
	}
	c.Tolerance = s.Tolerance()
	if c.Keys != nil {
		return nil
	}
	pair, err := s.Of(v).Secret.ReadPair(ctx)
	if err != nil {
		return remote(err)
	}
	c.Keys = diagnose.KeysAt(v.Secret, pair, c.At)
	if c.Keys == nil {
		return &failure{exitNo, pair.Current.Unusable, "run: calhook secret set " + v.Name}
	}
	return nil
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
