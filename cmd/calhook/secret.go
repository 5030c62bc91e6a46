package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/ops/refused"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/internal/vendors"
)

func (a *app) secretSetCommand() *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "set VENDOR",
		Short: "Store or rotate a vendor's signing secret",
		Long: `Store a vendor's signing secret, read from a hidden prompt or standard input.

A new value is a rotation: the old one goes on working for the vendor's period,
then expires by itself. A value replaced within 10 minutes was a mistake: it
ends, and the one before it goes on. The same value again changes nothing.

It then tries the value on the requests that were lately refused.`,
		Example: `  calhook secret set calberry
  calhook secret set calspark --revoke-previous < new-secret.txt`,
		Args: onlyVendor("a secret"),
	}
	cmd.Flags().BoolVar(&revoke, "revoke-previous", false, "stop accepting the previous secret, after a leak")
	return a.onVendor(cmd, func(ctx context.Context, s *stack.Stack, v vendors.Vendor, _ []string) error {
		return a.setSecret(ctx, s, v, revoke)
	})
}

func (a *app) setSecret(ctx context.Context, s *stack.Stack, v vendors.Vendor, revoke bool) error {
	store := s.Of(v).Secret
	key, err := askSecret(ctx, v, func(value string) (string, error) { return store.Parse(value, !s.Local) })
	if err != nil {
		return err
	}
	change, err := store.Set(ctx, key, revoke)
	if err != nil && revoke {
		return &failure{exitRemote, err, "run the same command again"}
	}
	if err != nil {
		return remote(err)
	}
	if change.Revoked {
		change.PreviousUntil = time.Now().Add(secrets.MaxAge)
	}
	latest, proofErr := latestRefused(ctx, s, v, key)
	verified := slices.DeleteFunc(slices.Clone(latest), func(r refused.Request) bool { return !r.Verified })
	a.print(struct {
		Vendor        string         `json:"vendor"`
		Stack         string         `json:"stack"`
		Region        string         `json:"region"`
		Result        secrets.Result `json:"result"`
		PreviousUntil time.Time      `json:"previous_valid_until,omitzero"`
		Revoked       bool           `json:"previous_revoked"`
		Refused       int            `json:"refused_checked"`
		Verified      int            `json:"refused_verified"`
	}{v.Name, s.Name, s.SDK.Region, change.Result, change.PreviousUntil.UTC(), change.Revoked, len(latest), len(verified)},
		"%s secret %s on %v. %s", v.Title, change.Result, s, explainChange(change, revoke))
	if proofErr != nil {
		note("It could not be tried on the refused requests: %v", proofErr)
	}
	if !a.json {
		a.printProof(v, len(latest), verified)
	}
	return nil
}

// latestRefused tries a key on what was refused lately, which is the one way to
// prove it without the vendor.
func latestRefused(ctx context.Context, s *stack.Stack, v vendors.Vendor, key string) ([]refused.Request, error) {
	if s.Bucket.Name == "" {
		return nil, nil
	}
	shelf := refused.Shelf{Bucket: s.Bucket, Vendors: vendors.List{v}, Keys: map[string]string{v.Name: key}}
	return shelf.Latest(ctx, time.Time{}, 200)
}

func (a *app) printProof(v vendors.Vendor, checked int, verified []refused.Request) {
	if checked == 0 {
		return
	}
	a.print(nil, "It verifies %d of the %s refused most recently.", len(verified), count(checked, "request"))
	if len(verified) == 0 {
		note("If %s sent any of them, this is the wrong secret. See: calhook refused list %s", v.Title, v.Name)
		return
	}
	printBriefs(verified)
	a.print(nil, "To admit the real ones, give their ids, or none for all, to: calhook refused retry %s", v.Name)
}

func explainChange(change secrets.Change, revoke bool) string {
	text := fmt.Sprintf("It works within %.0f seconds.", secrets.MinGap.Seconds())
	switch change.Result {
	case secrets.Unchanged:
		text = "It already has this value."
	case secrets.Corrected:
		text += " The value that it replaced counts as a mistake, and ends within 5 minutes."
	}
	switch {
	case change.Revoked:
		return text + fmt.Sprintf(" The previous secret is revoked: running functions refuse it by %s, in %.0f minutes, "+
			"provided that they can reach Secrets Manager.", localTime(change.PreviousUntil), secrets.MaxAge.Minutes())
	case revoke:
		return text + " There is no previous secret to revoke."
	case !change.PreviousUntil.IsZero():
		return text + " The previous secret works until " + localTime(change.PreviousUntil) + "."
	}
	return text
}
