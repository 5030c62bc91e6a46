package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/aws/smithy-go/encoding/cbor"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/testkit"
)

// A cloud is the stand-in, plus the alarm topic and the two CloudWatch and SNS
// answers that doctor reads, plus an operation to deny.
type cloud struct {
	standIn  http.Handler
	settings sync.Map
}

func newCloud(standIn string) *cloud {
	return &cloud{standIn: httputil.NewSingleHostReverseProxy(testkit.Must(url.Parse(standIn)))}
}

// cloud age SECONDS | subscription ARN | deny OPERATION
func setCloud(ts *testscript.TestScript, _ bool, args []string) {
	ts.Value("cloud").(*cloud).settings.Store(args[0], args[1])
}

func (c *cloud) get(name string) string {
	value, _ := c.settings.LoadOrStore(name, "0")
	return value.(string)
}

func (c *cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case standin.Operation(r) == c.get("deny"):
		w.WriteHeader(http.StatusBadRequest)
		testkit.Must(io.WriteString(w, `{"__type":"AccessDeniedException","message":"denied \u001b[31m"}`))
	case strings.HasSuffix(r.URL.Path, "/GetMetricStatistics"):
		point := func(at uint64, age float64) cbor.Map {
			return cbor.Map{"Timestamp": &cbor.Tag{ID: 1, Value: cbor.Uint(at)}, "Maximum": cbor.Float64(age)}
		}
		w.Header().Set("Smithy-Protocol", "rpc-v2-cbor")
		latest := point(200, testkit.Must(strconv.ParseFloat(c.get("age"), 64)))
		testkit.Must(w.Write(cbor.Encode(cbor.Map{"Datapoints": cbor.List{latest, point(100, 9999)}})))
	case strings.Contains(r.Header.Get("Authorization"), "/sns/"):
		testkit.Must(fmt.Fprintf(w, "<ListSubscriptionsByTopicResponse><ListSubscriptionsByTopicResult><Subscriptions><member><SubscriptionArn>%s"+
			"</SubscriptionArn></member></Subscriptions></ListSubscriptionsByTopicResult></ListSubscriptionsByTopicResponse>", c.get("subscription")))
	case strings.Contains(r.Header.Get("Authorization"), "/cloudformation/"):
		answer := httptest.NewRecorder()
		c.standIn.ServeHTTP(answer, r)
		topic := "<member><OutputKey>AlarmTopicArn</OutputKey><OutputValue>arn:aws:sns:us-east-1:000000000000:topic</OutputValue></member>"
		w.WriteHeader(answer.Code)
		testkit.Must(io.WriteString(w, strings.Replace(answer.Body.String(), "<Outputs>", "<Outputs>"+topic, 1)))
	default:
		c.standIn.ServeHTTP(w, r)
	}
}
