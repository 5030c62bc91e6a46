package receiver_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/calhook/calhook/internal/testkit"
)

// A night is a history in which each event is delivered once, and never again.
type night struct {
	Vendor     int
	Deliveries []lone
	Sweeps     []map[string][]testkit.Fault // the faults of the first runs
}

type lone struct {
	After time.Duration
	// Key is who signed it: the stored secret, the one that the vendor has
	// already switched to, or a forger.
	Key     string
	Size    int
	Faults  map[string][]testkit.Fault
	Lasting bool // each call's last fault does not pass
}

func drawFaults(t *rapid.T, calls ...string) map[string][]testkit.Fault {
	faults := map[string][]testkit.Fault{}
	for _, call := range calls {
		if rapid.IntRange(0, 2).Draw(t, "broken") == 2 {
			faults[call] = rapid.SliceOfN(rapid.SampledFrom(testkit.Faults), 1, 3).Draw(t, call)
		}
	}
	return faults
}

var nights = rapid.Custom(func(t *rapid.T) night {
	deliveries := rapid.Custom(func(t *rapid.T) lone {
		return lone{
			After:   time.Duration(rapid.IntRange(0, 180).Draw(t, "after")) * time.Second,
			Key:     rapid.SampledFrom([]string{nextKey, nextKey, nextKey, "whsec_forged"}).Draw(t, "key"),
			Size:    rapid.SampledFrom([]int{0, 0, 0, 0, 0, 0, 0, large}).Draw(t, "size"),
			Faults:  drawFaults(t, "secret", "pin", "upload", "claim", "send", "confirm", "keep"),
			Lasting: rapid.Bool().Draw(t, "lasting"),
		}
	})
	sweeps := rapid.Custom(func(t *rapid.T) map[string][]testkit.Fault {
		return drawFaults(t, "GetItem", "Query", "BatchGetItem", "GetObject", "SendMessageBatch", "confirm", "save")
	})
	return night{
		Vendor:     rapid.IntRange(0, len(testkit.Vendors)-1).Draw(t, "vendor"),
		Deliveries: rapid.SliceOfN(deliveries, 1, 5).Draw(t, "deliveries"),
		Sweeps:     rapid.SliceOfN(sweeps, 0, 8).Draw(t, "sweeps"),
	}
})

func scripted(faults map[string][]testkit.Fault, lasting bool) func(string) testkit.Fault {
	tries := map[string]int{}
	return func(call string) testkit.Fault {
		script, try := faults[call], tries[call]
		tries[call]++
		if try < len(script) || (lasting && script != nil) {
			return script[min(try, len(script)-1)]
		}
		return testkit.None
	}
}

// live plays a night, and returns how it broke the promise.
func live(t *testing.T, n night, sweeperOn bool) (violations []string) {
	run(t, testkit.Vendors[n.Vendor], func(r *rig) {
		var written sync.Map
		var running sync.WaitGroup
		// The secret is stored a minute after the vendor began to use it.
		time.AfterFunc(time.Minute, func() { r.PutSecret(r.vendor.Name, nextKey) })
		for i, d := range n.Deliveries {
			running.Go(func() {
				time.Sleep(d.After)
				p, signer := r.start(), *r
				p.Break(scripted(d.Faults, d.Lasting))
				p.Applied = func(call string) {
					if call == "claim" || call == "keep" {
						written.Store(i, true)
					}
				}
				signer.secret = d.Key
				p.post(signer.sized(fmt.Sprint(i), d.Size))
			})
		}
		troubled := 0
		for minute := range 22 {
			time.Sleep(time.Until(time.Now().Truncate(time.Minute).Add(time.Minute)))
			network := &testkit.Network{}
			if minute < len(n.Sweeps) && len(n.Sweeps[minute]) > 0 {
				network.Break(scripted(n.Sweeps[minute], true))
				troubled++
			}
			if sweeperOn {
				_ = r.sweep(network)
			}
		}
		running.Wait()
		r.retryAll(nextKey)

		copies := map[string]int{}
		for _, m := range r.Drain(r.vendor.Name) {
			copies[m.EventID]++
		}
		for i, d := range n.Deliveries {
			_, wasWritten := written.Load(i)
			switch got := copies[fmt.Sprint(i)]; {
			case d.Key != nextKey && got > 0:
				violations = append(violations, fmt.Sprint("forged: ", i))
			case d.Key == nextKey && wasWritten && got == 0:
				violations = append(violations, fmt.Sprint("lost: ", i))
			case got > 1 && troubled < 3:
				violations = append(violations, fmt.Sprintf("repeated: %d, with only %d minutes of trouble", i, troubled))
			}
		}
	})
	return violations
}

func TestNothingIsLostWhenTheVendorNeverRetries(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		if violations := live(t, nights.Draw(rt, "night"), true); violations != nil {
			rt.Fatal(violations)
		}
	})
}

func TestThatPropertyFailsWithNoSweeper(t *testing.T) {
	const tried = 40
	caught := 0
	for seed := range tried {
		if strings.Contains(fmt.Sprint(live(t, nights.Example(seed), false)), "lost") {
			caught++
		}
	}
	t.Logf("with no sweeper, an event was lost in %d of %d nights", caught, tried)
	if caught == 0 {
		t.Fail()
	}
}
