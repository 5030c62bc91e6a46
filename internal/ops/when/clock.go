package when

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// timeOfDay is a time at the end of the text, such as 9am, 13:06 or 10:30:15 pm.
var timeOfDay = regexp.MustCompile(`^(?:(.*?)(?: at)? )?(\d\d?)(?::(\d\d)(?::(\d\d))?)? ?(?:([ap])\.?m\.?)?$`)

// cutClock splits off a time of day, as the hour, minute and second.
func cutClock(s string) (date string, clock [3]int, found bool) {
	m := timeOfDay.FindStringSubmatch(s)
	// A bare number is a day or a year.
	if m == nil || (m[3] == "" && m[5] == "") {
		return s, clock, false
	}
	for i := range clock {
		clock[i], _ = strconv.Atoi(m[2+i]) // a missing part is zero
	}
	twelveHour := m[5] != ""
	if clock[0] > 23 || clock[1] > 59 || clock[2] > 59 || (twelveHour && (clock[0] < 1 || clock[0] > 12)) {
		return s, [3]int{}, false
	}
	if twelveHour {
		clock[0] %= 12
	}
	if m[5] == "p" {
		clock[0] += 12
	}
	return m[1], clock, true
}

var yearless = []string{"Jan 2", "January 2", "2 Jan", "2 January"}

// parseDay reads a day that is named by its place around now. A weekday is the
// latest, and so is a date with no year, unless it is in the coming week.
func parseDay(s string, now time.Time) (time.Time, bool) {
	today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())
	switch s {
	case "", "today":
		return today, true
	case "yesterday":
		return today.AddDate(0, 0, -1), true
	}
	for back := range 7 {
		d := today.AddDate(0, 0, -back)
		name := strings.ToLower(d.Weekday().String())
		if s == name || s == name[:3] {
			return d, true
		}
	}
	for _, layout := range yearless {
		for year := now.Year() + 1; year >= now.Year()-4; year-- { // February 29 can be that far back
			d, err := time.ParseInLocation(layout+" 2006", s+" "+strconv.Itoa(year), now.Location())
			if err == nil && d.Before(today.AddDate(0, 0, 8)) {
				return d, true
			}
		}
	}
	for _, layout := range dates {
		d, err := time.ParseInLocation(layout, s, now.Location())
		if err == nil {
			return d, true
		}
	}
	return time.Time{}, false
}
