// Package search reads events' bodies, wherever they are stored, and looks in them.
package search

import (
	"context"
	"iter"

	"github.com/calhook/calhook/internal/ahead"
	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/pkg/dedupe"
)

// A Search picks the events that have a text in their body.
type Search struct {
	Bucket bucket.Bucket
	Text   Text
	// KeepBodies puts each hit's body in it.
	KeepBodies bool
}

// A Hit is an event that was picked.
type Hit struct {
	dedupe.Record
	Payload []byte
}

// A Page is what came of reading some records.
type Page struct {
	Hits []Hit
	Read int
	// NoBody counts the records that had none. They are hits only if there is no text.
	NoBody int
}

// partBytes is the most of bodies that one worker takes, unless one is larger.
const partBytes = 512 << 10

var inHand = ahead.Limit[[]dedupe.Record]{Items: 16, Bytes: 8 << 20, Size: sizeOf}

func sizeOf(records []dedupe.Record) (size int) {
	for _, r := range records {
		size += r.BodySize()
	}
	return size
}

// Run goes through the records in order. To search or keep bodies, they must
// have been read with them.
func (s Search) Run(ctx context.Context, pages iter.Seq2[[]dedupe.Record, error]) iter.Seq2[Page, error] {
	parts := func(yield func([]dedupe.Record, error) bool) {
		for records, err := range pages {
			start, size := 0, 0
			for i, r := range records {
				size += r.BodySize()
				if size >= partBytes {
					if !yield(records[start:i+1], nil) {
						return
					}
					start, size = i+1, 0
				}
			}
			if (err != nil || start < len(records)) && !yield(records[start:], err) {
				return
			}
		}
	}
	return ahead.Map(ctx, parts, inHand, s.read)
}

// NeedsBodies is what a query's Bodies must be.
func (s Search) NeedsBodies() bool { return s.KeepBodies || !s.Text.IsZero() }

func (s Search) read(ctx context.Context, records []dedupe.Record) (Page, error) {
	page := Page{Read: len(records)}
	for _, r := range records {
		var body []byte
		var err error
		if s.NeedsBodies() {
			body, err = s.Bucket.Body(ctx, r)
		}
		if bucket.IsLost(err) {
			page.NoBody++
		} else if err != nil {
			return page, err
		}
		if !s.Text.In(body) {
			continue
		}
		hit := Hit{Record: r}
		hit.Body = nil
		if s.KeepBodies {
			hit.Payload = body
		}
		page.Hits = append(page.Hits, hit)
	}
	return page, nil
}
