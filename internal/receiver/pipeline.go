package receiver

import (
	"context"
	"time"

	"github.com/calhook/calhook/internal/receiver/answer"
	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/receiver/hedge"
)

// An arrival is a request, and what to judge it by.
type arrival struct {
	gateway.Request
	at   time.Time
	keys keyring
	// vouched means that an operator has said that the id is right.
	vouched bool
}

type keyring interface {
	Match(ctx context.Context, signed func(key string) bool) (bool, error)
}

// receive takes one request. The order is the guarantee: nothing unverified
// reaches the ledger, a record says "queued" only after a send, and only that or
// a send earns a 200. It writes to the report, and never reads it.
func (r *Receiver) receive(ctx context.Context, a arrival, report *Report) (none answer.Answer, err error) {
	defer hedge.Recover(&err)

	signature, err := r.verify(ctx, a, report)
	if err != nil {
		return none, err
	}
	report.Verified = true

	event, body, err := r.vendor.Read(a.Header, a.Body)
	report.Event = event
	if err != nil {
		return none, err
	}
	if event.Test {
		return answer.ToTest(event), nil
	}

	if r.vendor.Pinned() && !a.vouched {
		err = r.pin(ctx, event, signature, a.Body, report)
		if err != nil {
			return none, err
		}
	}

	record, err := r.newRecord(ctx, event, body, report)
	if err != nil {
		return none, err
	}
	claimed, err := r.claim(ctx, record, report)
	if err != nil {
		return none, err
	}
	if !claimed {
		return answer.ToDuplicate, nil
	}
	report.Claimed = true

	err = r.send(ctx, record, body, report)
	if err != nil {
		return none, err
	}

	// The event is safe now, so this can fail without changing the answer.
	report.Cause = r.confirm(ctx, record, report)
	return answer.ToAccepted, nil
}
