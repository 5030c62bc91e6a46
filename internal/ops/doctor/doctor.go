// Package doctor checks a stack without storing, queueing or receiving anything.
package doctor

import (
	"context"
	"errors"
	"sync"

	"github.com/aws/smithy-go"

	"github.com/calhook/calhook/internal/ops/stack"
)

// A Status is how a check came out.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// A Check is one finding.
type Check struct {
	Vendor string `json:"vendor,omitzero"`
	Name   string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Hint   string `json:"hint,omitzero"`
}

// A skip is the reason why a check does not apply.
type skip string

func (s skip) Error() string { return string(s) }

const notLocal = skip("the local stand-in has no CloudWatch or SNS")

// Run makes every check, all at once.
func Run(ctx context.Context, s *stack.Stack) []Check {
	var checks []Check
	var probes []func(context.Context) (string, error)
	add := func(vendor, name, hint string, probe func(context.Context) (string, error)) {
		checks = append(checks, Check{Vendor: vendor, Name: name, Hint: hint})
		probes = append(probes, probe)
	}
	for _, v := range s.Vendors {
		p := newPatient(ctx, s, v)
		add(v.Name, "secret", "run: calhook secret set "+v.Name, p.secretUsable)
		add(v.Name, "forgery", "see the function's log", p.forgeryRefused)
		add(v.Name, "test event", "see the function's log", p.testEventAnswered)
		add(v.Name, "signatures", "if the vendor sent them, store its secret: calhook secret set "+v.Name, p.signatures)
		if v.Spec.Forward {
			add(v.Name, "destination", "check the app, or run: calhook forward set "+v.Name, p.destinationReached)
		}
		add(v.Name, "queue age", "check that the consumer is running and keeping up", p.queueAge)
		add(v.Name, "dead letters", "fix the consumer, then run: calhook dead-letters redrive "+v.Name, p.deadLetters)
		add(v.Name, "sweeper", `see "Sweeper" in the runbook`, p.sweeper)
	}
	add("", "alarms", subscribeHint(s), func(ctx context.Context) (string, error) { return subscribers(ctx, s) })

	var running sync.WaitGroup
	for i, probe := range probes {
		running.Go(func() { checks[i].settle(probe(ctx)) })
	}
	running.Wait()
	return checks
}

func (c *Check) settle(detail string, err error) {
	if reason, ok := errors.AsType[skip](err); ok {
		c.Status, c.Detail, c.Hint = Skipped, string(reason), ""
	} else if _, ok := errors.AsType[*smithy.OperationError](err); ok {
		c.Status, c.Detail, c.Hint = Failed, err.Error(), "the check itself could not run; check your credentials and permissions"
		if action := stack.Denied(err); action != "" {
			c.Hint = "the check itself could not run; you need the permission " + action
		}
	} else if err != nil {
		c.Status, c.Detail = Failed, err.Error()
	} else {
		c.Status, c.Detail, c.Hint = OK, detail, ""
	}
}
