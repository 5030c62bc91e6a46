package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/calhook/calhook/internal/boot"
	"github.com/calhook/calhook/internal/local/dev"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/receiver"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"calhook": main}) }

// Each script has a stack of its own. $LOCAL reaches it as a local one, and
// "--stack calhook" as a deployed one, through a cloud.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			server, err := dev.Start(dev.Options{
				Listen: "127.0.0.1:0", AWSListen: "127.0.0.1:0", Vendors: vendors.Default, Getenv: env.Getenv, Report: func(context.Context, *receiver.Report) {},
			})
			if err != nil {
				return err
			}
			c := newCloud(server.AWSURL)
			front := httptest.NewServer(c)
			env.Defer(server.Close)
			env.Defer(front.Close)
			app := httptest.NewServer(fakeApp(env.WorkDir))
			env.Defer(app.Close)
			env.Values["cloud"], env.Values["account"] = c, testkit.Open(stack.LocalSDK(server.AWSURL))
			env.Vars = append(env.Vars,
				"LOCAL=--local="+strings.TrimPrefix(server.AWSURL, "http://"), "API="+server.APIURL, "PORT="+server.APIURL[strings.LastIndex(server.APIURL, ":")+1:],
				"APP="+app.URL, "AWS_ENDPOINT_URL="+front.URL, "AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=local", "AWS_SECRET_ACCESS_KEY=local",
				"AWS_EC2_METADATA_DISABLED=true", "AWS_MAX_ATTEMPTS=1", "TZ=UTC", "GORACE=atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "objects": objects, "drain": drain, "seed": seed, "seedmany": seedMany, "request": request,
			"await": await, "capture": capture, "cloud": setCloud, "deadletter": deadLetter, "putsecret": putSecret,
		},
	})
}

func account(ts *testscript.TestScript) testkit.Account { return ts.Value("account").(testkit.Account) }

// exits CODE COMMAND... runs a command that must end with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

// drain VENDOR empties a queue, and prints a line for each message.
func drain(ts *testscript.TestScript, _ bool, args []string) {
	out := ts.Stdout()
	for _, m := range account(ts).Drain(args[0]) {
		testkit.Must(fmt.Fprintf(out, "%s type=%s replay=%s %q\n", m.EventID, m.EventType, m.ReplayID, m.Body))
	}
}

// objects prints the bucket's keys.
func objects(ts *testscript.TestScript, _ bool, _ []string) {
	b, out := account(ts).Bucket, ts.Stdout()
	for _, object := range testkit.Must(b.Client.ListObjectsV2(context.Background(), &s3.ListObjectsV2Input{Bucket: &b.Name})).Contents {
		testkit.Must(fmt.Fprintln(out, *object.Key))
	}
}

// seed VENDOR ID TYPE STATE TIME [BODY] stores a record. ID and BODY take Go's escapes.
func seed(ts *testscript.TestScript, _ bool, args []string) {
	unquote := func(s string) string { return testkit.Must(strconv.Unquote(`"` + s + `"`)) }
	r := dedupe.Record{Key: dedupe.Key{Vendor: args[0], ID: unquote(args[1])}, Type: args[2], State: dedupe.State(args[3])}
	r.ReceivedAt = testkit.Must(time.Parse(time.RFC3339, args[4]))
	r.ExpiresAt = r.ReceivedAt.Add(boot.DefaultRetention)
	if len(args) > 5 {
		r.Body = dedupe.Compress([]byte(unquote(args[5])))
	}
	account(ts).Store(r)
}

// seedmany COUNT stores CalSpark records from an hour ago.
func seedMany(ts *testscript.TestScript, _ bool, args []string) {
	for i := range testkit.Must(strconv.Atoi(args[0])) {
		key := dedupe.Key{Vendor: "calspark", ID: fmt.Sprint("many_", i)}
		account(ts).Store(dedupe.Record{Key: key, State: dedupe.Queued, ReceivedAt: time.Now().Add(-time.Hour)})
	}
}

// request METHOD URL [HOST] prints the answer's status and body.
func request(ts *testscript.TestScript, _ bool, args []string) {
	r := testkit.Must(http.NewRequest(args[0], args[1], nil))
	if len(args) > 2 {
		r.Host = args[2]
	}
	answer, err := http.DefaultTransport.RoundTrip(r)
	ts.Check(err)
	defer answer.Body.Close()
	testkit.Must(fmt.Fprintf(ts.Stdout(), "%d %s\n", answer.StatusCode, testkit.Must(io.ReadAll(answer.Body))))
}

// await FILE PATTERN waits for a background command's output.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if data, _ := os.ReadFile(ts.MkAbs(args[0])); regexp.MustCompile(args[1]).Match(data) {
			return
		}
	}
	ts.Fatalf("never saw it in:\n%s", ts.ReadFile(args[0]))
}

// capture VARIABLE FILE PATTERN saves the pattern's first group.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[2]).FindStringSubmatch(ts.ReadFile(args[1]))
	if match == nil {
		ts.Fatalf("no match")
	}
	ts.Setenv(args[0], match[1])
}

// deadletter VENDOR fails a message until SQS gives up on it.
func deadLetter(ts *testscript.TestScript, _ bool, args []string) {
	a, ctx := account(ts), context.Background()
	url := a.QueueURL(args[0])
	for range 6 {
		for _, m := range testkit.Must(a.SQS.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: &url, MaxNumberOfMessages: 10})).Messages {
			testkit.Must(a.SQS.ChangeMessageVisibility(ctx, &sqs.ChangeMessageVisibilityInput{QueueUrl: &url, ReceiptHandle: m.ReceiptHandle}))
		}
	}
}

// putsecret VENDOR VALUE stores a value as the console would.
func putSecret(ts *testscript.TestScript, _ bool, args []string) {
	account(ts).PutSecret(args[0], args[1])
}
