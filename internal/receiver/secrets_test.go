package receiver_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/calhook/calhook/internal/receiver"
	"github.com/calhook/calhook/internal/receiver/answer"
	"github.com/calhook/calhook/internal/testkit"
)

// try delivers a new event signed with key.
func (p *process) try(key string, want answer.Result) {
	p.rig.t.Helper()
	p.expect(p.rig.request(fmt.Sprint("ev", p.log.Len(), time.Now().UnixNano()), key), want)
}

func startUnset(r *rig) *process {
	r.CreateSecret("empty")
	r.config.SecretID = "empty"
	p := r.start()
	p.Warm(time.Now())
	return p
}

func TestSecretUnsetThenSet(t *testing.T) {
	eachVendor(t, func(r *rig) {
		p := startUnset(r)
		p.try("whsec_0123456789abcdaa", answer.SecretUnavailable)
		r.PutSecret("empty", "whsec_0123456789abcdaa")
		time.Sleep(5 * time.Second)
		p.try("whsec_0123456789abcdaa", answer.Accepted)
		p.try("whsec_forged", answer.BadSignature)
	})
}

func TestSecretAsPeopleSaveIt(t *testing.T) {
	eachVendor(t, func(r *rig) {
		for _, value := range []string{"whsec_0123456789abcdaa\n", `{"secret":"whsec_0123456789abcdaa"}`, `"whsec_0123456789abcdaa"`} {
			r.PutSecret(r.vendor.Name, value)
			r.start().try("whsec_0123456789abcdaa", answer.Accepted)
		}
		for value, cause := range map[string]string{" \n": "empty", `{"a":"whsec_0123456789abcdaa","b":"whsec_0123456789abcdaa"}`: "exactly one", "y": "under 16"} {
			r.PutSecret(r.vendor.Name, value)
			p := r.start()
			p.try("whsec_forged", answer.SecretUnavailable)
			if log := p.log.String(); !strings.Contains(log, cause) || strings.Contains(log, "whsec_0123456789abcdaa") {
				r.t.Errorf("the log should say %q and hold no secret: %s", cause, log)
			}
		}
	})
}

func TestSecretRotatedTwice(t *testing.T) {
	eachVendor(t, func(r *rig) {
		p := r.start()
		p.try(r.secret, answer.Accepted)
		r.PutSecret(r.vendor.Name, "whsec_0123456789abcd22")
		time.Sleep(5 * time.Second)
		p.try("whsec_0123456789abcd22", answer.Accepted)
		p.try(r.secret, answer.Accepted)
		time.Sleep(10 * time.Minute)
		r.PutSecret(r.vendor.Name, "whsec_0123456789abcd33")
		time.Sleep(5 * time.Second)
		p.try("whsec_0123456789abcd33", answer.Accepted)
		p.try("whsec_0123456789abcd22", answer.Accepted)
		p.try(r.secret, answer.BadSignature)
	})
}

func TestPreviousSecretExpires(t *testing.T) {
	eachVendor(t, func(r *rig) {
		period := 24 * time.Hour
		if slices.Contains([]string{"calberry", "github", "slack", "acme"}, r.vendor.Name) {
			period = time.Hour
		}
		p := r.start()
		p.try(r.secret, answer.Accepted)
		r.PutSecret(r.vendor.Name, "whsec_0123456789abcd22")
		time.Sleep(period - time.Second)
		p.try(r.secret, answer.Accepted)
		time.Sleep(2 * time.Second)
		p.try(r.secret, answer.BadSignature)
		r.start().try(r.secret, answer.BadSignature)
	})
}

func TestSecretIsReadAgainAfterFiveMinutes(t *testing.T) {
	eachVendor(t, func(r *rig) {
		p := r.start()
		p.try(r.secret, answer.Accepted)
		r.PutSecret(r.vendor.Name, "whsec_0123456789abcd22")
		r.PutSecret(r.vendor.Name, "whsec_0123456789abcd33")
		time.Sleep(299 * time.Second)
		p.try(r.secret, answer.Accepted)
		if calls := p.Calls(); calls["secret"] != 1 || calls["previous"] != 0 {
			r.t.Errorf("calls: %v", calls)
		}
		time.Sleep(time.Second)
		p.try(r.secret, answer.BadSignature)
	})
}

