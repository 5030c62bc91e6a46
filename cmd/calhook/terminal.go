package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/fatih/color"
	"golang.org/x/term"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

var stdoutIsTerminal = sync.OnceValue(func() bool { return isTerminal(os.Stdout) })

// terminalWidth is zero for anything but a terminal.
func terminalWidth(f *os.File) int {
	width, _, _ := term.GetSize(int(f.Fd()))
	return max(width, 0)
}

// paint colours a word that says how something stands. The library leaves it
// plain for a pipe, or under NO_COLOR.
func paint(state string) string {
	switch state {
	case "ok", "queued", "accepted", "delivered", "replayed", "finished", "erased", "redriven", "valid":
		return color.GreenString("%s", state)
	case "pending", "waiting", "skipped", "duplicate", "test":
		return color.YellowString("%s", state)
	case "failed", "dead", "invalid":
		return color.RedString("%s", state)
	}
	if strings.Contains(state, "_") { // every refusal's result
		return color.RedString("%s", state)
	}
	return state
}

func localTime(t time.Time) string { return t.Local().Format(time.RFC3339) }

// rowTime is short on a terminal, to leave room for the id.
func rowTime(t time.Time) string {
	if stdoutIsTerminal() {
		return t.Local().Format("Jan 02 15:04:05")
	}
	return localTime(t)
}

// confirm asks before a change. With no terminal, only --yes can agree.
func confirm(format string, args ...any) error {
	if !isTerminal(os.Stdin) {
		return errCannotAsk
	}
	fmt.Fprint(os.Stderr, escape(fmt.Sprintf(format, args...)), " [y/N] ")
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is no
	answer = strings.ToLower(strings.TrimSpace(answer))
	if answer != "y" && answer != "yes" {
		return &failure{exitNo, errors.New("nothing was changed"), ""}
	}
	return nil
}

var errCannotAsk = &failure{exitUsage, errors.New("this needs confirming, and there is no terminal to ask on"),
	"check it with --dry-run, then pass --yes"}
