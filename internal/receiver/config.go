package receiver

import (
	"net/url"
	"strings"
	"time"

	"github.com/calhook/calhook/internal/boot"
	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/pkg/dedupe"
	"github.com/calhook/calhook/pkg/verify"
)

// Config is one function's settings.
type Config struct {
	Table, QueueURL, SecretID string
	// With no Bucket there are no large bodies, and no refusal is kept.
	Bucket string

	Tolerance   time.Duration
	Retention   time.Duration
	KeepBodies  bool
	KeepRefused bool
	// SignatureHeaders are those of the stack's vendors that have no preset.
	SignatureHeaders []string
}

// LoadConfig reads the settings, and names every one that is missing or wrong.
func LoadConfig(getenv func(string) string) (Config, error) {
	e := boot.Environment{Getenv: getenv}
	c := Config{
		Table:    e.Required("TABLE_NAME"),
		QueueURL: e.Required("QUEUE_URL"),
		SecretID: e.Required("SECRET_ID"),
		Bucket:   e.Get("BUCKET"),
		// The template stops at 300. More is for events/, whose time is fixed.
		Tolerance:        e.Duration("TOLERANCE_SECONDS", verify.DefaultTolerance, time.Second, 1, 1<<32),
		Retention:        e.Retention(),
		KeepBodies:       e.Boolean("KEEP_BODIES", true),
		SignatureHeaders: strings.Fields(e.Get("SIGNATURE_HEADERS")),
	}
	c.KeepRefused = e.Boolean("KEEP_REFUSED", true) && c.KeepBodies && c.Bucket != ""
	u, err := url.Parse(c.QueueURL)
	if c.QueueURL != "" && (err != nil || u.Host == "" || !strings.HasSuffix(u.Path, ".fifo")) {
		e.Wrong("QUEUE_URL", "the URL of a FIFO queue, ending in .fifo")
	}
	return c, e.Err()
}

// MaxBody is the largest body that the function takes.
func (c Config) MaxBody() int {
	if c.Bucket == "" {
		return dedupe.MaxBody
	}
	return gateway.MaxBody
}
