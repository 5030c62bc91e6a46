package secrets_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/internal/testkit"
)

func key(name string) string { return "whsec_0123456789_" + name }

// A step is "set KEY", "revoke KEY", "console KEY" or "wait DURATION". The key
// "junk" is unusable. Each history starts with "old", stored a day ago.
var histories = []struct{ steps, result, valid string }{
	{"set old", "unchanged", "old"},
	{"set new", "rotated", "old new"},
	{"set new, set new", "unchanged", "old new"},
	{"set wrong, wait 1m, set new", "corrected", "old new"},
	{"set wrong, set new", "corrected", "old new"},
	{"console wrong, set new", "corrected", "old new"},
	{"set wrong, set other, wait 9m, set new", "corrected", "old new"},
	{"set wrong, set old", "corrected", "old"},
	{"set other, wait 11m, set new", "rotated", "other new"},
	{"console wrong, wait 1m, console new", "", "new"},
	{"console junk", "", "old"},
	{"console junk, wait 61m", "", ""},
	{"console junk, wait 30m, set new", "corrected", "old new"},
	{"console junk, wait 61m, set new", "corrected", "new"},
	{"revoke new", "rotated revoked", "new"},
	{"revoke old", "unchanged", "old"},
	{"set new, revoke new", "unchanged revoked", "new"},
	{"console new, wait 2s, revoke new", "unchanged", "new"},
	{"console other, revoke new", "corrected revoked", "new"},
	{"revoke wrong, set new", "corrected", "new"},
}

func TestSetWhileReadsLag(t *testing.T) {
	for _, lag := range []map[string]time.Duration{
		nil,
		{secrets.Current: time.Second, secrets.Previous: time.Second},
		{secrets.Current: time.Second, secrets.Previous: 4 * time.Second},
		{secrets.Current: 4 * time.Second},
	} {
		for _, h := range histories {
			t.Run(fmt.Sprint(lag, h.steps), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					result, valid := play(t, lag, h.steps)
					// How a lagging read words it may differ. What verifies may not.
					if valid != h.valid || (lag == nil && !strings.HasPrefix(result, h.result)) {
						t.Errorf("got %q with %q valid, want %q with %q", result, valid, h.result, h.valid)
					}
				})
			})
		}
	}
}

func play(t *testing.T, lag map[string]time.Duration, steps string) (result, valid string) {
	account := testkit.Open((&testkit.Network{Handler: testkit.LagSecrets(standin.New(testkit.Vendors...), lag)}).SDK())
	store := secrets.Store{Client: account.Secrets, ID: "calberry", Rule: secrets.Rule{PreviousFor: time.Hour}}
	account.PutSecret(store.ID, key("old"))
	time.Sleep(24 * time.Hour)

	// A running function reads at the worst moments, too.
	cache := secrets.NewCache(store)
	accepts := func(name string) bool {
		ok, _ := cache.Match(t.Context(), func(held string) bool { return held == key(name) || held == "junk" })
		return ok
	}
	for step := range strings.SplitSeq(steps, ", ") {
		switch verb, name, _ := strings.Cut(step, " "); {
		case verb == "wait":
			time.Sleep(testkit.Must(time.ParseDuration(name)))
		case name == "junk":
			account.PutSecret(store.ID, name)
		case verb == "console":
			account.PutSecret(store.ID, key(name))
		default:
			change := testkit.Must(store.Set(t.Context(), key(name), verb == "revoke"))
			result = string(change.Result)
			if change.Revoked {
				result += " revoked"
			}
		}
		accepts("forged")
	}

	time.Sleep(5 * time.Minute)
	var names []string
	for _, name := range []string{"old", "wrong", "other", "new"} {
		if accepts(name) {
			names = append(names, name)
		}
	}
	return result, strings.Join(names, " ")
}

func TestAFunctionSoonSeesALaggingPreviousStage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lag := map[string]time.Duration{secrets.Previous: time.Second}
		account := testkit.Open((&testkit.Network{Handler: testkit.LagSecrets(standin.New(testkit.Vendors...), lag)}).SDK())
		cache := secrets.NewCache(secrets.Store{Client: account.Secrets, ID: "calberry", Rule: secrets.Rule{PreviousFor: time.Hour}})
		account.PutSecret("calberry", key("new"))
		for _, want := range []bool{false, true} {
			if got := testkit.Must(cache.Match(t.Context(), func(held string) bool { return held == secrets.Example })); got != want {
				t.Errorf("the old key matches: %t, want %t", got, want)
			}
			time.Sleep(5 * time.Second)
		}
	})
}

func TestAStaleRevocationFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lag := map[string]time.Duration{secrets.Current: time.Hour, secrets.Previous: time.Hour}
		account := testkit.Open((&testkit.Network{Handler: testkit.LagSecrets(standin.New(testkit.Vendors...), lag)}).SDK())
		account.PutSecret("calberry", key("leaked"))
		_, err := secrets.Store{Client: account.Secrets, ID: "calberry"}.Set(t.Context(), key("new"), true)
		if err == nil || !strings.Contains(err.Error(), "not revoked") {
			t.Errorf("got %v", err)
		}
	})
}
