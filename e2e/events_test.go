package e2e

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/ops/deliver"
	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
)

var update = flag.Bool("update", false, "write events/ afresh")

type eventFile struct {
	vendor   vendors.Vendor
	id, path string
	payload  []byte
	want     string // when the files are sent in this order
}

func eventFiles() (files []eventFile) {
	at := time.Unix(1791892800, 0)
	for _, v := range vendors.Default {
		add := func(kind, calberry, calspark string, d vendors.Delivery) {
			if d.ID == "" {
				d.ID = "ev_" + kind
			}
			if d.At.IsZero() {
				d.At = at
			}
			if d.Secrets == nil {
				d.Secrets = []string{secrets.Example}
			}
			request := testkit.Sign(v, d)
			request.ID = "example"
			payload := jsontext.Value(request.Encode(v.Path(), d.At, kind == "base64"))
			testkit.Must(0, payload.Indent(jsontext.WithIndent("  ")))
			want := map[string]string{"calberry": calberry, "calspark": calspark}[v.Name]
			files = append(files, eventFile{v, d.ID, filepath.Join("../events", v.Name+"-"+kind+".json"), append(payload, '\n'), want})
		}
		ordinary := vendors.Event{ID: "ev_ordinary", Type: v.SampleType}
		body := v.Sample(ordinary, at)
		add("ordinary", accepted, accepted, vendors.Delivery{Event: ordinary, Body: body})
		add("base64", accepted, accepted, vendors.Delivery{})
		add("test", "200 test", accepted, vendors.Delivery{Event: vendors.Event{Type: "customer.updated", Test: true}})
		add("two-signatures", "400 malformed_signature", accepted, vendors.Delivery{Secrets: []string{"whsec_other", secrets.Example}})
		add("retry", duplicate, duplicate, vendors.Delivery{Event: ordinary, Body: body, Attempt: 2, At: at.Add(time.Minute)})
		add("forgery", "400 bad_signature", "400 bad_signature", vendors.Delivery{Secrets: []string{"whsec_guessed"}})
		add("id-mismatch", "400 id_mismatch", "400 id_mismatch", vendors.Delivery{Body: body})
	}
	return files
}

func TestEventFiles(t *testing.T) {
	files := eventFiles()
	for _, f := range files {
		if *update {
			testkit.Check(t, os.WriteFile(f.path, f.payload, 0o644))
		}
		if saved, _ := os.ReadFile(f.path); !bytes.Equal(saved, f.payload) {
			t.Errorf("%s has drifted: run make events", f.path)
		}
	}
	if all := testkit.Must(filepath.Glob("../events/*.json")); len(all) != len(files) {
		t.Errorf("events/ has %d files, and make events writes %d", len(all), len(files))
	}

	tolerance := testkit.ReadTemplate("../local/invoke.json").At("Parameters.TOLERANCE_SECONDS").String()
	stack, functions := runBinaries(t, serve(t, standin.New(testkit.Vendors...)).URL, "TOLERANCE_SECONDS="+tolerance)
	runEventFiles(t, stack, func(f eventFile) ([]byte, error) { return functions[f.vendor.Name].Invoke(f.payload) })
}

func runEventFiles(t *testing.T, stack target, invoke func(eventFile) ([]byte, error)) {
	for _, f := range eventFiles() {
		t.Run(filepath.Base(f.path), func(t *testing.T) {
			stack.check(t, f.vendor, f.id, testkit.Must(gateway.Decode(f.payload, gateway.MaxBody)), f.want, func() deliver.Reply { return replyIn(invoke(f)) })
		})
	}
}
