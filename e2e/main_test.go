package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/ops/deliver"
	"github.com/calhook/calhook/internal/ops/generate"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/testkit/lambdarun"
	"github.com/calhook/calhook/internal/vendors"
)

var (
	binaries string
	template = testkit.TemplateFor("../template.yaml", testkit.Vendors)
)

func TestMain(m *testing.M) {
	binaries = testkit.Must(os.MkdirTemp("", "calhook-e2e"))
	defer os.RemoveAll(binaries)
	if out, err := exec.Command("go", "build", "-tags", "lambda.norpc", "-o", binaries, "../functions/...", "../cmd/calhook").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v: %s", err, out))
	}
	m.Run()
}

// A target is a running stack.
type target struct {
	testkit.Account
	vendors vendors.List
	post    func(v vendors.Vendor, r gateway.Request, asBase64 bool) deliver.Reply
}

func serve(t *testing.T, h http.Handler) *httptest.Server {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server
}

func command(v vendors.Vendor, endpoint string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(binaries, generate.Plan{Vendors: testkit.Vendors}.Program(v.Resource("Function"))))
	cmd.Env = append(lambdarun.Env(v.Title, endpoint), "TABLE_NAME="+standin.Table, "QUEUE_URL="+standin.QueueURL(endpoint, v.Name), "SECRET_ID="+v.Name)
	cmd.Env = append(cmd.Env, "BUCKET="+standin.Bucket)
	if spec := template.At("Resources." + v.Resource("Function") + ".Properties.Environment.Variables.VENDOR"); spec.Value != nil {
		cmd.Env = append(cmd.Env, "VENDOR="+spec.String())
	}
	return cmd
}

func start(t *testing.T, cmd *exec.Cmd) *lambdarun.Function {
	f := testkit.Must(lambdarun.Start(cmd))
	t.Cleanup(f.Stop)
	return f
}

// runBinaries starts every function behind the Runtime API.
func runBinaries(t *testing.T, endpoint string, env ...string) (target, map[string]*lambdarun.Function) {
	functions := map[string]*lambdarun.Function{}
	for _, v := range testkit.Vendors {
		cmd := command(v, endpoint)
		cmd.Env = append(cmd.Env, env...)
		functions[v.Name] = start(t, cmd)
	}
	return target{testkit.Open(stack.LocalSDK(endpoint)), testkit.Vendors, func(v vendors.Vendor, r gateway.Request, asBase64 bool) deliver.Reply {
		return replyIn(functions[v.Name].Invoke(r.Encode(v.Path(), time.Now(), asBase64)))
	}}, functions
}

// overHTTP leaves the choice of base64 to the gateway in front.
func overHTTP(t *testing.T, apiURL, endpoint string) target {
	return target{testkit.Open(stack.LocalSDK(endpoint)), testkit.Vendors, func(v vendors.Vendor, r gateway.Request, _ bool) deliver.Reply {
		return testkit.Must(deliver.Post(t.Context(), apiURL+v.Path(), r))
	}}
}

// replyIn reads a function's payload. Anything else becomes a reply that no test expects.
func replyIn(payload []byte, err error) (reply deliver.Reply) {
	var response gateway.Response
	if err != nil || json.Unmarshal(payload, &response) != nil || json.Unmarshal([]byte(response.Body), &reply.Answer) != nil {
		reply.Detail = fmt.Sprintf("%v: %s", err, payload)
	}
	reply.Status = response.Status
	return reply
}

// said is a reply as the design's table gives it.
func said(r deliver.Reply) string { return fmt.Sprintf("%d %s", r.Status, r.Result) }
