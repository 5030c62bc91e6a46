//go:build sam || moto || makers

package e2e

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/calhook/calhook/internal/testkit"
)

func freePort() string {
	l := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer l.Close()
	return strconv.Itoa(l.Addr().(*net.TCPAddr).Port)
}

// background starts a server, waits for its port, and stops it when the test ends.
func background(t *testing.T, cmd *exec.Cmd, port string) {
	if l, err := net.Listen("tcp", "127.0.0.1:"+port); err != nil || l.Close() != nil {
		t.Fatalf("this test needs port %s: %v", port, err)
	}
	log := testkit.Must(os.Create(filepath.Join(t.TempDir(), "log")))
	cmd.Stdout, cmd.Stderr = log, log
	testkit.Check(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		kill := time.AfterFunc(30*time.Second, func() { _ = cmd.Process.Kill() })
		defer kill.Stop()
		_ = cmd.Wait()
		if t.Failed() {
			t.Logf("%s said:\n%s", cmd, testkit.Must(os.ReadFile(log.Name())))
		}
	})
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if conn, err := net.Dial("tcp", "127.0.0.1:"+port); err == nil {
			testkit.Check(t, conn.Close())
			return
		}
	}
	t.Fatalf("%s did not start", cmd)
}
