package main

import (
	"crypto/rand"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/calhook/calhook/internal/vendors"
)

// deliveryFlags describe a request to sign, for "send" and "event".
type deliveryFlags struct {
	vendors.Event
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
func (f *deliveryFlags) delivery(v vendors.Vendor, args []string) (d vendors.Delivery, err error) {
	d = vendors.Delivery{Event: f.Event, Attempt: f.attempt}
	d.Secrets, err = f.secrets.load()
	if err != nil {
		return d, err
	}
	idInBody := len(args) > 0 && !v.UnsignedID
	if len(args) > 0 {
		d.Body, err = readInput(args[0])
		if err != nil {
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