func TestSecretOutageWhileWarm(t *testing.T) {
	for _, fault := range []testkit.Fault{testkit.Error, testkit.Hang} {
		eachVendor(t, func(r *rig) {
			p := r.start()
			p.try(r.secret, answer.Accepted)
			p.Break(testkit.Always("secret", fault))
			time.Sleep(59 * time.Minute)
			p.try(r.secret, answer.Accepted)
			p.try("whsec_meanwhile0", answer.SecretUnavailable)
			time.Sleep(2 * time.Minute)
			p.try(r.secret, answer.SecretUnavailable)
			p.Break(nil)
			time.Sleep(5 * time.Second)
			p.try(r.secret, answer.Accepted)
			p.try("whsec_forged", answer.BadSignature)
		})
	}
}

func TestSecretOutageWhileCold(t *testing.T) {
	eachVendor(t, func(r *rig) {
		for _, lasts := range []bool{false, true} {
			p := r.start()
			p.Break(testkit.Always("secret", testkit.Error))
			p.Warm(time.Now())
			if lasts {
				p.try(r.secret, answer.SecretUnavailable)
				time.Sleep(time.Second)
			}
			p.Break(nil)
			p.try(r.secret, answer.Accepted)
		}
	})
}

func TestFloodOfForgeries(t *testing.T) {
	const seconds = 20
	flood := func(p *process, want answer.Result, mostReads int) {
		p.Calls()
		for end := time.Now().Add(seconds * time.Second); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
			p.try("whsec_forged", want)
		}
		calls := p.Calls()
		if calls["secret"] > mostReads || calls["previous"] > 0 || calls["pin"]+calls["claim"]+calls["send"] > 0 {
			p.rig.t.Errorf("answering %s made these calls: %v", want, calls)
		}
	}
	eachVendor(t, func(r *rig) {
		p := r.start()
		flood(p, answer.BadSignature, seconds/5+1)
		time.Sleep(5 * time.Second)
		p.Break(testkit.Always("secret", testkit.Throttle))
		flood(p, answer.SecretUnavailable, (seconds/5+1)*20)
		flood(startUnset(r), answer.SecretUnavailable, seconds+1)
	})
}

func TestAMistakeIsAKeyAtNeitherStage(t *testing.T) {
	for _, mistake := range []string{"y", "https://abc123.execute-api.us-east-1.amazonaws.com/calberry", "whsec_••••1a2b"} {
		eachVendor(t, func(r *rig) {
			r.PutSecret(r.vendor.Name, mistake)
			if r.vendor.Signing.Base64Key { // nothing can be signed with it
				r.start().try(r.secret, answer.Accepted)
				return
			}
			r.start().try(mistake, answer.SecretUnavailable)
			r.start().try(r.secret, answer.Accepted)
			time.Sleep(30 * time.Minute)
			r.PutSecret(r.vendor.Name, "whsec_0123456789abcd22")
			r.start().try(mistake, answer.BadSignature)
		})
	}
}

func TestTheExampleIsNoKeyOnAWS(t *testing.T) {
	eachVendor(t, func(r *rig) {
		p := r.start()
		sdk := p.SDK()
		sdk.BaseEndpoint = nil // the network still ends at the stand-in, with no socket
		p.Handler = http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			req.Host = "localhost"
			r.standIn.ServeHTTP(w, req)
		})
		p.Receiver = receiver.New(r.vendor, r.config, sdk, receiver.LogTo(&p.log, ""))
		p.try(r.secret, answer.SecretUnavailable)
		if !strings.Contains(p.log.String(), "public example") {
			r.t.Errorf("the log says %s", &p.log)
		}
	})
}
