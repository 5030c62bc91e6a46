//go:build sam

package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
)

// needs maps "ACTION RESOURCE", as the transformed template spells them, to the
// prefixes of the table's keys that were used with it.
type needs map[string][]string

// A witness stands before the stand-in, and notes the grant that each call would need.
type witness struct {
	next    http.Handler
	vendors vendors.List
	// folders is how much of an object's key a grant must name.
	folders int

	mu   sync.Mutex
	seen needs
}

// A seenCall is the part of a request that IAM decides by.
type seenCall struct {
	SecretID, QueueURL, IndexName string
	Item, Key                     seenItem
	RequestItems                  map[string]struct{ Keys []seenItem }
}

type seenItem struct{ PK struct{ S string } }

func (w *witness) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil { // a hedged call that lost
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	operation := standin.Operation(r)
	switch {
	case operation == "": // a function opens its connections with no call
	case r.Header.Get("X-Amz-Target") == "":
		key := strings.Split(strings.TrimPrefix(r.URL.Path, "/"+standin.Bucket+"/"), "/")
		folder := path.Join(key[:min(w.folders, len(key))]...)
		w.note("s3:" + operation + " map[Fn::Sub:${Bucket.Arn}/" + folder + "/*]")
	default:
		var call seenCall
		testkit.Must(0, json.Unmarshal(body, &call))
		w.noteCall(operation, call)
	}
	w.next.ServeHTTP(rw, r)
}

func (w *witness) noteCall(operation string, call seenCall) {
	switch {
	case call.SecretID != "":
		name, _, _ := strings.Cut(call.SecretID, "/")
		secret := "SigningSecret"
		if call.SecretID == standin.DestinationID(name) {
			secret = "DestinationSecret"
		}
		w.note("secretsmanager:" + operation + " map[Ref:" + testkit.Must(w.vendors.Find(name)).Resource(secret) + "]")
	case call.QueueURL != "":
		v := testkit.Must(w.vendors.Find(strings.TrimSuffix(path.Base(call.QueueURL), ".fifo")))
		// IAM has no action for a batch.
		w.note("sqs:" + strings.TrimSuffix(operation, "Batch") + " map[Fn::GetAtt:[" + v.Resource("Queue") + " Arn]]")
	case call.IndexName != "":
		w.note("dynamodb:" + operation + " map[Fn::Sub:${Ledger.Arn}/index/" + call.IndexName + "]")
	default:
		w.note("dynamodb:"+operation+" map[Fn::GetAtt:[Ledger Arn]]", call.keyPrefixes()...)
	}
}

func (c seenCall) keyPrefixes() (prefixes []string) {
	for _, item := range append(c.RequestItems[standin.Table].Keys, c.Item, c.Key) {
		pk := item.PK.S
		if pk != "" {
			prefixes = append(prefixes, pk[:strings.LastIndex(pk, "#")]+"#*")
		}
	}
	return prefixes
}

func (w *witness) note(grant string, keys ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.seen == nil {
		w.seen = needs{}
	}
	w.seen[grant] = append(w.seen[grant], keys...)
}

func (w *witness) needs() needs {
	// Lambda writes the log in the function's name.
	w.note("logs:CreateLogStream map[Fn::GetAtt:[FunctionLogs Arn]]")
	w.note("logs:PutLogEvents map[Fn::GetAtt:[FunctionLogs Arn]]")
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.seen)
}
