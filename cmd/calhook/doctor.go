package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/calhook/calhook/internal/ops/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check a stack, with no business effect",
		Long: `Check that the secrets are usable, a forgery is refused, a test event is
answered, recent signatures match, the sweeper keeps up, your app takes a
connection, nothing is stuck in a queue, and someone gets the alarms.
Nothing is stored, queued or taken from a queue.`,
		Example: `  calhook doctor
  calhook doctor --stack calhook --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := a.stack(cmd.Context())
			if err != nil {
				return err
			}
			stop := startProgress("Checking")
			checks := doctor.Run(cmd.Context(), s)
			stop()
			failed := a.printChecks(checks)
			if failed > 0 {
				return &failure{exitNo, fmt.Errorf("%d of %d checks failed", failed, len(checks)), ""}
			}
			return nil
		},
	}
}

func (a *app) printChecks(checks []doctor.Check) (failed int) {
	width := len("stack")
	for _, c := range checks {
		width = max(width, len(c.Vendor))
	}
	for _, c := range checks {
		if c.Status == doctor.Failed {
			failed++
		}
		if a.json {
			write(jsonLine(c))
			continue
		}
		start := fmt.Sprintf("%-7s  %-*s  %-12s  ", c.Status, width, cmp.Or(c.Vendor, "stack"), c.Name)
		indent := strings.Repeat(" ", len(start))
		text := wrap(os.Stdout, start+escape(c.Detail), indent)
		if c.Hint != "" {
			// It is wrapped as if it were the detail, so that the two line up.
			text += "\n" + indent + wrap(os.Stdout, start+"hint: "+escape(c.Hint), indent)[len(start):]
		}
		write([]byte(paint(string(c.Status)) + text[len(c.Status):] + "\n"))
	}
	return failed
}
