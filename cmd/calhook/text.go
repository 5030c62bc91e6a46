package main

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/mattn/go-runewidth"
)

// wrap breaks a line between words, if f is a terminal that it would overflow. A
// command to copy is left whole.
func wrap(f *os.File, line, indent string) string {
	room := terminalWidth(f)
	if room == 0 || runewidth.StringWidth(line) <= room || strings.HasPrefix(line, " ") {
		return line
	}
	prose, command := line, ""
	if at := commandStart.FindStringIndex(line); at != nil {
		prose, command = line[:at[0]+1], "\n"+indent+"  "+line[at[0]+2:]
	}
	var out strings.Builder
	used := 0
	for word := range strings.SplitAfterSeq(prose, " ") {
		if used > len(indent) && used+runewidth.StringWidth(strings.TrimSpace(word)) >= room {
			out.WriteString("\n" + indent)
			used = len(indent)
		}
		out.WriteString(word)
		used += runewidth.StringWidth(word)
	}
	return out.String() + command
}

var commandStart = regexp.MustCompile(`: (calhook|aws|sam) `)

// fit cuts text to what is left of standard error's line after an indent.
func fit(text string, indent int) string {
	return runewidth.Truncate(text, cmp.Or(terminalWidth(os.Stderr), 120)-indent, "…")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// escape spells out whatever a terminal might act on. It uses JSON's escapes,
// so JSON keeps its meaning.
func escape(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
		return s
	}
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
