// Package bucket is the stack's S3 bucket. It holds the bodies that are too large
// for a record or a message, and the requests that were refused.
package bucket

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// A Folder is the start of a key. Each has its own lifetime and permissions.
type Folder string

// A large event's record and its message each have a copy of the body. So each
// copy lives as long as what points at it, and a consumer may delete its own.
const (
	Bodies   Folder = "bodies"
	Messages Folder = "messages"
	Refusals Folder = "refused"
)

// maxObject is more than calhook ever stores.
const maxObject = 8 << 20

// ErrGone means that an object has expired or was deleted.
var ErrGone = errors.New("the object is no longer in the bucket")

// A Bucket with no name is a stack's lack of one.
type Bucket struct {
	Client *s3.Client
	Name   string
}

// Open makes a Bucket.
func Open(sdk aws.Config, name string) Bucket {
	return Bucket{Name: name, Client: s3.NewFromConfig(sdk, func(o *s3.Options) {
		// A stand-in has no host name for each bucket.
		o.UsePathStyle = o.BaseEndpoint != nil
		o.DisableLogOutputChecksumValidationSkipped = true
	})}
}

// NewKey names a new copy of an event's body. No two are the same, so a later
// request under the same id cannot replace one.
func (f Folder) NewKey(vendor, eventID string) string { return f.prefix(vendor, eventID) + rand.Text() }

func (f Folder) prefix(vendor, eventID string) string {
	return fmt.Sprintf("%s/%s/%x/", f, vendor, sha256.Sum256([]byte(eventID)))
}

// Put stores an object. It is safe to repeat.
func (b Bucket) Put(ctx context.Context, key string, data []byte) error {
	out, err := b.Client.PutObject(ctx, &s3.PutObjectInput{Bucket: &b.Name, Key: &key, Body: bytes.NewReader(data)})
	// The SDK takes any empty 2xx for success.
	if err == nil && aws.ToString(out.ETag) == "" {
		return errors.New("the answer has no ETag, so it is not from S3")
	}
	return err
}

// Get reads an object, or returns [ErrGone].
func (b Bucket) Get(ctx context.Context, key string) ([]byte, error) {
	out, err := b.Client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.Name, Key: &key})
	if _, gone := errors.AsType[*types.NoSuchKey](err); gone {
		return nil, ErrGone
	}
	if err != nil {
		return nil, err
	}
	defer out.Body.Close()
	size := aws.ToInt64(out.ContentLength)
	if size > maxObject {
		return nil, fmt.Errorf("the object has %d bytes, so it is not calhook's", size)
	}
	data := bytes.NewBuffer(make([]byte, 0, max(size, 0)+bytes.MinRead))
	_, err = io.Copy(data, out.Body)
	return data.Bytes(), err
}

// Delete removes an object, if it is there.
func (b Bucket) Delete(ctx context.Context, key string) error {
	_, err := b.Client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.Name, Key: &key})
	return err
}

// list gives the objects under a prefix in order, from after a key if one is given.
func (b Bucket) list(ctx context.Context, prefix, after string) iter.Seq2[types.Object, error] {
	return func(yield func(types.Object, error) bool) {
		in := &s3.ListObjectsV2Input{Bucket: &b.Name, Prefix: &prefix}
		if after != "" {
			in.StartAfter = &after
		}
		for pages := s3.NewListObjectsV2Paginator(b.Client, in); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				yield(types.Object{}, err)
				return
			}
			for _, object := range page.Contents {
				if !yield(object, nil) {
					return
				}
			}
		}
	}
}
