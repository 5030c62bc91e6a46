package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/internal/ops/diagnose"
	"github.com/calhook/calhook/internal/ops/stack"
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
		Use:   "verify VENDOR (REFUSED_ID | [FILE|-] --header HEADER)",
		Short: "Explain why a captured request does not verify",
		Long: `Say why a request does not verify: one that the stack refused and kept, by its
id, or a signature header and body that you captured.

A capture is checked offline, with the secret from --secret-file, CALHOOK_SECRET
or a hidden prompt. With --stack or --local it uses that stack's secrets.`,
		Example: `  calhook verify calberry rf_yt9r2k1qw4hx7ma
  calhook verify calberry body.json --header 't=179...,v1=ef3...' --at 13:06
  calhook verify calspark body.json --header "$HEADER" --stack calhook`,
		Args: cobra.RangeArgs(1, 2),
	}
	cmd.Flags().StringArrayVar(&headers, "header", nil, "the signature `header`, with or without its name; repeat it for a signed id or time, as Name: value")
	cmd.Flags().StringVar(&at, "at", "now", "the `time` when the request arrived")
	given.register(cmd.Flags())
	cmd.ValidArgsFunction = completeVendor
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		ctx, source := cmd.Context(), append(args, "-")[1]
		var v vendors.Vendor
		var c diagnose.Capture
		if headers == nil {
			v, c, err = a.keptCapture(ctx, args[0], source)
		} else {
			v, c, err = a.savedCapture(ctx, args[0], source, headers, at)
		}
		if err != nil {
			return err
		}
		err = a.findKeys(ctx, v, given, &c)
		if err != nil {
			return err
		}
		return a.printFindings(v, diagnose.Explain(v, c))
	}
	return cmd
}

func (a *app) keptCapture(ctx context.Context, vendor, id string) (v vendors.Vendor, c diagnose.Capture, err error) {
	_, err = bucket.ParseRef(vendor, id)
	if err != nil {
		return v, c, usagef("give --header and a body, or the id of a refused request")
	}
	r, err := a.findRefused(ctx, []string{vendor}, id)
	if err != nil {
		return v, c, err
	}
	v, err = a.found.Vendors.Find(r.Vendor)
	return v, diagnose.Capture{Header: r.Header, Body: r.Body, At: r.At()}, err
}

func (a *app) savedCapture(ctx context.Context, vendor, path string, headers []string, at string) (v vendors.Vendor, c diagnose.Capture, err error) {
	v, err = a.anyVendor(ctx, vendor)
	if err != nil {
		return v, c, err
	}
	c = diagnose.Capture{Header: diagnose.Headers(v, headers), Tolerance: verify.DefaultTolerance}
	c.At, err = when.Parse(at, time.Now())
	if err != nil {
		return v, c, usagef("--at: %w", err)
	}
	c.Body, err = readInput(path)
	return v, c, err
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
	if a.found != nil {
		return useStack(ctx, a.found, v, c)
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

func useStack(ctx context.Context, s *stack.Stack, v vendors.Vendor, c *diagnose.Capture) error {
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

func (a *app) printFindings(v vendors.Vendor, findings []diagnose.Finding) error {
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
	if len(findings) == 1 && findings[0].Cause == "secret_not_yet_stored" {
		hint = "if it was kept, it can be admitted now: calhook refused retry " + v.Name
	}
	return &failure{exitNo, errors.New("this request would be refused"), hint}
}
