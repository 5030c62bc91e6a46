package main

import (
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/term"
)

// print writes one result: value for scripts, or a line for people.
func (a *app) print(value any, format string, args ...any) {
	write(a.line(value, format, args...))
}

func (a *app) line(value any, format string, args ...any) []byte {
	line := strings.TrimRight(fmt.Sprintf(format, args...), " ")
	if a.json {
		// The values are plain structs and maps, which cannot fail.
		encoded, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
		line = string(encoded)
	}
	return []byte(escape(line) + "\n")
}

// write ends the program if its output is being lost, to a full disk for one.
func write(b []byte) {
	if _, err := os.Stdout.Write(b); err != nil {
		(&failure{err: err}).print()
		os.Exit(exitNo)
	}
}

// note tells a person something that is not the result.
func note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, escapeLines(fmt.Sprintf(format, args...)))
}

// escape spells out whatever a terminal might act on. It uses JSON's escapes,
// so JSON keeps its meaning.
func escape(s string) string {
	var out strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

func escapeLines(s string) string {
	lines := strings.Split(s, "\n")
	for i := range lines {
		lines[i] = escape(strings.ReplaceAll(strings.TrimSuffix(lines[i], "\r"), "\t", "  "))
	}
	return strings.Join(lines, "\n")
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// progress replaces the status line of a terminal. An empty text clears it.
func progress(text string) {
	if isTerminal(os.Stderr) {
		fmt.Fprint(os.Stderr, "\r\x1b[K", text)
	}
}

func localTime(t time.Time) string { return t.Local().Format(time.RFC3339) }
