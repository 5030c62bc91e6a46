package main

import (
	"crypto/rand"
	"time"

	"github.com/spf13/cobra"
)

func (a *app) eventCommand() *cobra.Command {
	var flags deliveryFlags
	var asBase64 bool
	cmd := &cobra.Command{
		Use:   "event VENDOR [FILE|-]",
		Short: "Print a freshly signed API Gateway event",
		Long: `Print an API Gateway event that holds a sample, or a file's exact bytes, signed
just now. The secret is the local example unless one is given.`,
		Example: `  calhook event calberry | sam local invoke CalberryFunction -e -
  calhook event calspark job.json --type job.completed --base64`,
		Args: cobra.RangeArgs(1, 2),
	}
	flags.register(cmd.Flags())
	cmd.Flags().BoolVar(&asBase64, "base64", false, "encode the body, as API Gateway may")
	cmd.ValidArgsFunction = completeVendor
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		v, err := a.anyVendor(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		d, err := flags.delivery(v, args[1:])
		if err != nil {
			return err
		}
		request, err := sign(v, d)
		if err != nil {
			return err
		}
		request.ID = rand.Text()
		write([]byte(escape(string(request.Encode(v.Path(), time.Now(), asBase64))) + "\n"))
		return nil
	}
	return cmd
}
