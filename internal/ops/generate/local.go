package generate

import (
	"bytes"
	"maps"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/calhook/calhook/internal/vendors"
)

// Where a container finds the stand-in of calhook dev.
const (
	standIn = "http://host.docker.internal:4566"
	queues  = standIn + "/000000000000/"
)

type settings = map[string]any

// A localFile gives "sam local" each function's settings.
type localFile struct {
	path   string
	shared settings
}

var localFiles = []localFile{
	// The files in events/ have a fixed time.
	{"local/invoke.json", settings{"TOLERANCE_SECONDS": "3153600000"}},
	{"local/start-api.json", nil},
}

// update adds what is missing and drops the vendors that are gone. Whatever the
// user set or added stays.
func (f localFile) update(old []byte, list vendors.List) ([]byte, error) {
	saved := map[string]settings{}
	if old != nil {
		err := json.Unmarshal(bytes.TrimPrefix(old, []byte("\uFEFF")), &saved)
		if err != nil {
			return nil, err
		}
	}

	updated := map[string]settings{"Parameters": {"AWS_ENDPOINT_URL": standIn, "TABLE_NAME": "calhook", "BUCKET": "calhook"}}
	maps.Copy(updated["Parameters"], f.shared)
	for _, v := range list {
		updated[v.Resource("Function")] = settings{"QUEUE_URL": queues + v.Name + ".fifo", "SECRET_ID": v.Name}
	}
	for function, own := range saved {
		switch {
		case updated[function] != nil:
			maps.Copy(updated[function], own)
		case !isVendors(function, own):
			updated[function] = own
		}
	}
	if reflect.DeepEqual(saved, updated) {
		return old, nil
	}
	encoded, err := json.Marshal(updated, json.Deterministic(true), jsontext.WithIndent("  "))
	return []byte(withLineEndsOf(string(old), string(encoded)+"\n")), err
}

// isVendors reports whether update wrote this entry.
func isVendors(function string, s settings) bool {
	name, _ := s["SECRET_ID"].(string)
	queue, _ := s["QUEUE_URL"].(string)
	return strings.HasSuffix(queue, "/"+name+".fifo") && function == vendors.Vendor{Name: name}.Resource("Function")
}
