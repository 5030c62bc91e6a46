package dedupe

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/calhook/calhook/internal/ahead"
)

const (
	// The index does not say how large the records are, and a batch's answer can
	// be 16 MB. So one over maxAnswer is dropped, and asked for in smaller parts.
	maxAnswer = 1 << 20
	// alwaysFits is how many of the largest records make an answer under that.
	alwaysFits = 2
	// aimFor leaves room for base64, and for records larger than the last.
	aimFor = maxAnswer / 3
)

var inFlight = ahead.Limit[[]Record]{Items: 12}

// GetPages is Get with bodies, for more records than should be in memory at once.
func (l Ledger) GetPages(ctx context.Context, keys []Key) iter.Seq2[[]Record, error] {
	entries := make([]Record, len(keys))
	for i, k := range keys {
		entries[i].Key = k
	}
	return (&pager{ledger: l, query: Query{Bodies: true}}).pages(ctx, ahead.Each([][]Record{entries}))
}

// A pager completes the index's entries from the table, many pages at once and
// in bounded memory.
type pager struct {
	ledger Ledger
	query  Query
	size   atomic.Int64 // the records to ask for at once, going by the latest
}

// A page has its entries in place of its records, if they were too large to read at once.
type page struct {
	records  []Record
	tooLarge bool
}

func (p *pager) pages(ctx context.Context, entries iter.Seq2[[]Record, error]) iter.Seq2[[]Record, error] {
	p.size.Store(BatchSize)
	return func(yield func([]Record, error) bool) {
		for read, err := range ahead.Map(ctx, p.cut(entries), inFlight, p.tryComplete) {
			parts := func(yield func([]Record, error) bool) { yield(read.records, err) }
			if read.tooLarge {
				parts = ahead.Map(ctx, ahead.Each(slices.Collect(slices.Chunk(read.records, alwaysFits))), inFlight, p.complete)
			}
			for records, err := range parts {
				if (err != nil || len(records) > 0) && (!yield(records, err) || err != nil) {
					return
				}
			}
		}
	}
}

func (p *pager) cut(index iter.Seq2[[]Record, error]) iter.Seq2[[]Record, error] {
	return func(yield func([]Record, error) bool) {
		for entries, err := range index {
			if err != nil {
				yield(nil, err)
				return
			}
			for len(entries) > 0 {
				n := min(int(p.size.Load()), len(entries))
				if !yield(entries[:n], nil) {
					return
				}
				entries = entries[n:]
			}
		}
	}
}

func (p *pager) tryComplete(ctx context.Context, entries []Record) (page, error) {
	var options []func(*dynamodb.Options)
	if len(entries) > alwaysFits {
		options = append(options, func(o *dynamodb.Options) { o.HTTPClient = limitedClient{o.HTTPClient} })
	}
	records, err := p.completeWith(ctx, entries, options)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		p.size.Store(alwaysFits)
		return page{entries, true}, nil
	}
	return page{records: records}, err
}

func (p *pager) complete(ctx context.Context, entries []Record) ([]Record, error) {
	return p.completeWith(ctx, entries, nil)
}

// completeWith adds what the index leaves out, and filters by state.
func (p *pager) completeWith(ctx context.Context, entries []Record, options []func(*dynamodb.Options)) ([]Record, error) {
	keys := make([]Key, len(entries))
	times := make(map[Key]time.Time, len(entries))
	for i, e := range slices.Backward(entries) { // so that of a repeat, the first counts
		keys[i] = e.Key
		times[e.Key] = e.ReceivedAt
	}
	records, err := p.ledger.get(ctx, keys, p.query.Bodies, options)
	if err != nil {
		return nil, err
	}

	stored := 1
	for i, r := range records {
		stored += len(r.Body)
		// A retry moves a pending record's time, but After needs its place in this walk.
		records[i].ReceivedAt = cmp.Or(times[r.Key], r.ReceivedAt)
	}
	// It grows by steps, since a few small records say little about the next hundred.
	fit := min(aimFor*len(entries)/stored, 4*int(p.size.Load()), BatchSize)
	p.size.Store(int64(max(fit, alwaysFits)))
	return slices.DeleteFunc(records, func(r Record) bool { return p.query.State != "" && r.State != p.query.State }), nil
}

type limitedClient struct{ aws.HTTPClient }

func (c limitedClient) Do(r *http.Request) (*http.Response, error) {
	response, err := c.HTTPClient.Do(r)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswer)
	}
	return response, err
}
