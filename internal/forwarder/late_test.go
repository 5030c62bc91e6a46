package forwarder_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/calhook/calhook/pkg/message"
)

func TestAnEventThatWillBeLateIsCounted(t *testing.T) {
	const metric = `"Undelivered":1,"FunctionName":"Forwarder","_aws":{"Timestamp":946`
	const directive = `"CloudWatchMetrics":[{"Namespace":"calhook","Dimensions":[["FunctionName"]],"Metrics":[{"Name":"Undelivered"}]}]}}`
	for name, c := range map[string]struct {
		app  http.HandlerFunc
		want string // a letter for each attempt
	}{
		"delivered":        {answer(200), "-"},
		"failing":          {answer(503), "---UU"},
		"hanging":          {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, "---UU"},
		"asking for hours": {answer(429, "Retry-After", "7200"), "U"},
	} {
		run(t, func(r *rig) {
			r.app = c.app
			r.enqueue(message.Message{EventID: "ev"})
			r.pollFor(20*time.Minute, 2*time.Second)
			got := ""
			for line := range strings.Lines(r.log.String()) {
				if strings.Contains(line, metric) && strings.Contains(line, directive) {
					got += "U"
				} else {
					got += "-"
				}
			}
			if got != c.want {
				r.t.Errorf("%s: got %s in %s", name, got, &r.log)
			}
		})
	}
}
