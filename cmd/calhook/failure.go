package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/calhook/calhook/internal/ops/stack"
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
	hint := f.hint
	action := stack.Denied(f.err)
	switch {
	case action != "" && (hint == "" || hint == remoteHint):
		hint = "you need the permission " + action
	case action != "":
		hint = "you need the permission " + action + "; then " + hint
	}
	if hint != "" {
		note("hint: %s", escape(hint))
	}
}

func usage(err error) error { return &failure{exitUsage, err, ""} }

func usagef(format string, args ...any) error { return usage(fmt.Errorf(format, args...)) }

const remoteHint = "check your credentials and your connection, then try again"

// remote wraps an error from AWS.
func remote(err error) error {
	if err == nil {
		return nil
	}
	return &failure{exitRemote, err, remoteHint}
}

// stoppedOrRemote is for an error that Ctrl-C may have caused.
func stoppedOrRemote(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return &failure{exitInterrupted, errors.New("interrupted"), ""}
	}
	return remote(err)
}
