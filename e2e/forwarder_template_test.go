package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
)

var forwardingTemplate = testkit.TemplateFor("../template.yaml", vendors.List{vendors.Calberry, forwardingVendor})

// The manual's waits. The last repeats, and each may be a tenth longer or shorter.
var documentedWaits = []time.Duration{5 * time.Second, 30 * time.Second, 2 * time.Minute, 10 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour}

func properties(resource string) testkit.Node {
	return forwardingTemplate.At("Resources.CalSpark" + resource + ".Properties")
}

func seconds(n testkit.Node) time.Duration { return time.Duration(n.Value.(int)) * time.Second }

func TestTheQueueAllowsTheSchedule(t *testing.T) {
	const threeDays = 72 * time.Hour
	queue, function := properties("Queue"), properties("ForwarderFunction")

	attempts := 0
	for age := time.Duration(0); age < threeDays; attempts++ {
		age += documentedWaits[min(attempts, 6)] * 9 / 10
	}
	if receives := queue.At("RedrivePolicy.maxReceiveCount").Value.(int); receives < attempts+10 {
		t.Errorf("%d receives leave too few to spare, since the shortest waits need %d", receives, attempts)
	}
	// 4 s to read the destination, 30 s for the app, and 3 s to set the next attempt and report.
	timeout := seconds(function.At("Timeout"))
	if timeout < 37*time.Second {
		t.Errorf("the function has %s", timeout)
	}
	if visibility := seconds(queue.At("VisibilityTimeout")); visibility < 2*timeout {
		t.Errorf("after %s, a batch that started late could be handed out while it runs", visibility)
	}
	if retention := seconds(queue.At("MessageRetentionPeriod")); retention < 2*threeDays {
		t.Errorf("after %s, an event that waited for its first attempt could expire", retention)
	}

	// A FIFO source takes at most ten, and no batching window.
	want := "map[BatchSize:10 FunctionResponseTypes:[ReportBatchItemFailures] Queue:!GetAtt CalSparkQueue.Arn ScalingConfig:map[MaximumConcurrency:2]]"
	if got := function.At("Events.Queue.Properties").String(); got != want {
		t.Errorf("the event source is %s", got)
	}
	want = "map[DESTINATION_ID:!Ref CalSparkDestinationSecret QUEUE_URL:!Ref CalSparkQueue]"
	if got := function.At("Environment.Variables").String(); got != want {
		t.Errorf("the settings are %s", got)
	}
}

func TestOnlyAVendorThatForwardsPaysForIt(t *testing.T) {
	plain := testkit.TemplateFor("../template.yaml", vendors.List{vendors.Calberry, vendors.CalSpark})
	added := slices.Sorted(maps.Keys(forwardingTemplate.At("Resources").Fields()))
	added = slices.DeleteFunc(added, func(name string) bool { return plain.At("Resources."+name).Value != nil })
	want := []string{"CalSparkDestinationSecret", "CalSparkForwarderFunction", "CalSparkForwarderRole", "CalSparkForwardingAlarm", "CalSparkUndeliveredAlarm"}
	if diff := cmp.Diff(want, added); diff != "" {
		t.Errorf("-want +added:\n%s", diff)
	}
	for name := range plain.At("Resources").Fields() {
		if strings.Contains(name, "Forward") || strings.Contains(name, "Destination") {
			t.Errorf("a stack that does not forward has %s", name)
		}
	}
	secret := forwardingTemplate.At("Resources.CalSparkDestinationSecret")
	if secret.At("DeletionPolicy").Value != "RetainExceptOnCreate" {
		t.Error("the destination would be lost with the stack")
	}
	checkProperties(t, forwardingTemplate)
}

func TestAFailingAppIsAnAlarmWithinFifteenMinutes(t *testing.T) {
	const metricsLag = 3 * time.Minute
	// The forwarder counts an event from its fourth failure, at the latest.
	fourthFailure := 4 * seconds(properties("ForwarderFunction").At("Timeout"))
	for _, wait := range documentedWaits[:3] {
		fourthFailure += wait * 11 / 10
	}
	for name, want := range map[string]struct {
		watches  string
		breached time.Duration
	}{
		"ForwardingAlarm": {
			"AWS/SQS ApproximateAgeOfOldestMessage [map[Name:QueueName Value:!GetAtt CalSparkQueue.QueueName]] Maximum 300", 5 * time.Minute,
		},
		"UndeliveredAlarm": {"calhook Undelivered [map[Name:FunctionName Value:!Ref CalSparkForwarderFunction]] Sum 1", fourthFailure},
	} {
		alarm := properties(name)
		got := fmt.Sprint(alarm.At("Namespace"), alarm.At("MetricName"), alarm.At("Dimensions"), alarm.At("Statistic"), alarm.At("Threshold"))
		action := fmt.Sprint(alarm.At("ComparisonOperator"), alarm.At("AlarmActions"))
		if got != want.watches || action != "GreaterThanOrEqualToThreshold [!Ref AlarmTopic]" {
			t.Errorf("%s watches %s, with %s", name, got, action)
		}
		judging := seconds(alarm.At("Period")) * time.Duration(alarm.At("EvaluationPeriods").Value.(int))
		if latest := want.breached + metricsLag + judging; latest > 15*time.Minute {
			t.Errorf("%s may take %s", name, latest)
		}
	}
}
