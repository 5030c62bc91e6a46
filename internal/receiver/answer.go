package receiver

import (
	"errors"
	"net/http"

	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/verify"
)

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
}

var (
	accepted  = Answer{Accepted, "the event is queued"}
	duplicate = Answer{Duplicate, "the event was already queued"}
	testEvent = Answer{Test, "the test event is genuine; nothing was stored or queued"}
	noSecret  = Answer{SecretUnavailable, "the signing secret is unset, unusable or unreachable; " +
		"store it with calhook secret set, or see the function's log"}
	noStorage = Answer{StorageUnavailable, "the event could not be queued; deliver it again"}
	pinClash  = Answer{IDMismatch, "these signed bytes already came under another event id; a retry with a new timestamp will pass"}
)

// Refusal is the answer to an error in the request itself.
func Refusal(v vendors.Vendor, err error) Answer {
	const clock = "; sign each attempt afresh, and check the sender's clock"
	for _, c := range []struct {
		cause  error
		result Result
		fix    string
	}{
		{gateway.ErrTooLarge, TooLarge, "; send a smaller event"},
		{verify.ErrMissing, MissingSignature, "; " + v.Title + " sends " + v.SignatureHeader + ", so check that this is the right vendor's URL"},
		{verify.ErrMalformed, MalformedSignature, " in " + v.SignatureHeader},
		{verify.ErrStale, StaleTimestamp, clock},
		{verify.ErrFuture, FutureTimestamp, clock},
		{verify.ErrMismatch, BadSignature, "; check that the stored secret is this endpoint's and that nothing alters the body, or run calhook verify"},
		{vendors.ErrIDMismatch, IDMismatch, "; send the same id in both"},
	} {
		if errors.Is(err, c.cause) {
			return Answer{c.result, err.Error() + c.fix}
		}
	}
	return Answer{InvalidEvent, err.Error()}
}
