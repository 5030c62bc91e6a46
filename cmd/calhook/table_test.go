package main

import "testing"

func TestATableFitsItsTerminal(t *testing.T) {
	const id = "72d3162e-cc78-11e3-81ab-4c9367dc0958"
	for room, want := range map[int]string{
		0:  "github  pull_request_review_comment  " + id + "\n",
		73: "github  pull_request_review_comment  " + id + "\n",
		64: "github  pull_request_revi…  " + id + "\n",
		52: "pull_request_…  " + id + "\n",
		20: "pull_requ…  " + id + "\n",
	} {
		row := []string{"github", "pull_request_review_comment", id}
		table := &table{room: room, held: [][]string{row}, columns: []column{{optional: true}, {elastic: true}, {}}}
		table.widths = table.measure()
		if got := table.render(row); got != want {
			t.Errorf("in %d columns: got %q", room, got)
		}
	}
}

func TestALaterRowWidensItsColumn(t *testing.T) {
	table := &table{room: 20, held: [][]string{{"日本", "1"}}, columns: []column{{elastic: true}, {}}}
	table.widths = table.measure()
	got := table.render([]string{"a", "1"}) + table.render([]string{"booking.created", "2"}) + table.render([]string{"booking.rescheduled", "3"})
	if want := "a     1\nbooking.created  2\nbooking.reschedu…  3\n"; got != want {
		t.Errorf("got %q", got)
	}
}
