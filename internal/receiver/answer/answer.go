// Package answer is what a function tells the sender of a request.
package answer

import (
	"errors"
	"net/http"

	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/receiver/hedge"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/verify"
)

// ProbeAgent is the User-Agent of a deliberate forgery, which must not page
// anyone. It changes no answer.
const ProbeAgent = "calhook-doctor"

// A Result names how a request ended.
type Result string

// The results. docs/reference.md explains each.
const (
	Accepted           Result = "accepted"
	Duplicate          Result = "duplicate"
	Test               Result = "test"
	MissingSignature   Result = "missing_signature"
	MalformedSignature Result = "malformed_signature"
	StaleTimestamp     Result = "stale_timestamp"
	FutureTimestamp    Result = "future_timestamp"
	BadSignature       Result = "bad_signature"
	InvalidEvent       Result = "invalid_event"
	IDMismatch         Result = "id_mismatch"
	TooLarge           Result = "too_large"
	SecretUnavailable  Result = "secret_unavailable"
	StorageUnavailable Result = "storage_unavailable"
)

// Status is the HTTP status that goes with the result.
func (r Result) Status() int {
	switch r {
	case Accepted, Duplicate, Test:
		return http.StatusOK
	case TooLarge:
		return http.StatusRequestEntityTooLarge
	case SecretUnavailable, StorageUnavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusBadRequest
	}
}

// An Answer is the body of every response. Strangers read it, so the detail
// holds no secret, signature or AWS error text.
type Answer struct {
	Result Result `json:"result"`
	Detail string `json:"detail"`
	// Challenge is what a signed handshake asked to have sent back.
	Challenge string `json:"challenge,omitzero"`
}

// The answers to a request that went through.
var (
	ToAccepted  = Answer{Result: Accepted, Detail: "the event is queued"}
	ToDuplicate = Answer{Result: Duplicate, Detail: "the event was already queued"}
)

// ToTest is the answer to a test event or a handshake.
func ToTest(e vendors.Event) Answer {
	return Answer{Result: Test, Detail: "the test event is genuine; nothing was stored or queued", Challenge: e.Challenge}
}

// ErrPinned means that another event id has a request's signed bytes.
var ErrPinned = errors.New("these signed bytes already came under another event id")

// A Failure is a step that went wrong through no fault of the request.
type Failure struct {
	Result Result
	Step   string
	Err    error
}

func (f *Failure) Error() string { return f.Step + ": " + f.Err.Error() }

func (f *Failure) Unwrap() error { return f.Err }

var failures = map[Result]string{
	SecretUnavailable:  "the signing secret is unset, unusable or unreachable; store it with calhook secret set, or see the function's log",
	StorageUnavailable: "the event could not be queued; deliver it again",
}

// ToError is the answer to a [Failure], a panic, or to a fault in the request itself.
func ToError(v vendors.Vendor, err error) Answer {
	if f, ok := errors.AsType[*Failure](err); ok {
		return Answer{Result: f.Result, Detail: failures[f.Result]}
	}
	if _, isBug := errors.AsType[*hedge.Panic](err); isBug {
		return Answer{Result: StorageUnavailable, Detail: failures[StorageUnavailable]}
	}
	const clock = "; sign each attempt afresh, and check the sender's clock"
	for _, c := range []struct {
		cause  error
		result Result
		fix    string
	}{
		{gateway.ErrTooLarge, TooLarge, "; send a smaller event"},
		{verify.ErrMissing, MissingSignature, "; " + v.Title + " sends " + v.Signing.Header + ", so check that this is the right vendor's URL"},
		{verify.ErrMalformed, MalformedSignature, " in " + v.Signing.Header},
		{verify.ErrStale, StaleTimestamp, clock},
		{verify.ErrFuture, FutureTimestamp, clock},
		{verify.ErrMismatch, BadSignature, "; check that the stored secret is this endpoint's and that nothing alters the body, or run calhook verify"},
		{vendors.ErrIDMismatch, IDMismatch, "; send the same id in both"},
		{ErrPinned, IDMismatch, "; a retry with a new timestamp will pass"},
	} {
		if errors.Is(err, c.cause) {
			return Answer{Result: c.result, Detail: err.Error() + c.fix}
		}
	}
	return Answer{Result: InvalidEvent, Detail: err.Error()}
}
