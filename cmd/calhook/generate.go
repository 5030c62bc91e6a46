package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/ops/generate"
)

func (a *app) generateCommand() *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:   "generate",
		Short: "Write calhook.toml's vendors into template.yaml and local/",
		Long: `Write what depends on calhook.toml into template.yaml and local/. Run it in the
checkout. Whatever you added outside the template's generated parts is kept.`,
		Example: `  calhook generate && sam build && sam deploy
  calhook generate --check`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.generate(check) },
	}
	cmd.Flags().BoolVar(&check, "check", false, "write nothing, and fail if a file is stale")
	return cmd
}

func (a *app) generate(check bool) error {
	plan, err := generate.Read(".")
	if err != nil {
		return &failure{exitUsage, err, vendorsHint}
	}
	if check && plan.Stale != nil {
		return &failure{exitNo, plan.Check(), ""}
	}
	err = plan.Write()
	if err != nil {
		return &failure{exitNo, err, ""}
	}

	for _, f := range plan.Stale {
		a.print(map[string]string{"wrote": f.Path}, "Wrote %s", f.Path)
	}
	for _, name := range plan.Removed {
		note("%s is taken out. The next deploy removes its URL and function. Its queues and secret stay until you delete them.", name)
	}
	names := strings.Join(plan.Vendors.Names(), ", ")
	if plan.Stale == nil {
		note("Up to date: %s.", names)
		return nil
	}
	note("Vendors: %s. The stack's name may have up to %d characters.", names, plan.LongestStackName())
	note("Next: sam build && sam deploy")
	return nil
}
