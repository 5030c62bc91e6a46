// Package verify signs and verifies webhooks: Calberry's, CalSpark's, Stripe's,
// GitHub's, Shopify's, Slack's, Standard Webhooks, and any other HMAC-SHA256
// that a [Format] can describe. It needs only the standard library.
//
// A body must be the bytes that were received. Only [Middleware] reads a clock;
// elsewhere the caller passes the time.
package verify

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"strconv"
	"strings"
	"time"
)

// DefaultTolerance is how far from the clock the vendors allow a timestamp to be.
const DefaultTolerance = 300 * time.Second

// One error for each cause. Test for them with [errors.Is].
var (
	ErrMissing   = errors.New("no signature header")
	ErrMalformed = errors.New("malformed signature header")
	ErrStale     = errors.New("timestamp too old")
	ErrFuture    = errors.New("timestamp in the future")
	ErrMismatch  = errors.New("signature does not match")
	ErrNoSecret  = errors.New("no secret to verify with")
	// ErrScheme means that the [Scheme] or [Format] cannot do what was asked.
	ErrScheme = errors.New("unusable signing scheme")
)

// A Signature is what a request's headers claim. It proves nothing until it has
// passed both CheckTime and Matches.
type Signature struct {
	// Timestamp is in Unix seconds. One too large to hold is math.MaxInt64, and
	// it is zero in a scheme that signs no time.
	Timestamp int64

	format *Format // nil stands for Calberry's
	id     string
	macs   [][]byte
}

func (s Signature) signing() *Format {
	if s.format == nil {
		return &formats[Calberry]
	}
	return s.format
}

// CheckTime returns [ErrStale] or [ErrFuture] if the timestamp is more than
// tolerance from now, in whole seconds. A scheme that signs no time passes.
func (s Signature) CheckTime(now time.Time, tolerance time.Duration) error {
	limit := int64(tolerance / time.Second)
	switch {
	case !s.signing().SignsTime():
		return nil
	case s.Timestamp < now.Unix()-limit:
		return fmt.Errorf("%w: %d s behind the clock, and the limit is %d s", ErrStale, now.Unix()-s.Timestamp, limit)
	case s.Timestamp > now.Unix()+limit:
		return fmt.Errorf("%w: %d s ahead of the clock, and the limit is %d s", ErrFuture, s.Timestamp-now.Unix(), limit)
	}
	return nil
}

// Matches reports, in constant time, whether secret signed body. A blank secret
// matches nothing, since anyone could sign with it.
func (s Signature) Matches(body []byte, secret string) bool {
	key, err := s.signing().Key(secret)
	if err != nil {
		return false
	}
	want := s.sum(hmac.New(sha256.New, key), body)
	matched := false
	for _, mac := range s.macs {
		matched = hmac.Equal(mac, want) || matched
	}
	return matched
}

// Digest is the SHA-256 of the signed bytes. It is the same however the header
// was spelled and whichever secret signed it, so it identifies a captured request.
func (s Signature) Digest(body []byte) []byte { return s.sum(sha256.New(), body) }

func (s Signature) verify(body []byte, now time.Time, tolerance time.Duration, secrets []string) error {
	err := s.CheckTime(now, tolerance)
	if err != nil {
		return err
	}
	usable := false
	for _, secret := range secrets {
		if s.Matches(body, secret) {
			return nil
		}
		_, err = s.signing().Key(secret)
		usable = usable || err == nil
	}
	if !usable {
		return ErrNoSecret
	}
	return ErrMismatch
}

// sum hashes the signed bytes without copying the body.
func (s Signature) sum(h hash.Hash, body []byte) []byte {
	buffer := make([]byte, 0, sha256.Size)
	for rest := s.signing().Before; rest != ""; {
		switch {
		case strings.HasPrefix(rest, timeBlank):
			buffer = strconv.AppendInt(buffer, s.Timestamp, 10)
			rest = rest[len(timeBlank):]
		case strings.HasPrefix(rest, idBlank):
			buffer = append(buffer, s.id...)
			rest = rest[len(idBlank):]
		default:
			buffer = append(buffer, rest[0])
			rest = rest[1:]
		}
	}
	h.Write(buffer)
	h.Write(body)
	return h.Sum(buffer[:0])
}
