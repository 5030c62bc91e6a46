// Package refused looks through the requests that a stack refused and kept.
package refused

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/calhook/calhook/internal/ahead"
	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/internal/vendors"
)

// A Request is a kept request, and what can be made of it now.
type Request struct {
	bucket.Refused
	// Claimed is a stranger's word, unless Verified.
	Claimed vendors.Event
	// Verified means that the current secret signed it.
	Verified bool
	// MayBeTest means that it looks like a test event that the vendor does not mark.
	MayBeTest bool
	// Digest is the same for every copy of one signed request.
	Digest string
	// Payload is the JSON in it, or else its body.
	Payload []byte
}

// A Filter selects requests. A zero field selects everything.
type Filter struct {
	Since, Until   time.Time
	Types, Results []string
}

func (f Filter) selects(r Request) bool {
	return (f.Types == nil || slices.Contains(f.Types, r.Claimed.Type)) && (f.Results == nil || slices.Contains(f.Results, r.Result))
}

// A Shelf is some vendors' kept requests.
type Shelf struct {
	Bucket  bucket.Bucket
	Vendors vendors.List
	// Keys has each vendor's current secret, by its name, if there is a usable one.
	Keys map[string]string
}

// ErrNoBucket means that a stack is too old to keep refused requests.
var ErrNoBucket = errors.New("the stack has no bucket, so it keeps no refused requests; deploy this version")

// Open reads the vendors' current secrets.
func Open(ctx context.Context, s *stack.Stack, list vendors.List) (Shelf, error) {
	shelf := Shelf{Bucket: s.Bucket, Vendors: list, Keys: map[string]string{}}
	if s.Bucket.Name == "" {
		return shelf, ErrNoBucket
	}
	for _, v := range list {
		current, err := s.Of(v).Secret.Read(ctx, secrets.Current)
		if err != nil {
			return shelf, err
		}
		shelf.Keys[v.Name] = current.Key
	}
	return shelf, nil
}

// Find looks for a request under each vendor, and may return [bucket.ErrGone].
func (s Shelf) Find(ctx context.Context, id string) (Request, error) {
	for _, v := range s.Vendors {
		r, err := s.read(ctx, bucket.Ref{Vendor: v.Name, ID: id})
		if !errors.Is(err, bucket.ErrGone) {
			return r, err
		}
	}
	return Request{}, bucket.ErrGone
}

func (s Shelf) read(ctx context.Context, ref bucket.Ref) (Request, error) {
	v, err := s.Vendors.Find(ref.Vendor)
	if err != nil {
		return Request{}, err
	}
	kept, err := s.Bucket.Refused(ctx, ref)
	if err != nil {
		return Request{}, err
	}
	r := Request{Refused: kept}
	signature, err := v.Signing.Parse(kept.Header)
	if err == nil && signature.Matches(kept.Body, s.Keys[v.Name]) {
		r.Verified = true
		r.Digest = string(signature.Digest(kept.Body))
	}
	r.Claimed, r.Payload, err = v.Read(kept.Header, kept.Body)
	if err != nil {
		r.Claimed.ID = cmp.Or(r.Claimed.ID, v.HeaderID(kept.Header))
		r.Payload = kept.Body
	}
	r.MayBeTest = v.UnmarkedTest != "" && r.Claimed.Type == v.UnmarkedTest
	return r, nil
}

var inHand = ahead.Limit[bucket.Ref]{Items: 32, Bytes: 8 << 20, Size: func(ref bucket.Ref) int { return int(ref.Size) }}

// List gives the selected requests, newest first.
func (s Shelf) List(ctx context.Context, f Filter) iter.Seq2[Request, error] {
	readIfThere := func(ctx context.Context, ref bucket.Ref) (Request, error) {
		r, err := s.read(ctx, ref)
		if errors.Is(err, bucket.ErrGone) { // it was retried meanwhile
			return r, nil
		}
		if errors.Is(err, bucket.ErrUnreadable) { // it must not hide the rest
			return Request{Refused: bucket.Refused{Ref: ref, Result: "unreadable"}}, nil
		}
		return r, err
	}
	return func(yield func(Request, error) bool) {
		for r, err := range ahead.Map(ctx, s.refs(ctx, f), inHand, readIfThere) {
			wanted := err != nil || (r.ID != "" && f.selects(r))
			if wanted && !yield(r, err) {
				return
			}
		}
	}
}

// refs merges the vendors' listings.
func (s Shelf) refs(ctx context.Context, f Filter) iter.Seq2[bucket.Ref, error] {
	type listing struct {
		next func() (bucket.Ref, error, bool)
		head bucket.Ref
	}
	return func(yield func(bucket.Ref, error) bool) {
		var listings []*listing
		for _, v := range s.Vendors {
			next, stop := iter.Pull2(s.Bucket.ListRefused(ctx, v.Name, f.Since, f.Until))
			defer stop()
			listings = append(listings, &listing{next: next})
		}
		for hungry := slices.Clone(listings); ; {
			for _, l := range hungry {
				var err error
				l.head, err, _ = l.next()
				if err != nil {
					yield(bucket.Ref{}, err)
					return
				}
			}
			listings = slices.DeleteFunc(listings, func(l *listing) bool { return l.head.ID == "" })
			if len(listings) == 0 {
				return
			}
			newest := slices.MinFunc(listings, func(a, b *listing) int { return cmp.Compare(a.head.ID, b.head.ID) })
			if !yield(newest.head, nil) {
				return
			}
			hungry = []*listing{newest}
		}
	}
}

// Latest gives up to n requests from since on, without their bodies but for the
// start of the payload.
func (s Shelf) Latest(ctx context.Context, since time.Time, n int) (latest []Request, err error) {
	for r, err := range s.List(ctx, Filter{Since: since}) {
		if err != nil {
			return nil, err
		}
		latest = append(latest, r.Brief())
		if len(latest) == n {
			break
		}
	}
	return latest, nil
}

// Brief drops all of a request's body but enough to recognise it by.
func (r Request) Brief() Request {
	r.Payload = slices.Clone(r.Payload[:min(len(r.Payload), 200)])
	r.Body = nil
	return r
}
