package verify

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// The blanks in [Format.Before].
const (
	timeBlank = "{time}"
	idBlank   = "{id}"
)

// A Format describes an HMAC-SHA256 signature. With only Header set, that
// header is the hex HMAC of the body, and the key is the secret as text.
type Format struct {
	Header string
	Syntax Syntax
	Prefix string // before each digest, in a Single or a List
	Base64 bool   // the digests of a Single or a List are base64, not hex

	// Before is signed ahead of the body. In it, "{time}" stands for the
	// timestamp, and "{id}" for IDHeader's value.
	Before     string
	TimeHeader string // empty if the signature header has the time, or none is signed
	IDHeader   string

	// Base64Key means that the key is the secret decoded, without its "whsec_".
	Base64Key bool
	// Rename lets the headers whose names start with the first text all start
	// with the second instead.
	Rename [2]string
}

// SignsTime reports whether the signature covers a timestamp. If it does not,
// a captured request verifies for ever.
func (f Format) SignsTime() bool { return strings.Contains(f.Before, timeBlank) }

// Get returns a header's value, under the naming that the signature came in.
func (f Format) Get(h http.Header, name string) string {
	usual, other := f.Rename[0], f.Rename[1]
	if usual != "" && h.Get(f.Header) == "" {
		name = strings.Replace(name, usual, other, 1)
	}
	return h.Get(name)
}

// Key is the HMAC key for a secret. The error is an [ErrNoSecret].
func (f Format) Key(secret string) ([]byte, error) {
	if strings.TrimSpace(secret) == "" {
		return nil, ErrNoSecret
	}
	if !f.Base64Key {
		return []byte(secret), nil
	}
	key, err := fromBase64(strings.TrimPrefix(secret, "whsec_"))
	if err != nil || len(key) == 0 {
		return nil, fmt.Errorf("%w: want base64 after whsec_", ErrNoSecret)
	}
	return key, nil
}

// Parse reads a request's headers. The error is an [ErrMissing], [ErrMalformed]
// or [ErrScheme], and never quotes them.
func (f Format) Parse(h http.Header) (Signature, error) {
	err := f.checkBlanks()
	if err != nil {
		return Signature{}, err
	}
	sig, err := f.parse(f.Get(h, f.Header))
	if err != nil {
		return Signature{}, err
	}
	if f.TimeHeader != "" {
		var ok bool
		sig.Timestamp, ok = parseSeconds(strings.TrimSpace(f.Get(h, f.TimeHeader)))
		if !ok {
			return Signature{}, fmt.Errorf("%w: want %s, in Unix seconds, beside the signature", ErrMalformed, f.TimeHeader)
		}
	}
	if f.IDHeader != "" {
		sig.id = f.Get(h, f.IDHeader)
		if sig.id == "" {
			return Signature{}, fmt.Errorf("%w: want %s beside the signature", ErrMalformed, f.IDHeader)
		}
	}
	return sig, nil
}

// VerifyRequest checks the headers' form, then their timestamp, then that one
// of the secrets signed body.
func (f Format) VerifyRequest(h http.Header, body []byte, now time.Time, tolerance time.Duration, secrets ...string) error {
	sig, err := f.Parse(h)
	if err != nil {
		return err
	}
	return sig.verify(body, now, tolerance, secrets)
}

// Sign adds the signature and its time to h, which must already have the id if
// that is signed. A Single has room for only one secret.
func (f Format) Sign(h http.Header, body []byte, at time.Time, secrets ...string) error {
	if f.Header == "" {
		return errUnknown
	}
	err := f.checkBlanks()
	if err != nil {
		return err
	}
	if len(secrets) == 0 {
		return ErrNoSecret
	}
	if f.Syntax == Single && len(secrets) > 1 {
		return fmt.Errorf("%w: %s holds only one signature", ErrScheme, f.Header)
	}
	var keys [][]byte
	for _, secret := range secrets {
		key, err := f.Key(secret)
		if err != nil {
			return err
		}
		keys = append(keys, key)
	}
	sig := Signature{Timestamp: at.Unix(), format: &f, id: h.Get(f.IDHeader)}
	h.Set(f.Header, sig.write(body, keys))
	if f.TimeHeader != "" {
		h.Set(f.TimeHeader, strconv.FormatInt(sig.Timestamp, 10))
	}
	return nil
}

// checkBlanks refuses a Format that signs a value which it has no place for.
// Otherwise every real request would be blamed, as stale or forged.
func (f Format) checkBlanks() error {
	hasTime := f.TimeHeader != "" || f.Syntax == Pairs || f.Syntax == StrictPairs
	if f.SignsTime() && !hasTime {
		return fmt.Errorf("%w: Before has %s, so it needs a TimeHeader", ErrScheme, timeBlank)
	}
	if f.IDHeader == "" && strings.Contains(f.Before, idBlank) {
		return fmt.Errorf("%w: Before has %s, so it needs an IDHeader", ErrScheme, idBlank)
	}
	return nil
}

// fromBase64 does not insist on the padding.
func fromBase64(s string) ([]byte, error) {
	return base64.RawStdEncoding.DecodeString(strings.TrimRight(s, "="))
}
