package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/calhook/calhook/internal/ops/refused"
	"github.com/calhook/calhook/internal/receiver/answer"
	"github.com/calhook/calhook/internal/sweeper"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
)

const (
	// A vendor's retries can be a day apart.
	refusalsFor = 24 * time.Hour
	refusals    = 50

	sweeperSilence = 5 * time.Minute // as the alarm
)

// signatures goes by the requests that were refused since an event was last accepted.
func (p patient) signatures(ctx context.Context) (string, error) {
	if !p.stack.KeepsRefused() {
		return "", skip("the stack keeps no refused requests; the Signatures alarm still watches them")
	}
	current, err := p.secret()
	if err != nil {
		return "", skip("there is no secret to check them with")
	}
	since := time.Now().Add(-refusalsFor)
	for page, err := range p.stack.Ledger.Index(ctx, dedupe.Query{Vendors: []string{p.vendor.Name}, Since: since, NewestFirst: true, PageSize: 1}) {
		if err != nil {
			return "", err
		}
		since = page[0].ReceivedAt.Add(time.Millisecond)
		break
	}

	shelf := refused.Shelf{Bucket: p.stack.Bucket, Vendors: vendors.List{p.vendor}, Keys: map[string]string{p.vendor.Name: current.Key}}
	latest, err := shelf.Latest(ctx, since, refusals)
	if err != nil {
		return "", err
	}
	verified, failing := 0, 0
	for _, r := range latest { // newest first
		aboutTheSecret := r.Result == string(answer.BadSignature) || r.Result == string(answer.SecretUnavailable)
		if r.Verified {
			verified++
		} else if aboutTheSecret && verified == 0 {
			failing++
		}
	}
	switch {
	case failing > 0:
		return verdict(false, "recent signatures do not match the secret: %d refused, and nothing accepted since", failing)
	case verified > 0:
		return fmt.Sprintf("the secret verifies %d of the refused requests; see: calhook refused list %s", verified, p.vendor.Name), nil
	}
	return "none has failed since the last accepted event", nil
}

func (p patient) sweeper(ctx context.Context) (string, error) {
	place, err := sweeper.ReadPlace(ctx, p.stack.Ledger, p.vendor.Name)
	switch {
	case err != nil:
		return "", err
	case p.stack.Bucket.Name == "":
		return "", skip("the stack has no sweeper; deploy this version")
	case place.Ran.IsZero() && (p.stack.Local || time.Since(p.stack.Deployed) < sweeperSilence):
		return "", skip("its first run is due within a minute")
	case place.Ran.IsZero():
		return verdict(false, "it has never run")
	case time.Since(place.Ran) > sweeperSilence:
		return verdict(false, "it last ran at %s", stamp(place.Ran))
	case len(place.Backlog) > 0:
		return verdict(false, "it is behind, and still has records from before %s to read", stamp(time.UnixMilli(place.Backlog[0].Until)))
	}

	var keys []dedupe.Key
	for _, id := range slices.Concat(place.Stuck, place.Lost) {
		keys = append(keys, dedupe.Key{Vendor: p.vendor.Name, ID: id})
	}
	records, err := p.stack.Ledger.Get(ctx, keys, false)
	if err != nil {
		return "", err
	}
	records = slices.DeleteFunc(records, func(r dedupe.Record) bool { return r.State != dedupe.Pending })
	if len(records) > 0 {
		return verdict(false, "it cannot finish %d pending records, such as %q", len(records), records[0].ID)
	}
	return "nothing is pending from before " + stamp(place.Through), nil
}

func stamp(t time.Time) string { return t.Local().Format(time.RFC3339) }
