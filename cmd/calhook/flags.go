package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// A once is a flag that refuses a second value, where a plain one would drop the first.
type once string

func (o *once) String() string { return string(*o) }
func (o *once) Type() string   { return "string" }

func (o *once) Set(value string) error {
	if *o != "" && *o != once(value) {
		return fmt.Errorf("it takes one value, and already has %q", *o)
	}
	*o = once(value)
	return nil
}

func offer(cmd *cobra.Command, flag string, choices []string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

func oneOf(flag, typed string, choices []string) (string, error) {
	value := strings.ToLower(strings.TrimSpace(typed))
	if !slices.Contains(choices, value) {
		return "", usagef("--%s is %q: want %s", flag, typed, strings.Join(choices, " or "))
	}
	return value, nil
}

// A limitFlag is the most lines of a listing, or zero for all.
type limitFlag int

func (l *limitFlag) register(cmd *cobra.Command) {
	cmd.Flags().IntVarP((*int)(l), "limit", "n", 0, "show at most this `many`; 0 for all (default: 20, or all in a range)")
}

// get gives 20 unless the flag is set, or the listing is bounded in another way.
func (l limitFlag) get(cmd *cobra.Command, bounded bool) (int, error) {
	if l < 0 {
		return 0, usagef("--limit is %d: want 0 or more", l)
	}
	if bounded || cmd.Flags().Changed("limit") {
		return int(l), nil
	}
	return 20, nil
}

func noteLimit(limit int) { note("These are the latest %d. --limit 0 shows all.", limit) }

// consentFlags are for a command that asks before it changes much.
type consentFlags struct{ dryRun, yes bool }

func (f *consentFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "show what would be done, and change nothing")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask first")
}
