package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/calhook/calhook/internal/testkit"
)

// A folder says where its code runs.
func TestWhatEachPartMayImport(t *testing.T) {
	for packages, unwanted := range map[string][]string{
		"functions/...":         {"internal/ops", "internal/local", "internal/testkit", "toml", "yaml", "cobra", "cloudformation", "minidyn"},
		"internal/ops/...":      {"internal/local", "internal/testkit"},
		"cmd/...":               {"internal/testkit"},
		"internal/ops/deliver":  {"internal/receiver\n"},
		"internal/ops/diagnose": {"internal/receiver\n"},
		"internal/ops/doctor":   {"internal/receiver\n"},
	} {
		imports := string(testkit.Must(exec.Command("go", "list", "-deps", "../"+packages).Output()))
		for _, name := range unwanted {
			if strings.Contains(imports, name) {
				t.Errorf("%s imports %s", packages, name)
			}
		}
	}
}
