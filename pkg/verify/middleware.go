package verify

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// DefaultMaxBody is the most that [Middleware] reads of a body, unless told otherwise.
const DefaultMaxBody = 4 << 20

// A Verifier is a [Scheme] or a [Format].
type Verifier interface {
	VerifyRequest(h http.Header, body []byte, now time.Time, tolerance time.Duration, secrets ...string) error
}

// Middleware lets only signed requests through to a handler.
type Middleware struct {
	Scheme Verifier
	// Secrets are all tried. Give the old and the new during a rotation.
	Secrets   []string
	MaxBody   int64         // DefaultMaxBody if zero
	Tolerance time.Duration // DefaultTolerance if zero
}

// Wrap calls next with a request whose body is verified, and can still be read.
// Any other gets 400, or 413 if it is too large. If m has no usable scheme or
// secret it gets 500, so that the vendor tries again.
func (m Middleware) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := m.read(w, r)
		if err != nil {
			http.Error(w, err.Error(), statusFor(err))
			return
		}
		verified := r.WithContext(r.Context())
		verified.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, verified)
	})
}

func (m Middleware) read(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if m.Scheme == nil {
		return nil, errUnknown
	}
	limit := cmp.Or(m.MaxBody, DefaultMaxBody)
	if r.ContentLength > limit {
		return nil, &http.MaxBytesError{Limit: limit}
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if err != nil {
		return nil, fmt.Errorf("reading the body: %w", err)
	}
	return body, m.Scheme.VerifyRequest(r.Header, body, time.Now(), cmp.Or(m.Tolerance, DefaultTolerance), m.Secrets...)
}

func statusFor(err error) int {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return http.StatusRequestEntityTooLarge
	}
	if errors.Is(err, ErrNoSecret) || errors.Is(err, ErrScheme) {
		return http.StatusInternalServerError
	}
	return http.StatusBadRequest
}
