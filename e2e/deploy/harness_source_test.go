//go:build deploy

package deploy

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// A source gives a folder with one version of calhook, after "sam build" and
// "make build". Each is built once, if a test asks for it.
type source func() (dir string, err error)

var (
	workingTree  = builtFrom("working-tree", withVendors("default-vendors.toml"))
	otherVendors = builtFrom("other-vendors", withVendors("other-vendors.toml"))
	// The Makefile writes this archive.
	release = builtFrom("release", `tar -xo -f bin/release.tar -C "$1"`)
)

// withVendors unpacks the working tree, with a file of e2e/testdata as its calhook.toml.
// Uncommitted work counts; what git ignores does not.
func withVendors(file string) string {
	return `git ls-files -z --cached --others --exclude-standard | tar -c --null -T - --ignore-failed-read | tar -xo -C "$1"
		cp e2e/testdata/` + file + ` "$1/calhook.toml"
		make -C "$1" generate`
}

// builtFrom takes a script that, run in the repository, unpacks the source into the folder $1.
// It cannot keep the owners of files (tar -o), since the namespace knows only one user.
func builtFrom(name, unpack string) source {
	return sync.OnceValues(func() (string, error) {
		dir := filepath.Join(scratch, name)
		err := os.Mkdir(dir, 0o700)
		if err != nil {
			return "", err
		}
		return dir, script(repository, unpack+`; cd "$1"; sam build; make build`, dir)
	})
}

// samBucket has SAM make its bucket for code, which first deploys at the same moment would race to do.
var samBucket = sync.OnceValue(func() error {
	return script(scratch, `
		echo 'Resources: {Topic: {Type: AWS::SNS::Topic}}' >any.yaml
		sam package --template-file any.yaml --resolve-s3`)
})

func script(dir, text string, args ...string) error {
	cmd := exec.Command("bash", append([]string{"-euo", "pipefail", "-c", text, "bash"}, args...)...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", text, err, output)
	}
	return nil
}
