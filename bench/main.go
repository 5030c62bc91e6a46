// Command bench measures the built functions and commands beside their peers and the
// last release, and computes the monthly bill.
//
// It prints Markdown, and talks only to servers of its own on
// loopback. docs/performance.md gives the method.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/calhook/calhook/internal/testkit"
)

var (
	only      = flag.String("only", "", "run only these `sections`, separated by commas")
	chartPath = flag.String("chart", "", "write the peers section's chart to this SVG `file`")
	seed      = flag.Uint64("seed", 1, "the seed of the event bodies")
	quick     = flag.Bool("quick", false, "use small sizes, to check the benchmarks and not to measure")

	workDir string // binaries and certificates
)

type section struct {
	name string
	run  func()
}

var sections = []section{
	{"peers", peers}, {"trouble", troubles}, {"memory", memorySizes}, {"vendors", everyVendor}, {"requests", requests},
	{"soak", soak}, {"forward", forwarding}, {"ledger", longLedger}, {"large", largeLedgers}, {"chores", chores},
	{"verify", verifiers}, {"dev", devUnderLoad}, {"cost", cost},
}

// sized picks a count for a full run, or for a quick one.
func sized(full, small int) int {
	if *quick {
		return small
	}
	return full
}

func main() {
	flag.Parse()
	chosen := sections
	if *only != "" {
		chosen = nil
		for name := range strings.SplitSeq(*only, ",") {
			i := slices.IndexFunc(sections, func(s section) bool { return s.name == strings.TrimSpace(name) })
			if i < 0 {
				log.Fatalf("there is no section %q: see docs/performance.md", name)
			}
			chosen = append(chosen, sections[i])
		}
	}

	workDir = testkit.Must(os.MkdirTemp("", "calhook-bench"))
	defer os.RemoveAll(workDir)
	build("..", workDir, "./functions/...", "./cmd/calhook")
	build(".", workDir, "./plaingo")
	buildRelease()
	makeCertificates()

	fmt.Printf("%s, Node.js %s, %d cores\n", runtime.Version(), strings.TrimSpace(string(testkit.Must(exec.Command("node", "-v").Output()))), runtime.NumCPU())
	for _, s := range chosen {
		fmt.Printf("\n## %s\n", s.name)
		log.Printf("%s took %.0f s", s.name, timed(s.run)/1000)
	}
}

// build uses the flags that "sam build" does.
func build(dir, out string, packages ...string) {
	cmd := exec.Command("go", append([]string{"build", "-trimpath", "-tags", "lambda.norpc", "-ldflags", "-s -w", "-o", out}, packages...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	testkit.Must(0, cmd.Run())
}

// buildRelease uses the archive that "make bench" makes.
func buildRelease() {
	source := work("release-source")
	testkit.Must(0, os.Mkdir(source, 0o700))
	unpack := exec.Command("tar", "--no-same-owner", "-xf", "../bin/release.tar", "-C", source)
	unpack.Stderr = os.Stderr
	testkit.Must(0, unpack.Run())
	build(source, work("release")+"/", "./functions/calberry", "./cmd/calhook")
}

func work(name string) string { return filepath.Join(workDir, name) }
