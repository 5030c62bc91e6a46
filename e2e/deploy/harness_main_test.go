//go:build deploy

package deploy

import (
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	repository = "../.."
	region     = "us-east-1"
	emulator   = "http://127.0.0.1:4566"
	// The side door is CloudFormation with URL outputs that reach the emulator; see emulator.py.
	sideDoor = "http://127.0.0.1:4567"
)

// scratch holds all that the run writes, but for Go's caches.
var scratch string

func TestMain(m *testing.M) {
	err := runWithEmulator(m)
	if err != nil {
		log.Fatal(err)
	}
}

// The emulator and its functions end with this process, which .ci/isolated makes the first of its namespace.
func runWithEmulator(m *testing.M) error {
	if os.Getenv("CALHOOK_ISOLATED") == "" {
		return errors.New(`these tests need a network of their own: run "make test-deploy"`)
	}
	var err error
	scratch, err = os.MkdirTemp("", "calhook-deploy")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	err = setEnvironment()
	if err != nil {
		return err
	}
	err = trustApps()
	if err != nil {
		return err
	}
	err = startEmulator()
	if err != nil {
		return err
	}
	m.Run()
	return nil
}

// setEnvironment replaces the user's AWS and SAM settings, for this process and all that it starts.
func setEnvironment() error {
	var errs []error
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "AWS_") || strings.HasSuffix(strings.ToUpper(name), "_PROXY") || name == "CALHOOK_SECRET" {
			errs = append(errs, os.Unsetenv(name))
		}
	}
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID":           "test",
		"AWS_SECRET_ACCESS_KEY":       "test",
		"AWS_REGION":                  region,
		"AWS_DEFAULT_REGION":          region,
		"AWS_ENDPOINT_URL":            emulator,
		"AWS_EC2_METADATA_DISABLED":   "true",
		"AWS_CONFIG_FILE":             os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"SAM_CLI_TELEMETRY":           "0",
		"SAM_CLI_POLL_DELAY":          "0.5",
		"__SAM_CLI_APP_DIR":           scratch,
		"GOPROXY":                     "off",
		"TMPDIR":                      scratch,
	} {
		errs = append(errs, os.Setenv(name, value))
	}
	// Otherwise SAM looks for a newer version of itself.
	checked := fmt.Appendf(nil, `{"lastVersionCheck": %d}`, time.Now().Unix())
	errs = append(errs, os.WriteFile(filepath.Join(scratch, "metadata.json"), checked, 0o600))
	return errors.Join(errs...)
}

func startEmulator() error {
	logFile, err := os.Create(filepath.Join(repository, "bin/emulator.log"))
	if err != nil {
		return err
	}
	defer logFile.Close()

	cmd := exec.Command(filepath.Join(repository, ".venv/ministack/bin/python"), "emulator.py")
	cmd.Env = append(os.Environ(),
		"AUTH=true", // enforce IAM
		"BIND_HOST=127.0.0.1",
		"MINISTACK_HOST=127.0.0.1",
		"SFTP_ENABLED=0",
		"IOT_MTLS_ENABLED=0",
		"DOCKER_HOST=unix://"+filepath.Join(scratch, "no-docker"),
	)
	cmd.Stdout = logFile
	cmd.Stderr = logFile
	err = cmd.Start()
	if err != nil {
		return err
	}
	if !within(time.Minute, emulatorListens) {
		return errors.New("the emulator did not start: see bin/emulator.log")
	}
	return nil
}

func emulatorListens() bool {
	conn, err := net.Dial("tcp", strings.TrimPrefix(emulator, "http://"))
	return err == nil && conn.Close() == nil
}
