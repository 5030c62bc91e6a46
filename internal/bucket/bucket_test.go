package bucket_test

import (
	"slices"
	"testing"
	"time"

	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/pkg/dedupe"
)

func open() bucket.Bucket {
	return testkit.Open((&testkit.Network{Handler: standin.New()}).SDK()).Bucket
}

func TestABodyMustHaveItsRecordsSize(t *testing.T) {
	b := open()
	record := dedupe.Record{Object: "bodies/calberry/a", ObjectSize: 7}
	for object, want := range map[string]string{
		"":         "the bucket gave 0 bytes for a body of 7",
		`{"a":`:    "the bucket gave 5 bytes for a body of 7",
		`{"a":12}`: "the bucket gave 8 bytes for a body of 7",
	} {
		testkit.Check(t, b.Put(t.Context(), record.Object, []byte(object)))
		body, err := b.Body(t.Context(), record)
		// The fault may be in the answer and not the object, so it is worth another try.
		if body != nil || err == nil || err.Error() != want || bucket.IsLost(err) {
			t.Errorf("got %q and %v, want the error %q", body, err, want)
		}
	}
}

func TestListRefusedKeepsToItsRange(t *testing.T) {
	b := open()
	now := time.Now().Truncate(time.Millisecond)
	ago := func(hours time.Duration) time.Time { return now.Add(-hours * time.Hour) }
	for _, hours := range []time.Duration{1, 2, 3, 169} {
		testkit.Check(t, b.Put(t.Context(), bucket.NewRef("calberry", ago(hours)).Key(), nil))
	}
	testkit.Check(t, b.Put(t.Context(), bucket.NewRef("calberry-uk", now).Key(), nil))
	testkit.Check(t, b.Put(t.Context(), "refused/calberry/notes.txt", nil))

	for name, c := range map[string]struct {
		since, until time.Time
		hours        []float64
	}{
		"no bounds":                    {hours: []float64{1, 2, 3}},
		"since is in and until is out": {since: ago(2), until: ago(1), hours: []float64{2}},
		"until tomorrow":               {until: ago(-24), hours: []float64{1, 2, 3}},
		"until before ids begin":       {until: time.Date(1027, 1, 1, 0, 0, 0, 0, time.UTC)},
	} {
		var hours []float64
		for ref, err := range b.ListRefused(t.Context(), "calberry", c.since, c.until) {
			testkit.Check(t, err)
			hours = append(hours, now.Sub(ref.At()).Hours())
		}
		if !slices.Equal(hours, c.hours) {
			t.Errorf("%s: got the ages %v, want %v", name, hours, c.hours)
		}
	}
}
