// Package retry admits kept requests, through the receiver's own pipeline.
package retry

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strings"

	"github.com/calhook/calhook/internal/ahead"
	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/internal/ops/refused"
	"github.com/calhook/calhook/internal/receiver"
	"github.com/calhook/calhook/internal/receiver/answer"
	"github.com/calhook/calhook/internal/vendors"
)

// A Retrier works on one vendor's kept requests.
type Retrier struct {
	Vendor   vendors.Vendor
	Shelf    refused.Shelf
	Receiver *receiver.Receiver
}

// A Selection is what a filter found.
type Selection struct {
	// Requests are those to retry, oldest first, in brief.
	Requests []refused.Request
	// Unverified counts those that the current secret did not sign.
	Unverified int
	// Mismatched counts those that may be captures, and so must be named.
	Mismatched int
}

// Select finds the requests that a retry by filter takes.
func (r Retrier) Select(ctx context.Context, f refused.Filter) (s Selection, err error) {
	for request, err := range r.Shelf.List(ctx, f) {
		switch {
		case err != nil:
			return s, err
		case !request.Verified:
			s.Unverified++
		case request.Result == string(answer.IDMismatch):
			s.Mismatched++
		default:
			s.Requests = append(s.Requests, request.Brief())
		}
	}
	slices.Reverse(s.Requests)
	return s, nil
}

// An Outcome is how one retry ended. Err is AWS's.
type Outcome struct {
	refused.Request
	Answer answer.Answer
	Err    error
}

// Admitted reports whether the request has left the list.
func (o Outcome) Admitted() bool { return o.Answer.Result.Status() == http.StatusOK }

// Run retries the requests, which must be oldest first.
func (r Retrier) Run(ctx context.Context, requests []refused.Request) iter.Seq[Outcome] {
	limit := ahead.Limit[refused.Request]{Items: 16, Bytes: 4 << 20, Size: func(q refused.Request) int { return int(q.Size) }}
	// A retry that has begun is completed, so that its outcome is known.
	one := func(ctx context.Context, q refused.Request) (Outcome, error) { //nolint:unparam // the outcome has it
		return r.retry(context.WithoutCancel(ctx), q), nil
	}
	return func(yield func(Outcome) bool) {
		for _, round := range r.rounds(requests) {
			for o, err := range ahead.Map(ctx, untilDone(ctx, round), limit, one) {
				if err != nil || !yield(o) {
					return
				}
			}
		}
	}
}

func untilDone(ctx context.Context, requests []refused.Request) iter.Seq2[refused.Request, error] {
	return func(yield func(refused.Request, error) bool) {
		for _, q := range requests {
			if ctx.Err() != nil || !yield(q, nil) {
				return
			}
		}
	}
}

// rounds puts off a request whose signed bytes an earlier one has, so that a
// capture cannot outrun the real event to its pin.
func (r Retrier) rounds(requests []refused.Request) [2][]refused.Request {
	var rounds [2][]refused.Request
	seen := map[string]bool{}
	for _, q := range requests {
		if seen[q.Digest] {
			rounds[1] = append(rounds[1], q)
		} else {
			rounds[0] = append(rounds[0], q)
		}
		seen[q.Digest] = true
	}
	return rounds
}

func (r Retrier) retry(ctx context.Context, q refused.Request) Outcome {
	kept, err := r.Shelf.Bucket.Refused(ctx, q.Ref)
	if err != nil {
		return Outcome{q, answer.Answer{Result: answer.StorageUnavailable, Detail: "it could not be read"}, err}
	}
	report := r.Receiver.Retry(ctx, kept, r.Shelf.Keys[r.Vendor.Name])
	o := Outcome{q, report.Answer, report.Cause}
	switch {
	case o.Admitted():
		err = r.Shelf.Bucket.Delete(ctx, kept.Key())
	case report.Result == answer.IDMismatch:
		// From now on it is retried only when named.
		o.Answer.Detail = "it may be a captured request; if it is real, retry it by its id"
		kept.Result = string(answer.IDMismatch)
		err = r.Shelf.Bucket.Put(ctx, kept.Key(), kept.Encode())
	}
	if err != nil {
		o.Err = errors.Join(o.Err, fmt.Errorf("the list is not up to date: %w", err))
	}
	return o
}

// Name finds requests by their ids, and puts them oldest first.
func (r Retrier) Name(ctx context.Context, refs []bucket.Ref) (requests []refused.Request, err error) {
	slices.SortFunc(refs, func(a, b bucket.Ref) int { return strings.Compare(b.ID, a.ID) })
	for _, ref := range slices.Compact(refs) {
		q, err := r.Shelf.Find(ctx, ref.ID)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", ref.ID, err)
		}
		q.Size = int64(len(q.Body))
		requests = append(requests, q.Brief())
	}
	return requests, nil
}
