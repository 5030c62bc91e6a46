package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/ops/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check a stack, with no business effect",
		Long: `Check that the secrets are usable, a forgery is refused, a Calberry test event is
answered, nothing is stuck in a queue or the ledger, and someone gets the alarms.
Nothing is stored, queued or taken from a queue.`,
		Example: `  calhook doctor
  calhook doctor --stack calhook --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := a.stack(cmd.Context())
			if err != nil {
				return err
			}
			progress("Checking...")
			checks := doctor.Run(cmd.Context(), s)
			progress("")
			failed := 0
			for _, c := range checks {
				a.print(c, "%-7s  %-8s  %-12s  %s", c.Status, cmp.Or(c.Vendor, "stack"), c.Name, c.Detail)
				if c.Status == doctor.Failed {
					failed++
					if !a.json {
						a.print(nil, "%33shint: %s", "", c.Hint)
					}
				}
			}
			if failed > 0 {
				return &failure{exitNo, fmt.Errorf("%d of %d checks failed", failed, len(checks)), ""}
			}
			return nil
		},
	}
}
