package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/testkit/lambdarun"
	"github.com/calhook/calhook/internal/vendors"
)

// A contender is a function to measure.
type contender struct {
	name      string
	vendor    vendors.Vendor
	argv, env []string
}

const powertools = "powertools/node_modules/.bundle/receiver.cjs"

// calhook is the function that the template gives a vendor.
func calhook(v vendors.Vendor) contender {
	if slices.Contains(vendors.Default.Names(), v.Name) {
		return contender{"calhook", v, []string{work(v.Name)}, nil}
	}
	return contender{"calhook", v, []string{work("receiver")}, []string{"VENDOR=" + v.Spec.String()}}
}

func contenders() []contender {
	return []contender{
		calhook(vendors.Calberry),
		{"Powertools", vendors.Calberry, []string{"node", "--use-openssl-ca", powertools}, nil},
		{"Plain Go", vendors.Calberry, []string{work("plaingo")}, nil},
	}
}

// A process is a running contender.
type process struct {
	*lambdarun.Function
	vendor vendors.Vendor
	logged counter
}

type counter struct{ atomic.Int64 }

func (c *counter) Write(p []byte) (int, error) {
	c.Add(int64(len(p)))
	return len(p), nil
}

func (c contender) start(s *services) *process {
	p := &process{vendor: c.vendor}
	cmd := exec.Command(c.argv[0], c.argv[1:]...)
	endpoint := s.servers["SQS"].URL
	// The name is as long as one that CloudFormation makes up.
	cmd.Env = append(lambdarun.Env("calhook-"+c.vendor.Resource("Function")+"-AbCdEfGhIjKl", endpoint), s.env()...)
	cmd.Env = append(cmd.Env, "TABLE_NAME="+standin.Table, "BUCKET="+standin.Bucket, "QUEUE_URL="+standin.QueueURL(endpoint, c.vendor.Name), "SECRET_ID="+c.vendor.Name)
	cmd.Env = append(cmd.Env, c.env...)
	cmd.Stdout, cmd.Stderr = &p.logged, &p.logged
	p.Function = testkit.Must(lambdarun.Start(cmd))
	return p
}

// coldStart times a new process up to its first 2xx.
func (c contender) coldStart(s *services, e event) float64 {
	payload := e.payload(c.vendor)
	var p *process
	defer func() { p.Stop() }()
	return timed(func() {
		p = c.start(s)
		p.invoke(payload, "accepted")
	})
}

// invoke times one request. A wrong answer, however fast, ends the run.
func (p *process) invoke(payload []byte, want string) float64 {
	var answer []byte
	took := timed(func() { answer = testkit.Must(p.Invoke(payload)) })
	check(hasResult(answer, want), "%s answered %s, want %s", p.Cmd, answer, want)
	return took
}

func hasResult(answer []byte, result string) bool {
	return bytes.Contains(answer, []byte(`\"`+result+`\"`))
}

func (p *process) accept(e event) float64 { return p.invoke(e.payload(p.vendor), "accepted") }

// cpu is the time that the process has spent on a core, in milliseconds.
func (p *process) cpu() (total float64) {
	for _, path := range testkit.Must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.Cmd.Process.Pid))) {
		total += testkit.Must(strconv.ParseFloat(strings.Fields(string(testkit.Must(os.ReadFile(path))))[0], 64)) / 1e6
	}
	return total
}

func (p *process) peak() float64 { return peakMemory(p.Cmd.Process.Pid) }

var highWater = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// peakMemory is in MiB, and zero for a process that has ended.
func peakMemory(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if match := highWater.FindSubmatch(status); match != nil {
		return testkit.Must(strconv.ParseFloat(string(match[1]), 64)) / 1024
	}
	return 0
}
