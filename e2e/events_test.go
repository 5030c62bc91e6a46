package e2e

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/calhook/calhook/internal/deliver"
	"github.com/calhook/calhook/internal/gateway"
	"github.com/calhook/calhook/internal/localaws"
	"github.com/calhook/calhook/internal/source"
	"github.com/calhook/calhook/internal/testbed"
)

var update = flag.Bool("update", false, "write events/ afresh")

type eventFile struct {
	vendor  source.Vendor
	path    string
	payload []byte
	want    string // when the files are sent in this order
}

func eventFiles() (files []eventFile) {
	at := time.Unix(1791892800, 0)
	for _, v := range source.All {
		add := func(kind, calberry, calspark string, d source.Delivery) {
			if d.ID == "" {
				d.ID = "ev_" + kind
			}
			if d.At.IsZero() {
				d.At = at
			}
			if d.Secrets == nil {
				d.Secrets = []string{secret}
			}
			request := v.Request(d)
			request.ID = "example"
			payload := jsontext.Value(request.Encode(v.Path(), d.At, kind == "base64"))
			testbed.Must(0, payload.Indent(jsontext.WithIndent("  ")))
			want := map[string]string{"calberry": calberry, "calspark": calspark}[v.Name]
			files = append(files, eventFile{v, filepath.Join("../events", v.Name+"-"+kind+".json"), append(payload, '\n'), want})
		}
		ordinary := source.Event{ID: "ev_ordinary", Type: v.SampleType}
		body := v.Sample(ordinary, at)
		add("ordinary", accepted, accepted, source.Delivery{Event: ordinary, Body: body})
		add("base64", accepted, accepted, source.Delivery{})
		add("test", "200 test", accepted, source.Delivery{Event: source.Event{Type: "customer.updated", Test: true}})
		add("two-signatures", "400 malformed_signature", accepted, source.Delivery{Secrets: []string{"whsec_other", secret}})
		add("retry", duplicate, duplicate, source.Delivery{Event: ordinary, Body: body, Attempt: 2, At: at.Add(time.Minute)})
		add("forgery", "400 bad_signature", "400 bad_signature", source.Delivery{Secrets: []string{"whsec_guessed"}})
		add("id-mismatch", "400 id_mismatch", "400 id_mismatch", source.Delivery{Body: body})
	}
	return files
}

func TestEventFiles(t *testing.T) {
	files := eventFiles()
	for _, f := range files {
		if *update {
			testbed.Check(t, os.WriteFile(f.path, f.payload, 0o644))
		}
		if saved, _ := os.ReadFile(f.path); !bytes.Equal(saved, f.payload) {
			t.Errorf("%s has drifted: run make events", f.path)
		}
	}
	if all := testbed.Must(filepath.Glob("../events/*.json")); len(all) != len(files) {
		t.Errorf("events/ has %d files, and make events writes %d", len(all), len(files))
	}

	tolerance := testbed.ReadTemplate("../local/invoke.json").At("Parameters.TOLERANCE_SECONDS").String()
	stack, functions := runBinaries(t, serve(t, localaws.New()).URL, "TOLERANCE_SECONDS="+tolerance)
	runEventFiles(t, stack, func(f eventFile) ([]byte, error) { return functions[f.vendor.Name].Invoke(f.payload) })
}

func runEventFiles(t *testing.T, stack target, invoke func(eventFile) ([]byte, error)) {
	for _, f := range eventFiles() {
		t.Run(filepath.Base(f.path), func(t *testing.T) {
			stack.check(t, f.vendor, testbed.Must(gateway.Decode(f.payload)), f.want, func() deliver.Reply { return replyIn(invoke(f)) })
		})
	}
}
