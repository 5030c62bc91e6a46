package dedupe

import (
	"cmp"
	"context"
	"iter"
	"time"
)

// MaxTypes is the most types that one [Query] can select.
const MaxTypes = 100

// A Query selects events by time. Apart from Vendors, a zero field selects everything.
type Query struct {
	Vendors []string
	Since   time.Time // inclusive
	Until   time.Time // exclusive
	// An event is selected if it has Type or one of Types. DynamoDB takes up to
	// [MaxTypes] in all.
	Type  string
	Types []string
	State State
	// After resumes a listing past this record. Its key and time are enough.
	After Record

	NewestFirst bool
	Bodies      bool
	PageSize    int // the most in a page; BatchSize if zero
}

// List gives the selected records in pages, in order of time and then id. It
// reads ahead only as the caller goes on, so the latest page costs the same in a
// ledger of any size. DynamoDB's index can lag a write by a moment.
func (l Ledger) List(ctx context.Context, q Query) iter.Seq2[[]Record, error] {
	return (&pager{ledger: l, query: q}).pages(ctx, l.Index(ctx, q))
}

// Index is List from the index alone, which costs far less. Its records have only
// their key, type and time, and it ignores State and Bodies.
func (l Ledger) Index(ctx context.Context, q Query) iter.Seq2[[]Record, error] {
	return func(yield func([]Record, error) bool) {
		cursors, size := l.cursors(q), cmp.Or(q.PageSize, BatchSize)
		var entries []Record
		for {
			group, err := nextMillisecond(ctx, q, cursors)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, r := range group {
				if q.After.ID == "" || q.compare(r, q.After) > 0 {
					entries = append(entries, r)
				}
			}
			ended := len(group) == 0
			for len(entries) >= size || (ended && len(entries) > 0) {
				n := min(size, len(entries))
				if !yield(entries[:n:n], nil) {
					return
				}
				entries = entries[n:]
			}
			if ended {
				return
			}
		}
	}
}

func (q Query) compare(a, b Record) int {
	if q.NewestFirst {
		a, b = b, a
	}
	return cmp.Or(a.ReceivedAt.Compare(b.ReceivedAt), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Vendor, b.Vendor))
}
