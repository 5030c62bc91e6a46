package main

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"
)

const (
	gutter = "  "
	// heldRows is how many rows are seen before the columns are sized.
	heldRows = 200
	// narrowest is the least that a column is cut to.
	narrowest = 10
)

// A column is cut to fit a terminal only if it is elastic. Ids never are, since
// people copy them.
type column struct {
	heading  string
	elastic  bool
	optional bool // it is left out if the terminal is still too narrow
	state    bool // its words get colours
}

// A table prints rows as they come, or with --json one object for each.
type table struct {
	json    bool
	columns []column
	held    [][]string
	widths  []int
	room    int // the terminal's width, or zero for a pipe
	rows    int
	began   time.Time
}

func (a *app) table(columns ...column) *table {
	return &table{json: a.json, columns: columns, room: terminalWidth(os.Stdout), began: time.Now()}
}

func (t *table) add(value any, cells ...string) {
	t.rows++
	if t.json {
		write(jsonLine(value))
		return
	}
	for i := range cells {
		cells[i] = escape(cmp.Or(cells[i], "-"))
	}
	t.held = append(t.held, cells)
	if t.widths != nil || len(t.held) == heldRows {
		t.flush()
	}
}

// flushIfSlow keeps a long search from sitting on what it has found.
func (t *table) flushIfSlow() {
	if time.Since(t.began) > time.Second {
		t.flush()
	}
}

// flush prints the rows in hand. The first call with any settles the columns.
func (t *table) flush() {
	if t.held == nil {
		return
	}
	if t.widths == nil {
		headings := make([]string, len(t.columns))
		for i, c := range t.columns {
			headings[i] = c.heading
		}
		t.held = append([][]string{headings}, t.held...)
		t.widths = t.measure()
	}
	var out strings.Builder
	for _, cells := range t.held {
		out.WriteString(t.render(cells))
	}
	t.held = nil
	write([]byte(out.String()))
}

// measure fits the columns to their content, and then to the terminal.
func (t *table) measure() []int {
	widths := make([]int, len(t.columns))
	total := len(gutter) * (len(widths) - 1)
	for i := range widths {
		for _, cells := range t.held {
			widths[i] = max(widths[i], runewidth.StringWidth(cells[i]))
		}
		total += widths[i]
	}
	// What the elastic columns cannot give up, the optional ones must.
	least := total
	for i, width := range widths {
		least -= width - t.narrowed(i, width)
	}
	for i, c := range slices.Backward(t.columns) {
		if t.room > 0 && least > t.room && c.optional {
			total -= widths[i] + len(gutter)
			least -= t.narrowed(i, widths[i]) + len(gutter)
			widths[i] = 0
		}
	}
	for ; t.room > 0 && total > t.room; total-- {
		widest := -1
		for i, c := range t.columns {
			if c.elastic && widths[i] > narrowest && (widest < 0 || widths[i] > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			break
		}
		widths[widest]--
	}
	return widths
}

func (t *table) narrowed(i, width int) int {
	if t.columns[i].elastic {
		return min(width, narrowest)
	}
	return width
}

// widen gives a column what a later row needs, as far as the terminal allows.
func (t *table) widen(i, want int) {
	if t.room > 0 {
		spare := t.room + len(gutter)
		for _, width := range t.widths {
			if width > 0 {
				spare -= width + len(gutter)
			}
		}
		want = min(want, t.widths[i]+spare)
	}
	t.widths[i] = max(t.widths[i], want)
}

func (t *table) render(cells []string) string {
	var line strings.Builder
	for i, cell := range cells {
		if t.widths[i] == 0 {
			continue
		}
		t.widen(i, runewidth.StringWidth(cell))
		if t.columns[i].elastic && t.room > 0 {
			cell = runewidth.Truncate(cell, t.widths[i], "…")
		}
		padding := max(t.widths[i]-runewidth.StringWidth(cell), 0)
		if t.columns[i].state {
			cell = paint(cell)
		}
		line.WriteString(cell)
		if i < len(cells)-1 {
			line.WriteString(strings.Repeat(" ", padding) + gutter)
		}
	}
	return line.String() + "\n"
}
