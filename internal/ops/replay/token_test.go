package replay_test

import (
	"encoding/base64"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/calhook/calhook/internal/ops/replay"
	"github.com/calhook/calhook/internal/testkit"
)

func longPlan() replay.Plan {
	return replay.Plan{Vendor: "calberry", ReplayID: "rp", IDs: slices.Repeat([]string{"ev_1"}, 3000)}
}

func TestALongTokenNeedsItsFile(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	word, file, err := longPlan().Save()
	testkit.Check(t, err)
	testkit.Check(t, os.Remove(file))
	if _, err := replay.ParseToken(word); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestWithNoPlaceForAFileTheTokenIsWhole(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	word, _, err := longPlan().Save()
	if diff := cmp.Diff(longPlan(), testkit.Must(replay.ParseToken(word))); diff != "" || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%v: %s", err, diff)
	}
}

func FuzzDecodedToken(f *testing.F) {
	f.Add(`{"Vendor":"calberry","ReplayID":"rp","IDs":["a"],"Range":{"Types":["b"]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, `\`) || strings.Contains(text, "File") {
			return // it may name a file outside the test
		}
		plan, err := replay.ParseToken(base64.RawURLEncoding.EncodeToString([]byte(text)))
		if err == nil && plan.ReplayID == "" {
			t.Error("accepted with no replay id")
		}
	})
}
