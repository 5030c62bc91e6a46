package bucket

import (
	"context"
	"errors"
	"fmt"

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
	body, err := b.Get(ctx, r.Object)
	// The SDK takes any 2xx for the object.
	if err == nil && len(body) != r.ObjectSize {
		return nil, fmt.Errorf("the bucket gave %d bytes for a body of %d", len(body), r.ObjectSize)
	}
	return body, err
}

// IsLost reports whether an error from Body means that there will never be one.
func IsLost(err error) bool {
	return errors.Is(err, ErrGone) || errors.Is(err, dedupe.ErrNoBody) || errors.Is(err, dedupe.ErrDamaged)
}

// DeleteCopies removes every copy of an event's body, and last the record's own.
func (b Bucket) DeleteCopies(ctx context.Context, r dedupe.Record) error {
	if b.Name == "" {
		return nil
	}
	for _, folder := range []Folder{Messages, Bodies} {
		for object, err := range b.list(ctx, folder.prefix(r.Vendor, r.ID), "") {
			if err == nil && *object.Key != r.Object {
				err = b.Delete(ctx, *object.Key)
			}
			if err != nil {
				return err
			}
		}
	}
	if r.Object == "" {
		return nil
	}
	return b.Delete(ctx, r.Object)
}
