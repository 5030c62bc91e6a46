package when_test

import (
	"strings"
	"testing"
	"time"

	"github.com/calhook/calhook/internal/ops/when"
)

var (
	now       = time.Date(2026, 10, 13, 14, 0, 0, 0, time.FixedZone("", 2*60*60))
	spellings = map[string][]string{
		"2026-10-13T10:00:00Z": {
			"2h", " 2H\r", "-2h", "120m", "2 hours ago", "1h60min", "2 hrs", "1791885600", "1791885600000", "2026-10-13T10:00:00.000Z",
			"2026-10-13t10:00:00z", "2026-10-13 12:00", "2026-10-13 10:00:00 UTC", "2026-10-13T11:00:00+01:00", "2026-10-13 11:00 +0100",
		},
		"2026-10-06T12:00:00Z": {"7d", "1w", "6.5d 12h", "7 days"},
		"2026-10-12T22:00:00Z": {"today", "2026-10-13", "2026/10/13", "20261013", "13 Oct 2026", "October 13, 2026", "13-oct-2026"},
	}
)

func TestParse(t *testing.T) {
	for want, texts := range spellings {
		for _, text := range texts {
			if got, err := when.Parse(text, now); err != nil || got.UTC().Format(time.RFC3339) != want {
				t.Errorf("%q: got %s, %v, want %s", text, got, err, want)
			}
		}
	}
	for text, cause := range map[string]string{"01/02/2026": "day first", "2": "not a time", "5ms": "not a time", "2 months": "not a time", "2026-02-30": "not a time", "": "not a time"} {
		if _, err := when.Parse(text, now); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v", text, err)
		}
	}
	if end, _ := when.ParseEnd("2026-10-13", now); end.Sub(now) != 10*time.Hour {
		t.Errorf("the day ends at %s", end)
	}
}

func FuzzParse(f *testing.F) {
	for _, texts := range spellings {
		for _, text := range texts {
			f.Add(text)
		}
	}
	f.Add("999999999w 999999999w ago")
	f.Add("20:00")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := when.Parse(text, now)
		if err == nil && strings.HasSuffix(text, " ago") && got.After(now) {
			t.Fatalf("an age gave %s", got)
		}
		end, endErr := when.ParseEnd(text, now)
		if err != nil && strings.Contains(err.Error(), "still to come") && end.After(now) {
			return // later today can end a range, but not start one
		}
		if (err == nil) != (endErr == nil) || end.Before(got) {
			t.Fatalf("starts at %s (%v), but ends at %s (%v)", got, err, end, endErr)
		}
	})
}

func TestDaysAndTimesOfDay(t *testing.T) {
	saturday := time.Date(2027, 1, 2, 14, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"Yesterday 22:00": "2027-01-01 22:00:00", "yesterday at 10 PM": "2027-01-01 22:00:00", "today 12am": "2027-01-02 00:00:00",
		"9am": "2027-01-02 09:00:00", "12:30 p.m.": "2027-01-02 12:30:00", "13:06": "2027-01-02 13:06:00", "9:05:07": "2027-01-02 09:05:07",
		"Jan 2": "2027-01-02 00:00:00", "30 December": "2026-12-30 00:00:00", "Dec 30, 9am": "2026-12-30 09:00:00", "feb 29": "2024-02-29 00:00:00",
		"monday": "2026-12-28 00:00:00", "2026-10-13 9pm": "2026-10-13 21:00:00",
		"22:00": "still to come", "13pm": "not a time", "24:00": "not a time", "9": "not a time", "feb 30": "not a time",
	} {
		got, err := when.Parse(text, saturday)
		if got.Format(time.DateTime) != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q: got %s, %v", text, got, err)
		}
	}
}
