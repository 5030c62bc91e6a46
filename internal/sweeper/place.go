package sweeper

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/go-json-experiment/json"

	"github.com/calhook/calhook/internal/attr"
	"github.com/calhook/calhook/pkg/dedupe"
)

// A Place is how far the sweeper has got with one vendor. Each saved place
// accounts for every record before Through, so runs may overlap, and one that
// saves nothing only repeats some reads.
type Place struct {
	Ran     time.Time `json:"ran"`
	Through time.Time `json:"through"`
	// Backlog is what is still to sweep before Through, newest first.
	Backlog []Span `json:"backlog,omitempty"`
	// Swept is what waits for a second look.
	Swept []Span `json:"swept,omitempty"`
	// Stuck has the ids that failed and will be tried again.
	Stuck []string `json:"stuck,omitempty"`
	// Lost has the latest ids that were pending with no body to send.
	Lost []string `json:"lost,omitempty"`
}

// A Span is a range of the index, in Unix milliseconds.
type Span struct {
	Since int64 `json:"s"`
	Until int64 `json:"u"`
	// Digest sums up the entries that were there when it was swept.
	Digest uint32 `json:"d,omitzero"`
}

func (s Span) query(vendor string) dedupe.Query {
	return dedupe.Query{Vendors: []string{vendor}, Since: time.UnixMilli(s.Since), Until: time.UnixMilli(s.Until)}
}

// extend adds the time up to until to the backlog. The last few minutes are a
// span of their own, so that they never wait behind an old backlog.
func (p *Place) extend(until time.Time) {
	if !until.After(p.Through) {
		return
	}
	added := Span{Since: max(p.Through.UnixMilli(), 0), Until: until.UnixMilli()}
	p.Through = until
	for len(p.Backlog) > 0 && p.Backlog[0].Until == added.Since {
		added.Since = p.Backlog[0].Since
		p.Backlog = p.Backlog[1:]
	}
	recent := until.Add(-recentFor).UnixMilli()
	if added.Since < recent {
		p.Backlog = slices.Insert(p.Backlog, 0, Span{Since: added.Since, Until: recent})
		added.Since = recent
	}
	p.Backlog = slices.Insert(p.Backlog, 0, added)
}

func placeKey(vendor string) attr.Item {
	return attr.Item{"pk": attr.Text("sweep#" + vendor)}
}

// ReadPlace gives the zero Place if the sweeper has never run.
func ReadPlace(ctx context.Context, ledger dedupe.Ledger, vendor string) (p Place, err error) {
	out, err := ledger.Client.GetItem(ctx, &dynamodb.GetItemInput{TableName: &ledger.Table, Key: placeKey(vendor), ConsistentRead: aws.Bool(true)})
	if err != nil {
		return p, err
	}
	if out.Item == nil {
		return p, nil
	}
	err = json.Unmarshal([]byte(attr.TextOf(out.Item["place"])), &p)
	if err != nil {
		return p, fmt.Errorf("the item sweep#%s is damaged; delete it, and the sweeper starts again: %w", vendor, err)
	}
	return p, nil
}

func (p *Place) save(ctx context.Context, ledger dedupe.Ledger, vendor string) error {
	encoded, err := json.Marshal(p)
	if err != nil {
		return err
	}
	item := placeKey(vendor)
	item["v"] = attr.Number(1)
	item["place"] = attr.Text(string(encoded))
	_, err = ledger.Client.PutItem(ctx, &dynamodb.PutItemInput{TableName: &ledger.Table, Item: item})
	return err
}
