//go:build sam

package e2e

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/internal/forwarder"
	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/testkit/lambdarun"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
)

// transformed is the template as CloudFormation will see it.
func transformed(t *testing.T, c checkout) testkit.Node {
	// Without --lint, this runs SAM's own transform, and logs the result.
	empty := filepath.Join(t.TempDir(), "samconfig.toml")
	testkit.Check(t, os.WriteFile(empty, []byte("version = 0.1\n"), 0o600))
	log, err := c.command("sam", "validate", "--debug", "--template-file", "template.yaml", "--config-file", empty).CombinedOutput()
	found := regexp.MustCompile(`(?s)Translated template is:\n(.*?)\n\n\S`).FindSubmatch(log)
	if err != nil || found == nil {
		t.Fatalf("%v: %s", err, log)
	}
	path := filepath.Join(t.TempDir(), "transformed.yaml")
	testkit.Check(t, os.WriteFile(path, found[1], 0o600))
	return testkit.ReadTemplate(path)
}

func TestSAMTransformGrantsExactlyWhatIsCalled(t *testing.T) {
	for _, vendorsFile := range []string{"default-vendors.toml", "other-vendors.toml", "forwarding.toml"} {
		t.Run(vendorsFile, func(t *testing.T) { checkGrants(t, newCheckout(t, vendorsFile)) })
	}
}

func checkGrants(t *testing.T, c checkout) {
	root := transformed(t, c)
	checkProperties(t, root)
	_, err := output(c.command("sam", "validate", "--lint"))
	testkit.Check(t, err)

	wantRoles := len(c.vendors) + 1
	for _, v := range c.vendors {
		if v.Spec.Forward {
			wantRoles++
			checkForwarder(t, root, v)
		}
		function := root.At("Resources." + v.Resource("Function"))
		wiring := fmt.Sprint(function.At("Type"), function.At("Properties.Role"),
			function.At("Properties.Environment.Variables.QUEUE_URL"), function.At("Properties.Environment.Variables.SECRET_ID"))
		if want := fmt.Sprintf("AWS::Lambda::Function map[Fn::GetAtt:[%[1]sRole Arn]] map[Ref:%[1]sQueue] map[Ref:%[1]sSigningSecret]", v.Resource("")); wiring != want {
			t.Errorf("%s is wired as %s", v.Name, wiring)
		}
		checkRole(t, root, v.Resource("Role"), receiverNeeds(t, v, function))
	}
	if roles := root.OfType("AWS::IAM::Role"); len(roles) != wantRoles {
		t.Errorf("the roles are %v", slices.Collect(maps.Keys(roles)))
	}

	sweeper := root.At("Resources.SweeperFunction")
	schedule := root.At("Resources.SweeperFunctionMinute.Properties")
	wiring := fmt.Sprint(sweeper.At("Properties.Role"), schedule.At("ScheduleExpression"), schedule.At("Targets").Items()[0].At("Arn"))
	if wiring != "map[Fn::GetAtt:[SweeperRole Arn]] rate(1 minute) map[Fn::GetAtt:[SweeperFunction Arn]]" {
		t.Errorf("the sweeper is wired as %s", wiring)
	}
	checkRole(t, root, "SweeperRole", sweeperNeeds(t, c.vendors, sweeper))
}

// receiverNeeds gives a function a small event, a large one and a forgery.
func receiverNeeds(t *testing.T, v vendors.Vendor, function testkit.Node) needs {
	w := &witness{next: standin.New(v), vendors: vendors.List{v}, folders: 2}
	cmd := command(v, serve(t, w).URL)
	spec := function.At("Properties.Environment.Variables.VENDOR")
	if spec.Value != nil {
		cmd.Path = filepath.Join(binaries, "receiver")
		cmd.Env = append(cmd.Env, "VENDOR="+spec.String())
	}
	f := start(t, cmd)
	expect(t, f, sample(v, "small"), accepted)

	large := play{vendor: v}
	large.ID, large.Type, large.At, large.Secrets = "large", "a.type", time.Now(), []string{v.ExampleSecret()}
	large.padTo(2 << 20)
	expect(t, f, testkit.Sign(v, large.Delivery).Encode(v.Path(), time.Now(), false), accepted)
	large.Secrets = []string{"whsec_b3RoZXI="}
	expect(t, f, testkit.Sign(v, large.Delivery).Encode(v.Path(), time.Now(), false), "400 bad_signature")
	return w.needs()
}

func checkForwarder(t *testing.T, root testkit.Node, v vendors.Vendor) {
	source := root.At("Resources." + v.Resource("ForwarderFunctionQueue.Properties"))
	wiring := fmt.Sprint(root.At("Resources."+v.Resource("ForwarderFunction.Properties.Role")), source.At("FunctionName"),
		source.At("EventSourceArn"), source.At("FunctionResponseTypes"), source.At("ScalingConfig.MaximumConcurrency"))
	want := fmt.Sprintf("map[Fn::GetAtt:[%[1]sForwarderRole Arn]] map[Ref:%[1]sForwarderFunction] map[Fn::GetAtt:[%[1]sQueue Arn]] "+
		"[ReportBatchItemFailures] %d", v.Resource(""), map[string]int{"calspark": 2, "stripe": 5}[v.Name])
	if wiring != want {
		t.Errorf("%s's forwarder is wired as %s", v.Name, wiring)
	}
	checkRole(t, root, v.Resource("ForwarderRole"), forwarderNeeds(t, v))
}

