package main

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/calhook/calhook/internal/localaws"
	"github.com/calhook/calhook/internal/source"
)

// deliveryFlags describe a request to sign, for "send" and "event".
type deliveryFlags struct {
	source.Event
	secrets secretFlags
	attempt int
	offset  time.Duration
}

func (f *deliveryFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.ID, "id", "", "the event `id` (default: the body's, or a new one)")
	flags.StringVar(&f.Type, "type", "", "the event `type`")
	flags.BoolVar(&f.Test, "test", false, "mark a Calberry sample as a test event")
	flags.IntVar(&f.attempt, "attempt", 1, "CalSpark's delivery attempt `number`")
	flags.DurationVar(&f.offset, "clock-offset", 0, "sign as if the clock were off by this `much`, such as -6m")
	f.secrets.register(flags)
}

// delivery reads the body, if a file is named. It leaves Secrets empty if none was given.
func (f *deliveryFlags) delivery(v source.Vendor, args []string) (d source.Delivery, err error) {
	d = source.Delivery{Event: f.Event, Attempt: f.attempt}
	if d.Secrets, err = f.secrets.load(); err != nil {
		return d, err
	}
	idInBody := len(args) > 0 && !v.UnsignedID
	if len(args) > 0 {
		if d.Body, err = readInput(args[0]); err != nil {
			return d, err
		}
		if f.Type != "" && v.TypeHeader == "" {
			return d, usagef("--type cannot apply: %s's type is in the body, and a file is sent unchanged", v.Title)
		}
	}
	if d.ID == "" && idInBody {
		event, _ := v.Read(nil, d.Body) // a bad body is sent anyway, to see the answer
		d.ID = event.ID
	} else if d.ID == "" {
		d.ID = "ev_" + strings.ToLower(rand.Text()[:12])
	}
	if f.Test && !v.IsTest(v.Request(d)) {
		return d, usagef("--test cannot apply: only a sample can be marked, and only for a vendor that has a marker")
	}
	d.At = time.Now().Add(f.offset) // last, since standard input may have been slow
	return d, nil
}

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
	return forVendor(cmd, func(_ context.Context, v source.Vendor, args []string) error {
		d, err := flags.delivery(v, args)
		if err != nil {
			return err
		}
		if d.Secrets == nil {
			d.Secrets = []string{localaws.ExampleSecret}
		}
		request := v.Request(d)
		request.ID = rand.Text()
		write([]byte(escape(string(request.Encode(v.Path(), time.Now(), asBase64))) + "\n"))
		return nil
	})
}
