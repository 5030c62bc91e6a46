// Package erase removes events' bodies, and leaves their records to be duplicates.
package erase

import (
	"context"
	"iter"
	"slices"

	"github.com/calhook/calhook/internal/ahead"
	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/internal/ops/refused"
	"github.com/calhook/calhook/internal/ops/search"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
)

// An Eraser works on some vendors' events.
type Eraser struct {
	Ledger  dedupe.Ledger
	Bucket  bucket.Bucket
	Vendors vendors.List
	// Progress hears how many more records or requests were read.
	Progress func(int)
}

// A Target is an event or, if it has a Refused, a kept request that claims to be one.
type Target struct {
	dedupe.Record
	Refused bucket.Ref
}

// A Plan is what an erasure would remove.
type Plan struct {
	Targets []Target
	// NoBody counts the records that could not be searched.
	NoBody int
}

// Pending counts the events that may never have reached the queue.
func (p Plan) Pending() (n int) {
	for _, t := range p.Targets {
		if t.State == dedupe.Pending {
			n++
		}
	}
	return n
}

// ByID finds the events with these ids, and the kept requests that claim one.
func (e Eraser) ByID(ctx context.Context, ids []string) (p Plan, err error) {
	records, err := e.Ledger.Get(ctx, e.Vendors.Keys(ids...), false)
	if err != nil {
		return p, err
	}
	for _, r := range records {
		p.Targets = append(p.Targets, Target{Record: r})
	}
	err = e.addRefused(ctx, &p, refused.Filter{}, func(r refused.Request) bool {
		return slices.Contains(ids, r.Claimed.ID) || slices.Contains(ids, r.ID)
	})
	return p, err
}

// ByText finds the events and kept requests, among those of q, that have the text.
func (e Eraser) ByText(ctx context.Context, q dedupe.Query, text search.Text) (p Plan, err error) {
	if text.IsZero() {
		return p, search.ErrEmpty
	}
	q.Vendors = e.Vendors.Names()
	q.Bodies = true
	for page, err := range (search.Search{Bucket: e.Bucket, Text: text}).Run(ctx, e.Ledger.List(ctx, q)) {
		if err != nil {
			return p, err
		}
		e.Progress(page.Read)
		p.NoBody += page.NoBody
		for _, hit := range page.Hits {
			p.Targets = append(p.Targets, Target{Record: hit.Record})
		}
	}
	filter := refused.Filter{Since: q.Since, Until: q.Until, Types: q.Types}
	err = e.addRefused(ctx, &p, filter, func(r refused.Request) bool { return text.In(r.Payload) })
	return p, err
}

func (e Eraser) addRefused(ctx context.Context, p *Plan, filter refused.Filter, wanted func(refused.Request) bool) error {
	if e.Bucket.Name == "" {
		return nil
	}
	for r, err := range (refused.Shelf{Bucket: e.Bucket, Vendors: e.Vendors}).List(ctx, filter) {
		if err != nil {
			return err
		}
		e.Progress(1)
		if wanted(r) {
			claimed := dedupe.Record{Key: dedupe.Key{Vendor: r.Vendor, ID: r.Claimed.ID}, Type: r.Claimed.Type, ReceivedAt: r.At()}
			p.Targets = append(p.Targets, Target{claimed, r.Ref})
		}
	}
	return nil
}

// Run gives each target once it is erased, and ends at the first error. Running
// the same erasure again finishes it.
func (e Eraser) Run(ctx context.Context, p Plan) iter.Seq2[Target, error] {
	return ahead.Map(ctx, ahead.Each(p.Targets), ahead.Limit[Target]{Items: 32}, func(ctx context.Context, t Target) (Target, error) {
		if t.Refused.ID != "" {
			return t, e.Bucket.Delete(ctx, t.Refused.Key())
		}
		// The copy that a search reads goes last, so that a second run still finds the rest.
		err := e.Bucket.DeleteCopies(ctx, t.Record)
		if err != nil {
			return t, err
		}
		return t, e.Ledger.Erase(ctx, t.Key)
	})
}
