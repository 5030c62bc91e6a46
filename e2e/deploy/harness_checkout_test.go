//go:build deploy

package deploy

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A checkout is a user's built copy of calhook, and the stack that its samconfig.toml names.
type checkout struct {
	t     *testing.T
	dir   string
	stack string
	// env is added for calhook alone, to run it as someone other than the account's owner.
	env []string
}

// newCheckout names the stack after the test, so two checkouts in one test share a stack.
func newCheckout(t *testing.T, from source) *checkout {
	t.Helper()
	built, err := from()
	must(t, err)
	c := &checkout{t: t, dir: t.TempDir(), stack: strings.ToLower(strings.TrimPrefix(t.Name(), "Test"))}
	must(t, os.CopyFS(c.dir, os.DirFS(built)))
	c.replace("samconfig.toml", `stack_name = "calhook"`, `stack_name = "`+c.stack+`"`)
	return c
}

// deployed is where most stories start: the working tree, deployed, with no secret yet.
func deployed(t *testing.T, parameters ...string) *checkout {
	t.Helper()
	c := newCheckout(t, workingTree)
	c.deploy(parameters...).exits(0)
	return c
}

// deploy takes parameters as Name=value, and confirms the change set when SAM asks.
func (c *checkout) deploy(parameters ...string) result {
	c.t.Helper()
	must(c.t, samBucket())
	// Without a prefix, deleting one stack would delete the code that another is about to deploy.
	args := []string{"deploy", "--s3-prefix", c.stack}
	if len(parameters) > 0 {
		args = append(args, "--parameter-overrides", strings.Join(parameters, " "))
	}
	return c.run(exec.Command("sam", args...), "y\n")
}

func (c *checkout) delete() result {
	c.t.Helper()
	return c.sam("delete", "--no-prompts", "--s3-prefix", c.stack)
}

func (c *checkout) sam(args ...string) result {
	c.t.Helper()
	return c.run(exec.Command("sam", args...), "")
}

func (c *checkout) calhook(args ...string) result {
	c.t.Helper()
	return c.pipeToCalhook("", args...)
}

func (c *checkout) pipeToCalhook(input string, args ...string) result {
	c.t.Helper()
	return c.run(c.calhookCommand(args...), input)
}

func (c *checkout) calhookCommand(args ...string) *exec.Cmd {
	cmd := exec.Command(c.path("bin/calhook"), args...)
	cmd.Dir = c.dir
	cmd.Env = append(os.Environ(), "AWS_ENDPOINT_URL_CLOUDFORMATION="+sideDoor)
	cmd.Env = append(cmd.Env, c.env...)
	return cmd
}

func (c *checkout) run(cmd *exec.Cmd, input string) result {
	c.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Dir = c.dir
	cmd.Stdin = strings.NewReader(input)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr

	start := time.Now()
	err := cmd.Run()
	if cmd.ProcessState == nil {
		c.t.Fatal(err)
	}
	code := cmd.ProcessState.ExitCode()
	c.t.Logf("%s %s: exit %d in %.1f s", filepath.Base(cmd.Path), strings.Join(cmd.Args[1:], " "), code, time.Since(start).Seconds())
	return result{c.t, code, stdout.String(), stderr.String()}
}

// A result is what a command left behind.
type result struct {
	t              *testing.T
	code           int
	stdout, stderr string
}

func (r result) exits(code int) result {
	r.t.Helper()
	if r.code != code {
		r.t.Fatalf("exit code %d, want %d (the emulator's log is bin/emulator.log)\n%s\n%s", r.code, code, r.stdout, r.stderr)
	}
	return r
}

func (c *checkout) path(name string) string {
	return filepath.Join(c.dir, name)
}

func (c *checkout) read(name string) string {
	c.t.Helper()
	text, err := os.ReadFile(c.path(name))
	must(c.t, err)
	return string(text)
}

func (c *checkout) write(name, text string) {
	c.t.Helper()
	must(c.t, os.WriteFile(c.path(name), []byte(text), 0o600))
}

func (c *checkout) replace(name, old, replacement string) {
	c.t.Helper()
	text := c.read(name)
	if strings.Count(text, old) != 1 {
		c.t.Fatalf("%s does not have exactly one %q", name, old)
	}
	c.write(name, strings.Replace(text, old, replacement, 1))
}

// addResources puts indented YAML under a template's Resources.
func (c *checkout) addResources(template, yaml string) {
	c.t.Helper()
	c.replace(template, "\nResources:\n", "\nResources:\n"+yaml+"\n")
}

// excerpt returns the text of a file from the first start to the next end, or to the file's end.
func (c *checkout) excerpt(name, start, end string) string {
	c.t.Helper()
	_, rest, found := strings.Cut(c.read(name), start)
	if !found {
		c.t.Fatalf("%s has no %q", name, start)
	}
	text, _, _ := strings.Cut(rest, end)
	return text
}
