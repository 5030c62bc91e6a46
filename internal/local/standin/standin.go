// Package standin is an in-memory stand-in for the parts of DynamoDB, SQS,
// S3, Secrets Manager and CloudFormation that calhook and a consumer use. It holds
// one stack's resources, speaks the services' wire protocols, and checks no
// credentials.
package standin

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/vendors"
)

// The stand-in's fixed names.
const (
	Region  = stack.LocalRegion
	Account = "000000000000"
	Stack   = stack.LocalName
	Bucket  = "calhook"
	Table   = "calhook"
)

const (
	maxRequest = 16 << 20
	jsonType   = "application/x-amz-json-1.0"
)

// A Server is the stand-in. Each vendor has a secret under its name, which
// starts as the public example, and the queues NAME.fifo and NAME-dead.fifo.
type Server struct {
	// APIURL is where the stack's outputs say that the functions are.
	APIURL string
	// Parameters are the stack's.
	Parameters map[string]string
	// Retention is how long the bucket keeps a record's body.
	Retention time.Duration

	vendors vendors.List
	store   store

	mu        sync.Mutex // held for the whole of each call
	table     table
	queues    map[string]*queue
	secrets   map[string]*secret
	usage     Usage
	expiredAt time.Time
}

// Usage counts what AWS would bill.
type Usage struct {
	Calls                  map[string]int // by operation
	ItemsRead              int
	ReadUnits              float64
	WriteUnits             int // table and index
	TableBytes, IndexBytes int // stored now
}

// New makes a stand-in for these vendors, with no events in it.
func New(list ...vendors.Vendor) *Server {
	s := &Server{
		Retention: 30 * day,
		vendors:   list,
		store:     newStore(),
		expiredAt: time.Now(),
		table:     table{items: map[string]item{}, index: map[string][]entry{}},
		queues:    map[string]*queue{},
		secrets:   map[string]*secret{},
		usage:     Usage{Calls: map[string]int{}},
	}
	for _, v := range list {
		dead := newQueue(v.Name+"-dead.fifo", nil)
		s.queues[dead.name] = dead
		main := newQueue(v.Name+".fifo", dead)
		main.visibility = v.Spec.Visibility()
		main.maxReceives = v.Spec.Receives()
		s.queues[main.name] = main
		s.secrets[v.Name] = newSecret(v.ExampleSecret())
		s.secrets[DestinationID(v.Name)] = newSecret("")
	}
	return s
}

// DestinationID is the secret that says where a vendor's events are forwarded.
func DestinationID(vendor string) string { return vendor + "/destination" }

// QueueURL is the address of a vendor's queue.
func QueueURL(endpoint, vendor string) string { return queueURL(endpoint, vendor+".fifo") }

func queueURL(endpoint, name string) string { return endpoint + "/" + Account + "/" + name }

// Usage returns the counts so far.
func (s *Server) Usage() Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	u := s.usage
	u.Calls = maps.Clone(u.Calls)
	return u
}

// Operation names the call that a request makes, such as "PutItem".
func Operation(r *http.Request) string {
	_, name, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	return cmp.Or(name, s3Operation(r))
}

type (
	object    = map[string]any
	operation func(*Server, *http.Request) (any, error)

	// A call is a decoded request.
	call[T any] struct {
		in       T
		ctx      context.Context
		endpoint string // as the caller spelled it
	}
)

var operations = map[string]operation{
	"PutItem":       handle((*Server).putItem),
	"UpdateItem":    handle((*Server).updateItem),
	"GetItem":       handle((*Server).getItem),
	"BatchGetItem":  handle((*Server).batchGetItem),
	"Query":         handle((*Server).query),
	"Scan":          handle((*Server).scan),
	"DescribeTable": handle((*Server).describeTable),
	"ListTables":    handle((*Server).listTables),

	"SendMessage":                  handle((*Server).sendMessage),
	"SendMessageBatch":             handle((*Server).sendMessageBatch),
	"ReceiveMessage":               handle((*Server).receiveMessage),
	"DeleteMessage":                handle((*Server).deleteMessage),
	"DeleteMessageBatch":           handle((*Server).deleteMessageBatch),
	"ChangeMessageVisibility":      handle((*Server).changeMessageVisibility),
	"ChangeMessageVisibilityBatch": handle((*Server).changeMessageVisibilityBatch),
	"PurgeQueue":                   handle((*Server).purgeQueue),
	"GetQueueUrl":                  handle((*Server).getQueueURL),
	"GetQueueAttributes":           handle((*Server).getQueueAttributes),
	"ListQueues":                   handle((*Server).listQueues),

	"GetSecretValue":           handle((*Server).getSecretValue),
	"PutSecretValue":           handle((*Server).putSecretValue),
	"UpdateSecretVersionStage": handle((*Server).updateSecretVersionStage),
	"CreateSecret":             handle((*Server).createSecret),
}

func handle[T any](f func(*Server, call[T]) (any, error)) operation {
	return func(s *Server, r *http.Request) (any, error) {
		c := call[T]{ctx: r.Context(), endpoint: "http://" + r.Host}
		if err := json.UnmarshalRead(r.Body, &c.in); err != nil {
			return nil, fail("SerializationException", "%v", err)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.usage.Calls[Operation(r)]++
		return f(s, c)
	}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxRequest)
	s.expire()
	op, known := operations[Operation(r)]
	switch {
	case known:
		s.serve(w, r, op)
	case s3Operation(r) != "":
		s.serveS3(w, r)
	case r.PostFormValue("Action") == "DescribeStacks":
		s.describeStacks(w, r)
	case r.FormValue("Action") != "":
		refuseQuery(w)
	default:
		Refuse(w, r, http.StatusBadRequest, "UnknownOperationException", "calhook's stand-in does not have this operation")
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, op operation) {
	out, err := op(s, r)
	if err != nil {
		refusal := asAPIError(err)
		Refuse(w, r, http.StatusBadRequest, refusal.Type, refusal.Message)
		return
	}
	w.Header().Set("Content-Type", jsonType)
	_ = json.MarshalWrite(w, out, json.OmitZeroStructFields(true)) // fails only if the caller has gone
}
