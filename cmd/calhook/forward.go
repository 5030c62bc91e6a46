package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/forwarder"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/vendors"
)

type forwardFlags struct {
	header           once
	noHeader, rotate bool
}

func (a *app) forwardSetCommand() *cobra.Command {
	var flags forwardFlags
	cmd := &cobra.Command{
		Use:   "set VENDOR",
		Short: "Set the URL that a vendor's events are delivered to",
		Long: `Store the URL of your app, read from a hidden prompt or standard input. With
--header, that header's value is read next, or from the second line. An empty URL
keeps the one that is stored.

The first time, it prints the secret that your app verifies deliveries with.`,
		Example: `  calhook forward set calberry
  calhook forward set calberry --header Authorization
  calhook forward set calberry --rotate-secret </dev/null`,
		Args: onlyVendor("a URL"),
	}
	cmd.Flags().Var(&flags.header, "header", "add a secret header with this `name` to each delivery")
	cmd.Flags().BoolVar(&flags.noHeader, "no-header", false, "stop sending the secret header")
	cmd.Flags().BoolVar(&flags.rotate, "rotate-secret", false, "make a new signing secret, and sign with both for 24 hours")
	cmd.MarkFlagsMutuallyExclusive("header", "no-header")
	return a.onVendor(cmd, func(ctx context.Context, s *stack.Stack, v vendors.Vendor, _ []string) error {
		if !v.Spec.Forward {
			return &failure{exitUsage, fmt.Errorf("%s does not forward on %s", v.Name, s),
				"set forward = true in calhook.toml, run calhook generate, and deploy; or use calhook dev --forward-to URL"}
		}
		return a.setForward(ctx, s, v, flags)
	})
}

func (a *app) setForward(ctx context.Context, s *stack.Stack, v vendors.Vendor, flags forwardFlags) error {
	store := s.Of(v).Destination
	old, err := store.Read(ctx)
	if err != nil && !errors.Is(err, forwarder.ErrNoURL) && !errors.Is(err, forwarder.ErrUnusable) {
		return remote(err)
	}
	d, err := flags.apply(ctx, old, s.Local)
	if err != nil {
		return err
	}
	err = store.Write(ctx, d)
	if err != nil {
		return remote(err)
	}

	change := struct {
		Vendor        string    `json:"vendor"`
		Stack         string    `json:"stack"`
		Region        string    `json:"region"`
		Header        string    `json:"header,omitzero"`
		Secret        string    `json:"signing_secret,omitzero"`
		PreviousUntil time.Time `json:"previous_valid_until,omitzero"`
	}{Vendor: v.Name, Stack: s.Name, Region: s.SDK.Region, Header: d.HeaderName}
	if d.Secret != old.Secret {
		change.Secret, change.PreviousUntil = d.Secret, d.PreviousUntil
	}
	a.print(change, "%s's destination is set on %s. It takes effect within a minute; waiting events go at their next attempt.", v.Title, s)
	if old.HeaderName != "" && d.HeaderName == "" {
		note("The %s header is no longer sent.", old.HeaderName)
	}
	if a.json || change.Secret == "" {
		return nil
	}
	a.print(nil, "Your app verifies deliveries with this signing secret:")
	a.print(nil, "  %s", d.Secret)
	if !change.PreviousUntil.IsZero() {
		a.print(nil, "The old one signs too until %s.", localTime(d.PreviousUntil))
	}
	return nil
}

// apply asks for what the flags need, and returns the changed destination.
func (f forwardFlags) apply(ctx context.Context, d forwarder.Destination, local bool) (forwarder.Destination, error) {
	name := strings.TrimSpace(f.header.String())
	if f.header != "" {
		err := forwarder.CheckHeaderName(name)
		if err != nil {
			return d, usagef("--header: %w", err)
		}
	}
	typed, value, err := askDestination(ctx, name)
	if err != nil {
		return d, err
	}
	keepsURL := typed == "" && d.URL != "" && f != forwardFlags{}
	if !keepsURL {
		address, err := forwarder.ParseURL(typed, local)
		if err != nil {
			return d, usage(err)
		}
		d.MoveTo(address)
	}
	if name != "" || f.noHeader {
		d.HeaderName, d.HeaderValue = name, value
	}
	if d.Secret == "" || f.rotate {
		d.Rotate()
	}
	err = d.Check()
	if err != nil {
		return d, usage(err)
	}
	return d, nil
}

func askDestination(ctx context.Context, header string) (address, value string, err error) {
	address, err = askHidden(ctx, "Your app's URL")
	if err != nil || header == "" {
		return strings.TrimSpace(address), "", err
	}
	if isTerminal(os.Stdin) {
		value, err = askHidden(ctx, "The value of "+header)
	} else {
		address, value, _ = strings.Cut(address, "\n")
	}
	return strings.TrimSpace(address), strings.TrimSpace(value), err
}
