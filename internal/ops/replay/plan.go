package replay

import (
	"time"

	"github.com/calhook/calhook/pkg/dedupe"
)

// A Plan is a replay, or what is left of one: first IDs, then Range.
type Plan struct {
	Vendor   string
	ReplayID string
	IDs      []string
	Range    *Range
}

// A Range is a filter, and how far the replay has got through it.
type Range struct {
	Since, Until time.Time
	Types        []string
	Type         string // in the tokens of the first release
	State        dedupe.State
	AfterTime    time.Time
	AfterID      string
}

func (p Plan) query() dedupe.Query {
	r := p.Range
	return dedupe.Query{
		Vendors: []string{p.Vendor}, Since: r.Since, Until: r.Until, Type: r.Type, Types: r.Types, State: r.State,
		After: dedupe.Record{Key: dedupe.Key{Vendor: p.Vendor, ID: r.AfterID}, ReceivedAt: r.AfterTime},
	}
}
