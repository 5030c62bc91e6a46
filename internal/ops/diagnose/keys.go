package diagnose

import (
	"time"

	"github.com/calhook/calhook/internal/secrets"
)

// KeysAt gives a stack's keys, and says which the function would have used at that time.
func KeysAt(rule secrets.Rule, p secrets.Pair, at time.Time) (keys []Key) {
	add := func(v secrets.Version, ended bool, end time.Time) {
		key := Key{Secret: v.Key}
		switch {
		case v.Key == "":
			return
		case at.Unix() < v.Created.Unix():
			key.Invalid = &Finding{"secret_not_yet_stored", "the signature matches a secret that was stored only later, at " + stamp(v.Created)}
		case ended:
			key.Invalid = &Finding{"secret_expired", "the signature matches the previous secret, which stopped verifying at " + stamp(end)}
		}
		keys = append(keys, key)
	}
	add(p.Current, false, time.Time{})

	end := rule.PreviousUntil(p)
	if end.IsZero() { // a correction ended it at once
		end = p.Current.Created
	}
	add(p.Previous, !at.Before(end), end)
	return keys
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
