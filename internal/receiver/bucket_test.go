package receiver_test

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/calhook/calhook/internal/receiver/answer"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
)

// The vendor never retries, so whatever is not acknowledged must be recovered.
func TestEveryCallOfALargeEventBrokenEveryWay(t *testing.T) {
	for _, call := range []string{"upload", "claim", "copy", "send"} {
		for _, fault := range testkit.Faults {
			for _, lasting := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s/%s/lasting=%t", call, fault, lasting), func(t *testing.T) {
					run(t, vendors.GitHub, func(r *rig) { breakLargeCall(r, call, fault, lasting) })
				})
			}
		}
	}
}

func breakLargeCall(r *rig, call string, fault testkit.Fault, lasting bool) {
	p, request := r.start(), r.sized("ev", largest)
	p.Break(rule(call, fault, lasting))
	first := p.post(request)
	queued := r.Drain("github")
	passing := fault == testkit.Slow || (!lasting && fault != testkit.Denied)
	switch {
	case p.Calls()[call] == 0:
		r.t.Fatal("the call was not made")
	case p.Killed():
	case (first.status == 200) != passing || first.took > budget:
		r.t.Errorf("got %s after %s", first.Result, first.took)
	case first.status == 200 && len(queued) != 1:
		r.t.Errorf("acknowledged with %d messages in the queue", len(queued))
	}

	time.Sleep(2 * time.Minute)
	testkit.Check(r.t, r.sweep(&testkit.Network{}))
	r.retryAll(r.secret)
	queued = append(queued, r.Drain("github")...)
	// A process that dies before its claim has written nothing to find it by.
	if p.Killed() && (call == "upload" || (call == "claim" && fault == testkit.KilledBefore)) {
		return
	}
	if len(queued) != 1 || !bytes.Equal(queued[0].Body, request.Body) || len(r.kept()) != 0 {
		r.t.Errorf("%d messages in the end, and %d requests still kept", len(queued), len(r.kept()))
	}
}

func rule(call string, fault testkit.Fault, lasting bool) func(string) testkit.Fault {
	if lasting {
		return testkit.Always(call, fault)
	}
	return testkit.Once(call, fault)
}

func TestFailingToKeepChangesNoAnswer(t *testing.T) {
	for _, fault := range testkit.Faults {
		for _, v := range []vendors.Vendor{vendors.Calberry, vendors.Slack} {
			run(t, v, func(r *rig) {
				p := r.start()
				p.Break(testkit.Always("keep", fault))
				o := p.expect(r.request("ev", "whsec_forged"), answer.BadSignature)
				if kept := p.lastLine()["kept"]; o.took > r.budget() || kept != (fault == testkit.Slow) {
					r.t.Errorf("%s: kept is %v after %s", fault, kept, o.took)
				}
			})
		}
	}
}

func TestWhichSizesUseTheBucket(t *testing.T) {
	for size, want := range map[int]string{349 << 10: "0 0 1", large: "1 0 1", 1000 << 10: "1 0 1", largest: "1 1 2"} {
		run(t, vendors.Calberry, func(r *rig) {
			p := r.start()
			p.expect(r.sized("ev", size), answer.Accepted)
			calls := p.Calls()
			raw := testkit.Must(r.SQS.ReceiveMessage(r.t.Context(), &sqs.ReceiveMessageInput{
				QueueUrl: new(r.QueueURL("calberry")), MessageAttributeNames: []string{"All"},
			})).Messages[0]
			if got := fmt.Sprint(calls["upload"], calls["copy"], " ", *raw.MessageAttributes["version"].StringValue); got != want {
				r.t.Errorf("%d bytes: uploads, copies and version are %s, want %s", size, got, want)
			}
		})
	}
}

func TestNoBucket(t *testing.T) {
	run(t, vendors.Calberry, func(r *rig) {
		r.configure("BUCKET", "")
		p := r.start()
		p.expect(r.sized("ev", large), answer.TooLarge)
		p.expect(r.request("ev", "whsec_forged"), answer.BadSignature)
		if calls := r.standIn.Usage().Calls; calls["PutObject"] > 0 {
			r.t.Errorf("it made these calls: %v", calls)
		}
	})
}

func TestAnEmptyAnswerIsNotFromS3(t *testing.T) {
	run(t, vendors.Calberry, func(r *rig) {
		p := r.start()
		p.answerWith("PutObject", 200, "")
		p.expect(r.sized("ev", largest), answer.StorageUnavailable)
		r.expectMessages(0)
	})
}

func TestADuplicateCannotReplaceALargeBody(t *testing.T) {
	run(t, vendors.GitHub, func(r *rig) {
		p, first := r.start(), r.sized("ev", large)
		p.expect(first, answer.Accepted)
		p.expect(r.sized("ev", large+1), answer.Duplicate)
		if stored := testkit.Must(r.Bucket.Body(r.t.Context(), r.Record("github", "ev"))); !bytes.Equal(stored, first.Body) {
			r.t.Error("the stored body changed")
		}
	})
}

func TestObjectsOutliveWhatPointsAtThem(t *testing.T) {
	const day = 24 * time.Hour
	run(t, vendors.Calberry, func(r *rig) {
		r.start().expect(r.sized("ev", largest), answer.Accepted)
		time.Sleep(30*day - time.Hour)
		r.expectMessages(0) // SQS has let it go

		// A replay on the record's last day has its own copy.
		record := r.Record("calberry", "ev")
		testkit.Check(r.t, r.Sender("calberry").Send(r.t.Context(), "rp", []dedupe.Record{record})[0].Err)
		time.Sleep(13 * day)
		r.expectMessages(1)
		if _, err := r.Bucket.Body(r.t.Context(), record); err == nil || r.Record("calberry", "ev").ID != "" {
			r.t.Error("the record or its body has not expired")
		}
	})
}
