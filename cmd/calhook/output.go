package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/calhook/calhook/internal/ops/diagnose"
)

// print writes one result: value for scripts, or a line for people.
func (a *app) print(value any, format string, args ...any) {
	if a.json {
		write(jsonLine(value))
		return
	}
	write([]byte(wrap(os.Stdout, textOf(format, args...), "") + "\n"))
}

// printState is print for a line that starts with how something stands.
func (a *app) printState(value any, state string, width int, format string, args ...any) {
	write(a.stateLine(value, state, width, format, args...))
}

func (a *app) stateLine(value any, state string, width int, format string, args ...any) []byte {
	if a.json {
		return jsonLine(value)
	}
	line := wrap(os.Stdout, fmt.Sprintf("%-*s  %s", width, state, textOf(format, args...)), strings.Repeat(" ", width+2))
	return []byte(paint(state) + strings.TrimPrefix(line, state) + "\n")
}

func textOf(format string, args ...any) string {
	return escape(strings.TrimRight(fmt.Sprintf(format, args...), " "))
}

func jsonLine(value any) []byte {
	encoded, err := json.Marshal(value,
		json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))
	if err != nil { // a stored body that is not JSON, which no receiver stores
		quit(err)
	}
	return []byte(escape(string(encoded)) + "\n")
}

// printFields prints names and values. A value's first word may be a state.
func printFields(fields [][2]string) {
	for _, field := range fields {
		const indent = "          "
		name, value := fmt.Sprintf("%-9s ", field[0]), escape(cmp.Or(field[1], "unknown"))
		value = strings.TrimPrefix(wrap(os.Stdout, name+value, indent), name)
		if field[0] == "State" || field[0] == "Result" || field[0] == "Delivery" {
			word, _, _ := strings.Cut(value, " ")
			value = paint(word) + value[len(word):]
		}
		write([]byte(name + value + "\n"))
	}
}

// printIndented shows a body for reading, so not its exact bytes.
func printIndented(body []byte) {
	const most = 16 << 10
	indented := jsontext.Value(bytes.Clone(body))
	// Indenting multiplies the size of what is nested deep.
	if diagnose.TooDeep(string(body)) || indented.Indent(jsontext.WithIndent("  ")) != nil {
		indented = body
	}
	write([]byte("\n" + escapeLines(strings.ToValidUTF8(string(indented[:min(len(indented), most)]), "\uFFFD")) + "\n"))
	if len(indented) > most {
		note("That is only the start. --body prints it all.")
	}
}

// writeBody gives the exact bytes, except to a terminal.
func writeBody(body []byte) {
	if stdoutIsTerminal() {
		body = []byte(escapeLines(string(body)) + "\n")
	}
	write(body)
}

// write ends the program if its output is being lost, to a full disk for one.
func write(b []byte) {
	err := tryWrite(b)
	if err != nil {
		quit(err)
	}
}

func quit(err error) {
	(&failure{err: err}).print()
	os.Exit(exitNo)
}

func tryWrite(b []byte) error {
	if stdoutIsTerminal() {
		clearProgress()
	}
	_, err := os.Stdout.Write(b)
	return err
}

// note tells a person something that is not the result.
func note(format string, args ...any) {
	clearProgress()
	for line := range strings.SplitSeq(escapeLines(fmt.Sprintf(format, args...)), "\n") {
		fmt.Fprintln(os.Stderr, wrap(os.Stderr, line, ""))
	}
}
