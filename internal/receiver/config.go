package receiver

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/calhook/calhook/pkg/verify"
)

const (
	day = 24 * time.Hour

	// DefaultRetention is how long a record is kept unless a setting says otherwise.
	DefaultRetention = 30 * day
)

// Config is one function's settings.
type Config struct {
	Table, QueueURL, SecretID string

	Tolerance  time.Duration
	Retention  time.Duration
	KeepBodies bool
	// SignatureHeaders are those of the stack's vendors that have no preset.
	SignatureHeaders []string
}

// LoadConfig reads the settings, and names every one that is missing or wrong.
func LoadConfig(getenv func(string) string) (Config, error) {
	e := environment{getenv: getenv}
	c := Config{
		Table:    e.required("TABLE_NAME"),
		QueueURL: e.required("QUEUE_URL"),
		SecretID: e.required("SECRET_ID"),
		// The template stops at 300. More is for events/, whose time is fixed.
		Tolerance: e.duration("TOLERANCE_SECONDS", verify.DefaultTolerance, time.Second, 1, 1<<32),
		// CalSpark can retry for seven days.
		Retention:        e.duration("RETENTION_DAYS", DefaultRetention, day, 8, 3650),
		KeepBodies:       e.boolean("KEEP_BODIES", true),
		SignatureHeaders: strings.Fields(e.get("SIGNATURE_HEADERS")),
	}
	if u, err := url.Parse(c.QueueURL); c.QueueURL != "" && (err != nil || u.Host == "" || !strings.HasSuffix(u.Path, ".fifo")) {
		e.wrong("QUEUE_URL", "the URL of a FIFO queue, ending in .fifo")
	}
	return c, errors.Join(e.errs...)
}

type environment struct {
	getenv func(string) string
	errs   []error
}

func (e *environment) get(name string) string { return strings.TrimSpace(e.getenv(name)) }

func (e *environment) wrong(name, want string) {
	e.errs = append(e.errs, fmt.Errorf("%s is %q: want %s", name, e.get(name), want))
}

func (e *environment) required(name string) string {
	if e.get(name) == "" {
		e.errs = append(e.errs, fmt.Errorf("%s is not set", name))
	}
	return e.get(name)
}

func (e *environment) duration(name string, fallback, unit time.Duration, least, most int64) time.Duration {
	if e.get(name) == "" {
		return fallback
	}
	n, err := strconv.ParseInt(e.get(name), 10, 64)
	if err != nil || n < least || n > most {
		e.wrong(name, fmt.Sprintf("a whole number from %d to %d", least, most))
	}
	return time.Duration(n) * unit
}

func (e *environment) boolean(name string, fallback bool) bool {
	if e.get(name) == "" {
		return fallback
	}
	b, err := strconv.ParseBool(strings.ToLower(e.get(name)))
	if err != nil {
		e.wrong(name, "true or false")
	}
	return b
}
