package boot

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// An Environment reads settings, and remembers each that is missing or wrong.
type Environment struct {
	Getenv func(string) string
	errs   []error
}

// Get gives a setting, or "".
func (e *Environment) Get(name string) string { return strings.TrimSpace(e.Getenv(name)) }

// Wrong notes that a setting is not what it should be.
func (e *Environment) Wrong(name, want string) {
	e.errs = append(e.errs, fmt.Errorf("%s is %q: want %s", name, e.Get(name), want))
}

// Required gives a setting that must be set.
func (e *Environment) Required(name string) string {
	if e.Get(name) == "" {
		e.errs = append(e.errs, fmt.Errorf("%s is not set", name))
	}
	return e.Get(name)
}

// Duration gives a setting that is a whole number of units.
func (e *Environment) Duration(name string, fallback, unit time.Duration, least, most int64) time.Duration {
	if e.Get(name) == "" {
		return fallback
	}
	n, err := strconv.ParseInt(e.Get(name), 10, 64)
	if err != nil || n < least || n > most {
		e.Wrong(name, fmt.Sprintf("a whole number from %d to %d", least, most))
	}
	return time.Duration(n) * unit
}

// Boolean gives a setting that is true or false.
func (e *Environment) Boolean(name string, fallback bool) bool {
	if e.Get(name) == "" {
		return fallback
	}
	b, err := strconv.ParseBool(strings.ToLower(e.Get(name)))
	if err != nil {
		e.Wrong(name, "true or false")
	}
	return b
}

// Pairs gives a required setting of the form "name=value name=value".
func (e *Environment) Pairs(name string) map[string]string {
	pairs := map[string]string{}
	for pair := range strings.FieldsSeq(e.Required(name)) {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			e.Wrong(name, "name=value pairs, with spaces between")
		}
		pairs[key] = value
	}
	return pairs
}

// Err names every setting that was missing or wrong.
func (e *Environment) Err() error { return errors.Join(e.errs...) }

// DefaultRetention is how long a record is kept unless a setting says otherwise.
const DefaultRetention = 30 * 24 * time.Hour

// Retention is at least eight days, since CalSpark can retry for seven.
func (e *Environment) Retention() time.Duration {
	return e.Duration("RETENTION_DAYS", DefaultRetention, 24*time.Hour, 8, 3650)
}