// forwarderNeeds gives a forwarder and its event source a large event that the app takes, and one that it refuses.
func forwarderNeeds(t *testing.T, v vendors.Vendor) needs {
	r := newRelay(t, v)
	app := serve(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		if request.Header.Get("Calhook-Event-Id") == "refused" {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	r.forwardTo(testkit.Must(forwarder.Local(app.URL)))
	r.receive("refused", nil)
	r.receive("large", fmt.Appendf(nil, `{"id": "large", "type": "a.type", "pad": "%s"}`, strings.Repeat("x", 2<<20)))

	w := &witness{next: r.standIn, vendors: vendors.List{v}, folders: 2}
	r.Account = testkit.Open(stack.LocalSDK(serve(t, w).URL))
	testkit.Must(r.poll(r.startForwarder(r.Endpoint)))
	// Lambda's event source needs this too, which the poller does not call.
	w.note("sqs:GetQueueAttributes map[Fn::GetAtt:[" + v.Resource("Queue") + " Arn]]")
	return w.needs()
}

// sweeperNeeds gives the sweeper the template's queues, and a large pending record of each vendor.
func sweeperNeeds(t *testing.T, list vendors.List, function testkit.Node) needs {
	standIn := standin.New(list...)
	account := testkit.Open(stack.LocalSDK(serve(t, standIn).URL))
	// It serves every vendor, so its grants stop at the first folder.
	w := &witness{next: standIn, vendors: list, folders: 1}
	endpoint := serve(t, w).URL

	queues := function.At("Properties.Environment.Variables.QUEUE_URLS.Fn::Sub").String()
	for _, v := range list {
		queues = strings.ReplaceAll(queues, "${"+v.Resource("Queue")+"}", standin.QueueURL(endpoint, v.Name))
		r := dedupe.Record{
			Key: dedupe.Key{Vendor: v.Name, ID: "ev"}, ReceivedAt: time.Now().Add(-2 * time.Minute),
			Object: bucket.Bodies.NewKey(v.Name, "ev"), ObjectSize: 2 << 20,
		}
		testkit.Check(t, account.Bucket.Put(t.Context(), r.Object, make([]byte, r.ObjectSize)))
		account.Store(r)
	}

	cmd := exec.Command(filepath.Join(binaries, "sweeper"))
	cmd.Env = append(lambdarun.Env("Sweeper", endpoint), "TABLE_NAME="+standin.Table, "BUCKET="+standin.Bucket, "QUEUE_URLS="+queues)
	testkit.Must(start(t, cmd).Invoke([]byte("{}")))
	for _, v := range list {
		queued := account.Drain(v.Name)
		if len(queued) != 1 || queued[0].Vendor != v.Name {
			t.Errorf("the sweeper put %d messages in %s's queue, or another vendor's", len(queued), v.Name)
		}
	}
	return w.needs()
}

func checkRole(t *testing.T, root testkit.Node, name string, used needs) {
	role := root.At("Resources." + name + ".Properties")
	if role.At("ManagedPolicyArns").Value != nil {
		t.Errorf("%s has a managed policy", name)
	}
	var granted []string
	for _, policy := range role.At("Policies").Items() {
		for _, s := range policy.At("PolicyDocument.Statement").Items() {
			grants := grantsOf(t, s)
			granted = append(granted, grants...)

			var usedKeys, allowedKeys []string
			for _, grant := range grants {
				usedKeys = append(usedKeys, used[grant]...)
			}
			for _, key := range s.At("Condition.ForAllValues:StringLike.dynamodb:LeadingKeys").Items() {
				allowedKeys = append(allowedKeys, key.String())
			}
			if diff := cmp.Diff(sortedSet(usedKeys), sortedSet(allowedKeys)); diff != "" {
				t.Errorf("%s, the keys of %s, -used +allowed:\n%s", name, s.At("Action"), diff)
			}
		}
	}
	if diff := cmp.Diff(slices.Sorted(maps.Keys(used)), sortedSet(granted)); diff != "" {
		t.Errorf("%s, -called +granted:\n%s", name, diff)
	}
}

// grantsOf pairs each action of a statement with each of its resources.
func grantsOf(t *testing.T, s testkit.Node) (grants []string) {
	if len(s.At("Action").Items()) == 0 || s.At("Effect").Value != "Allow" {
		t.Errorf("this test cannot read %s", s)
	}
	resources := s.At("Resource").Items()
	if resources == nil {
		resources = []testkit.Node{s.At("Resource")}
	}
	for _, action := range s.At("Action").Items() {
		for _, resource := range resources {
			grants = append(grants, fmt.Sprint(action, resource))
		}
	}
	return grants
}

func sortedSet(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
