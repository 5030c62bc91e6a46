package receiver

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/internal/receiver/answer"
	"github.com/calhook/calhook/internal/receiver/gateway"
)

// keepTimeout is the most that keeping a request may delay its answer.
const keepTimeout = 2 * time.Second

// worthKeeping reports whether a refused request could be a real event that
// nothing else has a copy of.
func worthKeeping(result answer.Result, report *Report) bool {
	switch result {
	case answer.BadSignature, answer.SecretUnavailable:
		return !report.Probe
	case answer.InvalidEvent, answer.IDMismatch:
		return report.Verified
	case answer.StorageUnavailable:
		return !report.Claimed // otherwise the sweeper has it
	}
	return false
}

var errOverBudget = errors.New("over the budget")

// keep stores a refused request for "calhook refused retry", and returns its id.
func (r *Receiver) keep(ctx context.Context, request gateway.Request, result answer.Result, report *Report) (string, error) {
	refused := bucket.Refused{
		Ref:    bucket.NewRef(r.vendor.Name, report.Started),
		Result: string(result),
		Header: r.vendor.OwnHeaders(request.Header),
		Body:   request.Body,
	}
	object := refused.Encode()
	// Only the vendor can get as far as storage.
	if result != answer.StorageUnavailable && !r.keepBudget.spend(len(object)) {
		return "", errOverBudget
	}
	ctx, cancel := context.WithTimeout(ctx, keepTimeout)
	defer cancel()
	err := r.put(ctx, "keep", refused.Key(), object, report)
	if err != nil {
		return "", err
	}
	return refused.ID, nil
}

// A budget bounds what strangers can make one process store.
type budget struct {
	mu              sync.Mutex
	requests, bytes *rate.Limiter
}

func newBudget() *budget {
	return &budget{requests: rate.NewLimiter(1, 100), bytes: rate.NewLimiter(16<<10, 8<<20)}
}

func (b *budget) spend(size int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	// The wall clock, because the monotonic one may stand still in a freeze.
	now := time.Now().Round(0)
	return b.requests.TokensAt(now) >= 1 && b.bytes.AllowN(now, size) && b.requests.AllowN(now, 1)
}
