package main

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
)

// spinner is the status line of the work in hand, if standard error is a terminal.
var spinner *progressbar.ProgressBar

// startProgress shows what is being counted, until the returned function is called.
func startProgress(what string) (stop func()) {
	if !isTerminal(os.Stderr) {
		return func() {}
	}
	spinner = progressbar.NewOptions(-1,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetDescription(what),
		progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetSpinnerChangeInterval(0), // it draws only when told, so never inside a result
		progressbar.OptionSetRenderBlankState(true))
	return func() {
		clearProgress()
		spinner = nil
	}
}

func addProgress(n int) {
	if spinner != nil {
		_ = spinner.Add(n) // a lost status line is no loss
	}
}

func clearProgress() {
	if spinner != nil {
		_ = spinner.Clear()
	}
}
