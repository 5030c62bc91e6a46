//go:build sam

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/internal/vendors/file"
)

// A checkout is a copy of the working tree with a calhook.toml of the test's own.
type checkout struct {
	dir     string
	vendors vendors.List
}

// Uncommitted work counts; what git ignores does not.
const copyTree = `git ls-files -z --cached --others --exclude-standard | tar -c --null -T - --ignore-failed-read | tar -xo -C "$1"`

// newCheckout takes a file in testdata, and runs "calhook generate" on it.
func newCheckout(t *testing.T, vendorsFile string) checkout {
	c := checkout{dir: t.TempDir()}
	copier := exec.Command("bash", "-o", "pipefail", "-c", copyTree, "bash", c.dir)
	copier.Dir = ".."
	testkit.Must(output(copier))

	text := testkit.Must(os.ReadFile(filepath.Join("testdata", vendorsFile)))
	testkit.Check(t, os.WriteFile(filepath.Join(c.dir, "calhook.toml"), text, 0o600))
	testkit.Must(output(c.calhook("generate")))
	c.vendors = testkit.Must(file.Parse(text))
	return c
}

// command is as a user types it in the checkout.
func (c checkout) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = c.dir
	return cmd
}

func (c checkout) calhook(args ...string) *exec.Cmd {
	return c.command(filepath.Join(binaries, "calhook"), args...)
}

// samLocal adds $SAM_LOCAL_FLAGS, for a machine that cannot pull AWS's image.
func (c checkout) samLocal(args ...string) *exec.Cmd {
	return c.command("sam", slices.Concat([]string{"local"}, args, strings.Fields(os.Getenv("SAM_LOCAL_FLAGS")))...)
}
