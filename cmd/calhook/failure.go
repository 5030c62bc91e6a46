package main

import (
	"context"
	"errors"
	"fmt"
)

const (
	exitNo          = 1
	exitUsage       = 2
	exitRemote      = 3
	exitInterrupted = 130
)

// A failure is an error with an exit code, and what to do about it.
type failure struct {
	code int
	err  error
	hint string
}

func (f *failure) Error() string { return f.err.Error() }

func (f *failure) print() {
	note("calhook: %v", f)
	if f.hint != "" {
		note("hint: %s", escape(f.hint))
	}
}

func usage(err error) error { return &failure{exitUsage, err, ""} }

func usagef(format string, args ...any) error { return usage(fmt.Errorf(format, args...)) }

// remote wraps an error from AWS.
func remote(err error) error {
	if err == nil {
		return nil
	}
	return &failure{exitRemote, err, "check your credentials and permissions, then try again"}
}

// stoppedOrRemote is for an error that Ctrl-C may have caused.
func stoppedOrRemote(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return &failure{exitInterrupted, errors.New("interrupted"), ""}
	}
	return remote(err)
}
