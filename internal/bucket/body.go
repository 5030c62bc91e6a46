package bucket

import (
	"context"
	"errors"

	"github.com/calhook/calhook/pkg/dedupe"
)

// Body returns the bytes that were received, from the record or from the bucket.
func (b Bucket) Body(ctx context.Context, r dedupe.Record) ([]byte, error) {
	if r.Object == "" {
		return r.Body.Bytes()
	}
	if b.Name == "" {
		return nil, errors.New("the body is in a bucket, and none is named")
	}
	return b.Get(ctx, r.Object)
}

// IsLost reports whether an error from Body means that there will never be one.
func IsLost(err error) bool {
	return errors.Is(err, ErrGone) || errors.Is(err, dedupe.ErrNoBody) || errors.Is(err, dedupe.ErrDamaged)
}
