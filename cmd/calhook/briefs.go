package main

import (
	"fmt"
	"strings"

	"github.com/calhook/calhook/internal/ops/refused"
)

// printBriefs shows enough of the latest requests to tell a made-up event from a real one.
func printBriefs(requests []refused.Request) {
	const most = 10
	for _, r := range requests[:min(len(requests), most)] {
		note("%s", brief(r))
	}
	if len(requests) > most {
		note("And %d more.", len(requests)-most)
	}
	warnOfTests(requests)
}

func brief(r refused.Request) string {
	return textOf("%s  %s  %s  %s", r.ID, rowTime(r.At()), r.Claimed.Type, r.Claimed.ID) + "\n  " + fit(escape(string(r.Payload)), 2)
}

func warnOfTests(requests []refused.Request) {
	var ids []string
	for _, r := range requests {
		if r.MayBeTest {
			ids = append(ids, r.ID)
		}
	}
	if ids == nil {
		return
	}
	if len(ids) > 3 {
		ids = append(ids[:3], fmt.Sprintf("%d more", len(ids)-3))
	}
	note("Careful: %s may be from \"Send test event\", which has no marker. Admitting one puts a made-up customer in the queue. "+
		"Left alone, it expires.", strings.Join(ids, ", "))
}
