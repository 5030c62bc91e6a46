//go:build sam

package e2e

import (
	"bytes"
	"debug/elf"
	"path/filepath"
	"testing"

	"github.com/calhook/calhook/internal/local/dev"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
)

// TestSAMLocal runs what the README says to.
func TestSAMLocal(t *testing.T) {
	c := newCheckout(t, "default-vendors.toml")
	stack := runOnSAM(t, c)
	t.Run("invoke", func(t *testing.T) {
		runEventFiles(t, stack, func(f eventFile) ([]byte, error) {
			return output(c.samLocal("invoke", f.vendor.Resource("Function"), "-e", "events/"+filepath.Base(f.path)))
		})
	})
}

func TestSAMLocalWithOtherVendors(t *testing.T) {
	runOnSAM(t, newCheckout(t, "other-vendors.toml"))
}

// runOnSAM builds the checkout and tries each of its vendors. It leaves calhook dev running.
func runOnSAM(t *testing.T, c checkout) target {
	_, err := output(c.command("sam", "build"))
	testkit.Check(t, err)
	for _, v := range c.vendors {
		binary := testkit.Must(elf.Open(filepath.Join(c.dir, ".aws-sam/build", v.Resource("Function"), "bootstrap")))
		if binary.Section(".interp") != nil || binary.Section(".symtab") != nil {
			t.Errorf("%s is not static and stripped", v.Name)
		}
		testkit.Check(t, binary.Close())
	}

	background(t, c.calhook("dev"), "4566")
	port := freePort()
	stack := overHTTP(t, "http://127.0.0.1:"+port, "http://"+dev.AWSListen)
	stack.vendors = c.vendors

	for _, v := range c.vendors {
		t.Run("a fresh event/"+v.Name, func(t *testing.T) { invokeFreshEvent(t, c, stack, v) })
	}
	t.Run("start-api", func(t *testing.T) {
		// Warm containers, because a vendor waits only a few seconds.
		background(t, c.samLocal("start-api", "--port", port, "--warm-containers", "EAGER"), port)
		runScenarios(t, stack)
	})
	return stack
}

func invokeFreshEvent(t *testing.T, c checkout, stack target, v vendors.Vendor) {
	invoke := c.samLocal("invoke", v.Resource("Function"), "-e", "-")
	invoke.Stdin = bytes.NewReader(testkit.Must(output(c.calhook("event", v.Name, "--id", "ev_fresh"))))
	reply := replyIn(output(invoke))
	if said(reply) != accepted {
		t.Fatalf("got %s (%s)", said(reply), reply.Detail)
	}
	queued := stack.Drain(v.Name)
	if len(queued) != 1 || queued[0].Vendor != v.Name || queued[0].EventID != "ev_fresh" {
		t.Errorf("the queue has %+v", queued)
	}
}
