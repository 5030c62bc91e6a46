package replay

import (
	"encoding/base64"
	"errors"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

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
	Type         string
	State        dedupe.State
	AfterTime    time.Time
	AfterID      string
}

func (p Plan) query() dedupe.Query {
	r := p.Range
	return dedupe.Query{
		Vendors: []string{p.Vendor}, Since: r.Since, Until: r.Until, Type: r.Type, State: r.State,
		After: dedupe.Record{Key: dedupe.Key{Vendor: p.Vendor, ID: r.AfterID}, ReceivedAt: r.AfterTime},
	}
}

// Token is the plan as one shell word. Resuming then needs no file, and the
// vendor's ids are never part of a command.
func (p Plan) Token() (string, error) {
	encoded, err := json.Marshal(p, json.OmitZeroStructFields(true))
	return base64.RawURLEncoding.EncodeToString(encoded), err
}

// ParseToken reverses Token.
func ParseToken(token string) (p Plan, err error) {
	encoded, err := base64.RawURLEncoding.DecodeString(strings.TrimSpace(token))
	if err != nil || json.Unmarshal(encoded, &p) != nil || p.ReplayID == "" {
		return Plan{}, errors.New("the resume token is damaged or incomplete")
	}
	return p, nil
}
