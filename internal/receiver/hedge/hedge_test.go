package hedge_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/calhook/calhook/internal/receiver/hedge"
)

const (
	ms    = time.Millisecond
	never = time.Hour
)

// A reply is how one attempt ends, and after how long.
type reply struct {
	after time.Duration
	err   error
}

// A trace is what the service saw of one call.
type trace struct {
	starts      []time.Duration
	mostRunning int
	took        time.Duration
	err         error
}

// call gives each attempt the next reply, and the last one to all the rest.
func call(pace *hedge.Pace, limit time.Duration, replies ...reply) trace {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	var mu sync.Mutex
	var seen trace
	var attempts []context.Context
	began := time.Now()
	_, err := hedge.Do(ctx, pace, 0, func(ctx context.Context) (bool, error) {
		mu.Lock()
		r := replies[min(len(seen.starts), len(replies)-1)]
		ctx, end := context.WithTimeout(ctx, r.after)
		defer end()
		attempts = slices.DeleteFunc(append(attempts, ctx), func(c context.Context) bool { return c.Err() != nil })
		seen.starts = append(seen.starts, time.Since(began))
		seen.mostRunning = max(seen.mostRunning, len(attempts))
		mu.Unlock()
		due := time.Now().Add(r.after)
		<-ctx.Done()
		if time.Now().Before(due) {
			return false, ctx.Err()
		}
		return true, r.err
	})
	synctest.Wait()
	seen.took, seen.err = time.Since(began), err
	return seen
}

func refusal(status int, code string) error {
	return &smithyhttp.ResponseError{
		Response: &smithyhttp.Response{Response: &http.Response{StatusCode: status}},
		Err:      &smithy.GenericAPIError{Code: code},
	}
}

var throttled = reply{ms, refusal(400, "ThrottlingException")}

func TestSilenceGetsFewAttempts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got := call(new(hedge.Pace), 8*time.Second, reply{after: never})
		want := []time.Duration{0, 60 * ms, 540 * ms, 2540 * ms, 4540 * ms, 6540 * ms}
		if !slices.Equal(got.starts, want) || got.mostRunning != 3 || got.took != 8*time.Second || got.err == nil {
			t.Errorf("got %+v", got)
		}
	})
}

func TestTheOldestAttemptIsLeftToFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got := call(new(hedge.Pace), 8*time.Second, reply{after: 5 * time.Second})
		if got.took != 5*time.Second || got.err != nil {
			t.Errorf("got %+v", got)
		}
	})
}

func TestThrottlingGetsTwentyAttemptsSpreadOverTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got := call(new(hedge.Pace), time.Minute, throttled)
		if len(got.starts) != 20 || got.took < 5*time.Second || got.took > 12*time.Second || !errors.Is(got.err, throttled.err) {
			t.Errorf("got %+v", got)
		}
		if second := got.starts[1]; second < 15*ms || second > 31*ms {
			t.Errorf("the second attempt began after %s", second)
		}
		if again := call(new(hedge.Pace), time.Minute, throttled); slices.Equal(again.starts, got.starts) {
			t.Error("two calls retried in step")
		}
	})
}

func TestWhichErrorsAreTriedAgain(t *testing.T) {
	for err, want := range map[error]int{
		errors.New("connection reset"):                         2,
		refusal(500, "InternalServerError"):                    2,
		refusal(503, "SlowDown"):                               2,
		refusal(400, "ProvisionedThroughputExceededException"): 2,
		refusal(400, "RequestLimitExceeded"):                   2,
		refusal(403, "RequestThrottled"):                       2,
		refusal(400, "KmsThrottled"):                           2,
		refusal(429, "UnknownError"):                           2,
		refusal(400, "AccessDeniedException"):                  1,
		refusal(400, "ValidationException"):                    1,
		refusal(400, "ResourceNotFoundException"):              1,
	} {
		synctest.Test(t, func(t *testing.T) {
			got := call(new(hedge.Pace), 8*time.Second, reply{ms, err}, reply{after: ms})
			if len(got.starts) != want || (got.err == nil) != (want == 2) {
				t.Errorf("%v: got %+v", err, got)
			}
		})
	}
}

func TestTheWaitFollowsTheService(t *testing.T) {
	for name, c := range map[string]struct {
		answers []time.Duration
		idle    time.Duration
		want    time.Duration
	}{
		"fast":              {[]time.Duration{5 * ms, 5 * ms}, 0, 60 * ms},
		"slow":              {[]time.Duration{120 * ms, 120 * ms}, 0, 150 * ms},
		"one slow answer":   {[]time.Duration{5 * ms, 1500 * ms}, 0, 60 * ms},
		"recovered":         {[]time.Duration{300 * ms, 300 * ms, 300 * ms, 300 * ms, 5 * ms, 5 * ms, 5 * ms, 5 * ms}, 0, 60 * ms},
		"slow, a while ago": {[]time.Duration{300 * ms, 300 * ms}, time.Minute, 60 * ms},
	} {
		synctest.Test(t, func(t *testing.T) {
			pace := new(hedge.Pace)
			for _, after := range c.answers {
				call(pace, 8*time.Second, reply{after: after})
			}
			time.Sleep(c.idle)
			if got := call(pace, 8*time.Second, reply{after: never}, reply{}); got.took != c.want {
				t.Errorf("%s: a stall cost %s, want %s", name, got.took, c.want)
			}
		})
	}
}

func TestAPanicIsAnErrorWithItsPlace(t *testing.T) {
	calls := 0
	_, err := hedge.Do(t.Context(), &hedge.Pace{Least: never}, 0, func(context.Context) (bool, error) {
		calls++
		panic("a bug")
	})
	p, ok := errors.AsType[*hedge.Panic](err)
	if !ok || calls != 1 || err.Error() != "panic: a bug" || !strings.Contains(p.Stack, "hedge_test.go") {
		t.Errorf("got %v after %d calls", err, calls)
	}
}
