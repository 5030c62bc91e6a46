package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/internal/vendors/file"
	"github.com/calhook/calhook/pkg/dedupe"
)

const vendorsHint = "docs/new-vendor.md has every preset and key"

// stack finds the stack that the flags or samconfig.toml name, once.
func (a *app) stack(ctx context.Context) (*stack.Stack, error) {
	if a.found != nil {
		return a.found, nil
	}
	if a.source.Table != "" {
		var err error
		a.source.Vendors, err = localVendors()
		if err != nil {
			return nil, err
		}
	}
	s, err := stack.Find(ctx, a.target, a.source)
	_, unclear := errors.AsType[stack.SettingsError](err)
	switch {
	case err == nil:
		a.found = s
		return s, nil
	case unclear:
		return nil, &failure{exitUsage, err, "the stack comes from --stack or ./samconfig.toml; for calhook dev, pass --local"}
	case a.target.Local != "":
		return nil, &failure{exitRemote, fmt.Errorf("no local stand-in answers at %s", a.target.Local), "start it with: calhook dev"}
	}
	return nil, &failure{exitRemote, err,
		"check --stack, --profile, and --region or region in samconfig.toml (SAM ignores AWS_REGION); for calhook dev, pass --local"}
}

// registerSource lets a command read a table that is not the stack's.
func (a *app) registerSource(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.source.Table, "table", "", "use this `table`, left by a deleted stack or restored from a backup")
	cmd.Flags().StringVar(&a.source.Bucket, "bucket", "", "the `bucket` with that table's large bodies (default: the stack's)")
}

// stackIsNamed reports whether a flag picks a stack.
func (a *app) stackIsNamed() bool { return a.target != stack.Options{} }

// vendorsOf finds the stack, and the vendor in the first argument, or else all of its vendors.
func (a *app) vendorsOf(ctx context.Context, args []string) (*stack.Stack, vendors.List, error) {
	s, err := a.stack(ctx)
	if err != nil {
		return nil, nil, err
	}
	if len(args) == 0 {
		return s, s.Vendors, nil
	}
	v, err := s.Vendors.Find(args[0])
	if err != nil {
		return nil, nil, usagef("%w, on %s", err, s)
	}
	return s, vendors.List{v}, nil
}

// vendorsAndIDs is vendorsOf for arguments that are event ids, after an optional vendor.
func (a *app) vendorsAndIDs(ctx context.Context, args []string) (*stack.Stack, vendors.List, []string, error) {
	s, err := a.stack(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	if len(args) > 0 {
		v, err := s.Vendors.Find(args[0])
		if err == nil {
			return s, vendors.List{v}, args[1:], nil
		}
	}
	return s, s.Vendors, args, nil
}

// onVendor completes a command whose first argument is one of the stack's vendors.
func (a *app) onVendor(cmd *cobra.Command, run func(ctx context.Context, s *stack.Stack, v vendors.Vendor, rest []string) error) *cobra.Command {
	cmd.ValidArgsFunction = completeVendor
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, chosen, err := a.vendorsOf(cmd.Context(), args)
		if err != nil {
			return err
		}
		return run(cmd.Context(), s, chosen[0], args[1:])
	}
	return cmd
}

// anyVendor is for a command that also works with no stack. It then knows the
// vendors in ./calhook.toml, and the presets.
func (a *app) anyVendor(ctx context.Context, name string) (vendors.Vendor, error) {
	if a.stackIsNamed() {
		_, chosen, err := a.vendorsOf(ctx, []string{name})
		if err != nil {
			return vendors.Vendor{}, err
		}
		return chosen[0], nil
	}
	list, err := localVendors()
	if err != nil {
		return vendors.Vendor{}, err
	}
	for _, preset := range vendors.Presets {
		if !slices.Contains(list.Names(), preset.Name) {
			list = append(slices.Clip(list), preset)
		}
	}
	v, err := list.Find(name)
	if err != nil {
		return v, usage(err)
	}
	return v, nil
}

func localVendors() (vendors.List, error) {
	list, err := file.Load(".")
	if err != nil {
		return nil, &failure{exitUsage, err, vendorsHint}
	}
	return list, nil
}

// completeVendor asks no stack, since a key press must not wait on AWS.
func completeVendor(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	list, _ := file.Load(".") // a broken file offers nothing
	return list.Names(), cobra.ShellCompDirectiveNoFileComp
}

// typedIDs drops the white space that a paste or a Windows file leaves around
// an id, unless the ledger has the id with it. It also drops repeats.
func typedIDs(ctx context.Context, ledger dedupe.Ledger, list vendors.List, typed []string) (ids []string, err error) {
	seen := map[string]bool{}
	for _, id := range typed {
		trimmed := strings.TrimSpace(id)
		if trimmed == "" {
			return nil, usagef("an event id is empty")
		}
		if id != trimmed {
			exact, err := ledger.Get(ctx, list.Keys(id), false)
			if err != nil {
				return nil, remote(err)
			}
			if len(exact) == 0 {
				id = trimmed
			}
		}
		if !seen[id] {
			ids = append(ids, id)
			seen[id] = true
		}
	}
	return ids, nil
}
