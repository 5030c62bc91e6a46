package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/internal/source"
)

func (a *app) secretSetCommand() *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "set VENDOR",
		Short: "Store or rotate a vendor's signing secret",
		Long: `Store a vendor's signing secret, read from a hidden prompt or standard input.

A new value is a rotation: the old one goes on working for the vendor's period,
then expires by itself. The same value again changes nothing.`,
		Example: `  calhook secret set calberry
  calhook secret set calspark --revoke-previous < new-secret.txt`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 {
				return &failure{exitUsage, errors.New("a secret is never taken as an argument"),
					"type it at the prompt or pipe it in; if that was a real one, it is now in your shell's history"}
			}
			return cobra.ExactArgs(1)(cmd, args)
		},
	}
	cmd.Flags().BoolVar(&revoke, "revoke-previous", false, "stop accepting the previous secret, after a leak")
	return forVendor(cmd, func(ctx context.Context, v source.Vendor, _ []string) error { return a.setSecret(ctx, v, revoke) })
}

type secretChange struct {
	Vendor        string    `json:"vendor"`
	Result        string    `json:"result"`
	PreviousUntil time.Time `json:"previous_valid_until,omitzero"`
	Revoked       bool      `json:"previous_revoked"`
}

func (a *app) setSecret(ctx context.Context, v source.Vendor, revoke bool) error {
	s, err := a.stack(ctx)
	if err != nil {
		return err
	}
	id := s.Of(v).Secret
	key, err := askSecret(ctx, v)
	if err != nil {
		return err
	}
	old, err := secrets.Read(ctx, s.Secrets, id, secrets.Current)
	if err != nil {
		return remote(err)
	}

	// Putting the same value again would push the previous secret out early.
	change, text := secretChange{Vendor: v.Name, Result: "unchanged"}, "It already has this value."
	if key != old.Key {
		if _, err := s.Secrets.PutSecretValue(ctx, &secretsmanager.PutSecretValueInput{SecretId: &id, SecretString: &key}); err != nil {
			return remote(err)
		}
		change.Result, text = "set", fmt.Sprintf("It works within %.0f seconds.", secrets.MinGap.Seconds())
		if old.Key != "" {
			change.Result, change.PreviousUntil = "rotated", time.Now().Add(v.PreviousSecretFor).UTC()
		}
	}

	if revoke {
		if change.Revoked, err = revokePrevious(ctx, s.Secrets, id); err != nil {
			return &failure{exitRemote, fmt.Errorf("the secret is stored, but the previous one is not revoked: %w", err),
				"run the same command again"}
		}
	}
	switch {
	case change.Revoked:
		change.PreviousUntil = time.Now().Add(secrets.MaxAge).UTC()
		text += fmt.Sprintf(" The previous secret is revoked: running functions refuse it by %s, in %.0f minutes, "+
			"provided that they can reach Secrets Manager.",
			localTime(change.PreviousUntil), secrets.MaxAge.Minutes())
	case revoke:
		text += " There is no previous secret to revoke."
	case change.Result == "rotated":
		text += " The previous secret works until " + localTime(change.PreviousUntil) + "."
	}
	a.print(change, "%s secret %s. %s", v.Title, change.Result, text)
	return nil
}

func revokePrevious(ctx context.Context, client *secretsmanager.Client, id string) (bool, error) {
	previous, err := secrets.Read(ctx, client, id, secrets.Previous)
	if err != nil || previous.ID == "" {
		return false, err
	}
	_, err = client.UpdateSecretVersionStage(ctx, &secretsmanager.UpdateSecretVersionStageInput{
		SecretId: &id, VersionStage: aws.String(secrets.Previous), RemoveFromVersionId: &previous.ID,
	})
	return err == nil, err
}
