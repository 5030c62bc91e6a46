package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
)

// interruptible turns the first Ctrl-C into a cancellation. The second kills.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// outliveTerminal is for work that must say where it stopped. From here to the
// program's end, a closed pipe is an error from the write, and a hang-up, which
// often comes twice, only calls stop.
func outliveTerminal(stop context.CancelCauseFunc) {
	signal.Ignore(syscall.SIGPIPE)
	if signal.Ignored(syscall.SIGHUP) { // under nohup, the work goes on
		return
	}
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	go func() {
		<-hangUps
		stop(errors.New("the terminal hung up"))
	}()
}
