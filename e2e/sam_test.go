//go:build sam

package e2e

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/calhook/calhook/internal/local/dev"
	"github.com/calhook/calhook/internal/testkit"
)

// inRoot is a command as a user types it in the checkout.
func inRoot(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = ".."
	return cmd
}

// samLocal adds $SAM_LOCAL_FLAGS, for a machine that cannot pull AWS's image.
func samLocal(args ...string) *exec.Cmd {
	return inRoot("sam", slices.Concat([]string{"local"}, args, strings.Fields(os.Getenv("SAM_LOCAL_FLAGS")))...)
}

func output(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return out, err
}

// TestSAMLocal runs what the README says to.
func TestSAMLocal(t *testing.T) {
	_, err := output(inRoot("sam", "build"))
	testkit.Check(t, err)
	for _, v := range testkit.Vendors {
		binary := testkit.Must(elf.Open("../.aws-sam/build/" + v.Title + "Function/bootstrap"))
		if binary.Section(".interp") != nil || binary.Section(".symtab") != nil {
			t.Errorf("%s is not static and stripped", v.Name)
		}
	}

	calhook := filepath.Join(binaries, "calhook")
	background(t, inRoot(calhook, "dev"), "4566")
	port := freePort()
	stack := overHTTP(t, "http://127.0.0.1:"+port, "http://"+dev.AWSListen)

	t.Run("invoke", func(t *testing.T) {
		runEventFiles(t, stack, func(f eventFile) ([]byte, error) {
			return output(samLocal("invoke", f.vendor.Title+"Function", "-e", "events/"+filepath.Base(f.path)))
		})
	})

	t.Run("a fresh event", func(t *testing.T) {
		invoke := samLocal("invoke", "CalSparkFunction", "-e", "-")
		invoke.Stdin = bytes.NewReader(testkit.Must(output(inRoot(calhook, "event", "calspark"))))
		if reply := replyIn(output(invoke)); said(reply) != accepted || len(stack.Drain("calspark")) != 1 {
			t.Errorf("got %s (%s)", said(reply), reply.Detail)
		}
	})

	t.Run("start-api", func(t *testing.T) {
		// Warm containers, because a vendor waits only ten seconds.
		background(t, samLocal("start-api", "--port", port, "--warm-containers", "EAGER"), port)
		runScenarios(t, stack)
	})
}
