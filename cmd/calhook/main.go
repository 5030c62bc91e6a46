// Command calhook runs the receivers locally, and operates a deployed stack.
package main

import (
	"cmp"
	"errors"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/local/dev"
	"github.com/calhook/calhook/internal/ops/stack"
)

// version is set by the Makefile. "go install" records its own.
var version string

// An app holds the flags that every command takes.
type app struct {
	target stack.Options
	source stack.Source
	json   bool

	found *stack.Stack
}

func main() {
	a := &app{}
	root := a.rootCommand()
	root.PersistentPreRun = limitMemory
	root.SetArgs(joinLocal(os.Args[1:]))
	cmd, err := root.ExecuteC()
	if err == nil {
		return
	}
	f, ok := errors.AsType[*failure](err)
	if !ok { // cobra's own
		f = &failure{exitUsage, err, ""}
	}
	if f.code == exitUsage || a.found == nil {
		f.hint = cmp.Or(meant(os.Args[1:]), f.hint)
	}
	if f.code == exitUsage {
		f.hint = cmp.Or(f.hint, "see "+cmd.CommandPath()+" --help")
	}
	f.print()
	os.Exit(f.code)
}

// limitMemory trades a little collecting for a bound on a long listing or replay.
// calhook dev holds a whole stack, and has none.
func limitMemory(cmd *cobra.Command, _ []string) {
	if cmd.Name() != "dev" {
		debug.SetMemoryLimit(32 << 20)
	}
}

func (a *app) rootCommand() *cobra.Command {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = info.Main.Version
	}
	root := &cobra.Command{
		Use:   "calhook",
		Short: "Run and operate calhook, the webhook receiver for AWS",
		Long: `Run and operate calhook, the webhook receiver for AWS.

Commands find the stack from --stack or ./samconfig.toml (or .yaml, or .yml), or
take --local to reach a running "calhook dev".

Exit codes: 0 done; 1 the answer is no (refused, not found, a check failed);
2 wrong usage or input; 3 AWS or the endpoint failed; 130 interrupted.`,
		Example: `  calhook dev
  calhook send calberry
  calhook events list --local
  calhook doctor --stack calhook`,
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", ".FlagUsagesWrapped 80 "))
	flags := root.PersistentFlags()
	flags.StringVar(&a.target.Name, "stack", "", "the stack's `name` (default: from samconfig.toml)")
	flags.StringVar(&a.target.Profile, "profile", "", "the AWS `profile`")
	flags.StringVar(&a.target.Region, "region", "", "the AWS `region`")
	flags.StringVar(&a.target.ConfigEnv, "config-env", "", "the environment's `name` in samconfig.toml (default \"default\")")
	flags.StringVar(&a.target.Local, "local", "", "use calhook dev, whose --aws-listen is this `addr`")
	flags.Lookup("local").NoOptDefVal = dev.AWSListen
	flags.BoolVar(&a.json, "json", false, "print JSON, one object a line")
	root.MarkFlagsMutuallyExclusive("stack", "local")

	root.AddCommand(a.devCommand(), a.sendCommand(), a.eventCommand(), a.verifyCommand(), a.doctorCommand(), a.generateCommand(), a.listenCommand(),
		group("secret", "Store and rotate the signing secrets", a.secretSetCommand()),
		group("forward", "Deliver events to your own HTTP app", a.forwardSetCommand()),
		group("dead-letters", "List and redrive what a consumer gave up on", a.deadLettersListCommand(), a.redriveCommand()),
		group("refused", "Look at refused requests, and admit the real ones", a.refusedListCommand(), a.refusedShowCommand(), a.refusedRetryCommand()),
		group("events", "Find, export, replay and erase received events", a.listCommand(), a.showCommand(), a.replayCommand(), a.eraseCommand()))
	return root
}

// group makes a mistyped subcommand an error, where cobra would print help and succeed.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	for _, sub := range commands {
		cmd.Example += sub.Example + "\n"
	}
	cmd.AddCommand(commands...)
	return cmd
}
