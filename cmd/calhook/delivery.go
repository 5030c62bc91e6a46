package main

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/go-json-experiment/json"

	"github.com/spf13/pflag"

	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/vendors"
)

// deliveryFlags describe a request to sign, for "send" and "event".
type deliveryFlags struct {
	vendors.Event
	secrets  secretFlags
	attempt  int
	offset   time.Duration
	fromJSON bool
}

func (f *deliveryFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.ID, "id", "", "the event `id` (default: the body's, or a new one)")
	flags.StringVar(&f.Type, "type", "", "the event `type`")
	flags.BoolVar(&f.Test, "test", false, "make the sample a test event, if the vendor marks them")
	flags.IntVar(&f.attempt, "attempt", 1, "CalSpark's delivery attempt `number`")
	flags.DurationVar(&f.offset, "clock-offset", 0, "sign as if the clock were off by this `much`, such as -6m")
	flags.BoolVar(&f.fromJSON, "from-json", false, "the file is what \"events show --json\" prints, with the id and type")
	f.secrets.register(flags)
}

// delivery reads the body, if a file is named. It leaves Secrets empty if none was given.
func (f *deliveryFlags) delivery(v vendors.Vendor, args []string) (d vendors.Delivery, err error) {
	d = vendors.Delivery{Event: f.Event, Attempt: f.attempt}
	d.Secrets, err = f.secrets.load()
	if err != nil {
		return d, err
	}
	if len(args) > 0 {
		d.Body, err = readInput(args[0])
		if err != nil {
			return d, err
		}
		if f.ID != "" && v.ID.Header+v.EchoHeader == "" {
			return d, usagef("--id cannot apply: %s sends no id in a header, and a file is sent unchanged", v.Title)
		}
		if f.Type != "" && v.Type.Header == "" {
			return d, usagef("--type cannot apply: %s sends no type in a header, and a file is sent unchanged", v.Title)
		}
	}
	if f.fromJSON {
		err = unpack(&d)
		if err != nil {
			return d, err
		}
	}
	if d.ID == "" && d.Body != nil && v.ID.Header == "" {
		d.ID = v.Preview(d).ID // a bad body is sent anyway, to see the answer
	} else if d.ID == "" {
		d.ID = "ev_" + strings.ToLower(rand.Text()[:12])
		if slices.Contains(args, "-") {
			note("%s's id is not in the body, so one is made up. To keep a stored event's, pipe in \"events show --json\" and pass --from-json.", v.Title)
		}
	}
	if f.Test && !v.Preview(d).Test {
		return d, usagef("--test cannot apply: only a sample can be marked, and only for a vendor that has a marker")
	}
	d.At = time.Now().Add(f.offset) // last, since standard input may have been slow
	return d, nil
}

// unpack takes the event out of a line that "events show" or "events list" printed.
func unpack(d *vendors.Delivery) error {
	var stored struct {
		ID   string         `json:"event_id"`
		Type string         `json:"event_type"`
		Body jsontext.Value `json:"body"`
	}
	err := json.Unmarshal(d.Body, &stored, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err != nil || stored.ID == "" || stored.Body == nil {
		return usagef("--from-json wants one event with its body, as \"events show --json\" prints it")
	}
	d.ID = cmp.Or(d.ID, stored.ID)
	d.Type = cmp.Or(d.Type, stored.Type)
	d.Body = stored.Body
	if stored.Body.Kind() == '"' {
		d.Body, _ = jsontext.AppendUnquote(nil, stored.Body) // it has just been parsed
	}
	return nil
}

// sign uses the local example if no secret was given.
func sign(v vendors.Vendor, d vendors.Delivery) (gateway.Request, error) {
	if d.Secrets == nil {
		d.Secrets = []string{v.ExampleSecret()}
	}
	request, err := v.Request(d)
	if err != nil {
		return request, usagef("cannot sign as %s: %w", v.Title, err)
	}
	return request, nil
}
