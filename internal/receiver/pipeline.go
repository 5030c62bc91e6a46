package receiver

import (
	"context"

	"github.com/calhook/calhook/internal/receiver/answer"
	"github.com/calhook/calhook/internal/receiver/gateway"
)

// receive takes one request. The order is the guarantee: nothing unverified is
// stored, a record says "queued" only after a send, and only that or a send
// earns a 200. It writes to the report, and never reads it.
func (r *Receiver) receive(ctx context.Context, request gateway.Request, report *Report) (answer.Answer, error) {
	signature, err := r.verify(ctx, request, report)
	if err != nil {
		return answer.Answer{}, err
	}
	report.Verified = true

	event, body, err := r.vendor.Read(request.Header, request.Body)
	report.Event = event
	if err != nil {
		return answer.Answer{}, err
	}
	if event.Test {
		return answer.ToTest(event), nil
	}

	if r.vendor.Pinned() {
		err = r.pin(ctx, event, signature, request.Body, report)
		if err != nil {
			return answer.Answer{}, err
		}
	}

	record := r.newRecord(event, body)
	claimed, err := r.claim(ctx, record, report)
	if err != nil {
		return answer.Answer{}, err
	}
	if !claimed {
		return answer.ToDuplicate, nil
	}

	err = r.send(ctx, record, body, report)
	if err != nil {
		return answer.Answer{}, err
	}

	// The event is safe now, so this can fail without changing the answer.
	report.Cause = r.confirm(ctx, record, report)
	return answer.ToAccepted, nil
}
