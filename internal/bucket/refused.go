package bucket

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// RefusedFor is how long a refused request is kept. The template's lifecycle
// rule has the same.
const RefusedFor = 7 * 24 * time.Hour

// A Refused is a request that a function did not take. All of it but the first
// four fields is a stranger's word until it verifies.
//
// Its object is one line of JSON, and then the body's exact bytes.
type Refused struct {
	Ref     `json:"-"`
	Version int         `json:"version"`
	Result  string      `json:"result"`
	Header  http.Header `json:"headers"`
	Body    []byte      `json:"-"`
}

// A Ref names a refused request.
type Ref struct {
	Vendor string
	// ID counts down with time, since S3 lists only upward, and the latest matter most.
	ID string
	// Size is the object's, and is known only from a listing.
	Size int64
}

const (
	idPrefix   = "rf_"
	timeDigits = 9
	endOfTime  = 100_000_000_000_000 // in Unix milliseconds; it has nine digits in base 36
)

var validID = regexp.MustCompile(`^rf_[0-9a-z]{15}$`)

// NewRef names a request that arrived at the given time.
func NewRef(vendor string, at time.Time) Ref {
	return Ref{Vendor: vendor, ID: idAt(at) + strings.ToLower(rand.Text()[:6])}
}

// ParseRef reads an id as people type it.
func ParseRef(vendor, id string) (Ref, error) {
	ref := Ref{Vendor: vendor, ID: strings.ToLower(strings.TrimSpace(id))}
	if !validID.MatchString(ref.ID) {
		return ref, fmt.Errorf("%q is not the id of a refused request, which starts with %s", id, idPrefix)
	}
	return ref, nil
}

func idAt(at time.Time) string { return idPrefix + strconv.FormatInt(endOfTime-at.UnixMilli(), 36) }

// At is when the request arrived.
func (r Ref) At() time.Time {
	left, _ := strconv.ParseInt(r.ID[len(idPrefix):][:timeDigits], 36, 64) // the id was checked
	return time.UnixMilli(endOfTime - left).UTC()
}

// Key is the request's object.
func (r Ref) Key() string { return string(Refusals) + "/" + r.Vendor + "/" + r.ID }

// Encode makes the request's object.
func (r Refused) Encode() []byte {
	r.Version = 1
	line, _ := json.Marshal(r, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // only text and a number
	return bytes.Join([][]byte{line, r.Body}, []byte("\n"))
}

// Refused reads a refused request, or returns [ErrGone].
func (b Bucket) Refused(ctx context.Context, ref Ref) (Refused, error) {
	// S3 takes a day or more to delete what has expired.
	if time.Since(ref.At()) > RefusedFor {
		return Refused{}, ErrGone
	}
	data, err := b.Get(ctx, ref.Key())
	if err != nil {
		return Refused{}, err
	}
	return decodeRefused(ref, data)
}

// ErrUnreadable means that an object is not a refused request as this version keeps them.
var ErrUnreadable = errors.New("is damaged, or in a later format: upgrade calhook")

func decodeRefused(ref Ref, data []byte) (Refused, error) {
	line, body, _ := bytes.Cut(data, []byte("\n"))
	r := Refused{Ref: ref, Body: body}
	if json.Unmarshal(line, &r) != nil || r.Version != 1 {
		return Refused{}, fmt.Errorf("%s %w", ref.ID, ErrUnreadable)
	}
	return r, nil
}

// ListRefused gives a vendor's refused requests, newest first. A zero time sets no bound.
func (b Bucket) ListRefused(ctx context.Context, vendor string, since, until time.Time) iter.Seq2[Ref, error] {
	return func(yield func(Ref, error) bool) {
		// Nothing is that old, and a time long enough ago has no id.
		if !until.IsZero() && time.Since(until) > RefusedFor {
			return
		}
		after := ""
		if !until.IsZero() && until.Before(time.Now()) {
			after = Ref{Vendor: vendor, ID: idAt(until) + "~"}.Key()
		}
		for object, err := range b.list(ctx, Ref{Vendor: vendor}.Key(), after) {
			if err != nil {
				yield(Ref{}, err)
				return
			}
			ref, err := ParseRef(vendor, path.Base(aws.ToString(object.Key)))
			if err != nil { // someone else's object
				continue
			}
			ref.Size = aws.ToInt64(object.Size)
			if ref.At().Before(since) || time.Since(ref.At()) > RefusedFor || !yield(ref, nil) {
				return
			}
		}
	}
}
