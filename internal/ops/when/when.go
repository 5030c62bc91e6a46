// Package when reads times as people type them.
package when

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

var (
	units = map[string]time.Duration{
		"s": time.Second, "sec": time.Second, "second": time.Second,
		"m": time.Minute, "min": time.Minute, "minute": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hour": time.Hour,
		"d": day, "day": day, "w": 7 * day, "week": 7 * day,
	}
	dates = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102",
		"2 Jan 2006", "2 January 2006", "2-Jan-2006", "Jan 2 2006", "January 2 2006",
	}

	term      = regexp.MustCompile(`^(\d{1,9}(?:\.\d+)?) ?([a-z]+) ?`)
	epoch     = regexp.MustCompile(`^\d{10}(\d{3})?$`)
	ambiguous = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d\d`)
)

// Parse reads an age such as "2h" or "7 days ago", a day or a date, a time of
// day, both, or Unix time. Without a zone it is in now's.
func Parse(text string, now time.Time) (time.Time, error) {
	t, _, err := parse(text, now)
	date, _, isClock := cutClock(tidy(text))
	if err == nil && isClock && date == "" && t.After(now) {
		return time.Time{}, fmt.Errorf("%q is still to come today: for the last one, write yesterday before it", text)
	}
	return t, err
}

func tidy(text string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(text, ", ", " "))), " ")
}

// ParseEnd is Parse for the end of a range: a bare date includes that day.
func ParseEnd(text string, now time.Time) (time.Time, error) {
	t, wholeDay, err := parse(text, now)
	if wholeDay {
		t = t.AddDate(0, 0, 1)
	}
	return t, err
}

func parse(text string, now time.Time) (t time.Time, wholeDay bool, err error) {
	s := tidy(text)
	switch {
	case s == "now":
		return now, false, nil
	case epoch.MatchString(s):
		n, _ := strconv.ParseInt((s + "000")[:13], 10, 64)
		return time.UnixMilli(n), false, nil
	case ambiguous.MatchString(s):
		return t, false, fmt.Errorf("%q may be day first or month first: write the year first, as in 2026-10-13", text)
	}
	if age, ok := parseAge(s); ok {
		return now.Add(-age), false, nil
	}
	date, clock, hasClock := cutClock(s)
	if d, ok := parseDay(date, now); ok && s != "" {
		return time.Date(d.Year(), d.Month(), d.Day(), clock[0], clock[1], clock[2], 0, d.Location()), !hasClock, nil
	}
	s = strings.NewReplacer(" UTC", "Z", " GMT", "Z").Replace(strings.ToUpper(s))
	for _, date := range dates {
		for _, clock := range []string{"", "T15:04:05", " 15:04:05", "T15:04", " 15:04"} {
			for _, zone := range []string{"", "Z07:00", " Z07:00", "Z0700", " Z0700"} {
				if t, err := time.ParseInLocation(date+clock+zone, s, now.Location()); err == nil {
					return t, clock == "", nil
				}
			}
		}
	}
	return t, false, fmt.Errorf("%q is not a time: write an age such as 2h or 7d, a time such as 9am or yesterday 22:00, or a date such as 2026-10-13", text)
}

func parseAge(s string) (time.Duration, bool) {
	const century = float64(36500 * day) // well short of overflow
	s = strings.TrimSuffix(strings.TrimPrefix(s, "-"), " ago")
	total := 0.0
	for m := term.FindStringSubmatch(s); m != nil; m = term.FindStringSubmatch(s) {
		name := m[2]
		if len(name) > 2 { // "hrs", but not "ms"
			name = strings.TrimSuffix(name, "s")
		}
		unit, known := units[name]
		n, _ := strconv.ParseFloat(m[1], 64)
		total += n * float64(unit)
		s = s[len(m[0]):]
		if !known || s == "" {
			return time.Duration(min(total, century)), known
		}
	}
	return 0, false
}
