// Package verify signs and verifies Calberry and CalSpark webhooks.
//
// Both vendors send "t=<Unix seconds>,v1=<hex>", where v1 is the HMAC-SHA256 of
// "<t>.<body>" and the key is the whole secret, "whsec_" included. They differ
// only in how strictly the header is read.
//
// The package has no clock: the caller passes the time.
package verify

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"strconv"
	"time"
)

// DefaultTolerance is how far from the clock both vendors allow a timestamp to be.
const DefaultTolerance = 300 * time.Second

// One error for each cause. Test for them with [errors.Is].
var (
	ErrMissing   = errors.New("no signature header")
	ErrMalformed = errors.New("malformed signature header")
	ErrStale     = errors.New("timestamp too old")
	ErrFuture    = errors.New("timestamp in the future")
	ErrMismatch  = errors.New("signature does not match")
	ErrNoSecret  = errors.New("no secret to verify with")
)

// Verify checks the header's form, then its timestamp, then that one of the
// secrets signed body. The body must be the bytes that were received.
func (s Scheme) Verify(body []byte, header string, now time.Time, tolerance time.Duration, secrets ...string) error {
	sig, err := s.Parse(header)
	if err != nil {
		return err
	}
	if err := sig.CheckTime(now, tolerance); err != nil {
		return err
	}
	err = ErrNoSecret
	for _, secret := range secrets {
		if sig.Matches(body, secret) {
			return nil
		}
		if secret != "" {
			err = ErrMismatch
		}
	}
	return err
}

// A Signature is a parsed header. It proves nothing until it has passed both
// CheckTime and Matches.
type Signature struct {
	// Timestamp is t, in Unix seconds. One too large to hold is math.MaxInt64.
	Timestamp int64
	macs      [][sha256.Size]byte
}

// CheckTime returns [ErrStale] or [ErrFuture] if the timestamp is more than
// tolerance from now, in whole seconds.
func (s Signature) CheckTime(now time.Time, tolerance time.Duration) error {
	limit := int64(tolerance / time.Second)
	switch {
	case s.Timestamp < now.Unix()-limit:
		return fmt.Errorf("%w: %d s behind the clock, and the limit is %d s", ErrStale, now.Unix()-s.Timestamp, limit)
	case s.Timestamp > now.Unix()+limit:
		return fmt.Errorf("%w: %d s ahead of the clock, and the limit is %d s", ErrFuture, s.Timestamp-now.Unix(), limit)
	}
	return nil
}

// Matches reports, in constant time, whether secret signed body. An empty
// secret matches nothing, since anyone could sign with it.
func (s Signature) Matches(body []byte, secret string) bool {
	if secret == "" {
		return false
	}
	want := sum(hmac.New(sha256.New, []byte(secret)), s.Timestamp, body)
	matched := false
	for i := range s.macs {
		matched = hmac.Equal(s.macs[i][:], want) || matched
	}
	return matched
}

// Digest is the SHA-256 of the signed bytes. It is the same however the header
// was spelled and whichever secret signed it, so it identifies a captured request.
func (s Signature) Digest(body []byte) []byte {
	return sum(sha256.New(), s.Timestamp, body)
}

// Sign returns the header for body at the given time, with one v1 for each
// secret. Only CalSpark sends more than one.
func Sign(body []byte, at time.Time, secrets ...string) string {
	header := strconv.AppendInt([]byte("t="), at.Unix(), 10)
	for _, secret := range secrets {
		header = append(header, ",v1="...)
		header = hex.AppendEncode(header, sum(hmac.New(sha256.New, []byte(secret)), at.Unix(), body))
	}
	return string(header)
}

// sum hashes "<t>.<body>" without copying the body.
func sum(h hash.Hash, t int64, body []byte) []byte {
	buf := make([]byte, 0, sha256.Size)
	h.Write(append(strconv.AppendInt(buf, t, 10), '.'))
	h.Write(body)
	return h.Sum(buf)
}
