//go:build sam || makers

package e2e

import (
	"bytes"
	"fmt"
	"os/exec"
)

// output is cmd.Output, with all that a failed command said in the error.
func output(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &stderr)
	}
	return out, err
}
