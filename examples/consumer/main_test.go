package main

import (
	"testing"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/pkg/message"
)

func TestRepeatsAndReplays(t *testing.T) {
	standIn := standin.New(testkit.Vendors...)
	c := consumer{testkit.Open((&testkit.Network{Handler: standIn}).SDK()).Ledger.Client, standin.Table}
	for i, step := range []struct {
		replayID string
		writes   int
	}{{"", 1}, {"", 1}, {"rp_1", 2}, {"rp_1", 2}, {"", 2}, {"rp_2", 3}} {
		testkit.Check(t, c.handle(t.Context(), message.Message{Vendor: "calberry", EventID: "ev", ReplayID: step.replayID}))
		if got := standIn.Usage().WriteUnits; got != step.writes {
			t.Errorf("after message %d: %d writes, want %d", i, got, step.writes)
		}
	}
	c.table = "missing"
	if c.handle(t.Context(), message.Message{Vendor: "calberry", EventID: "other"}) == nil {
		t.Error("a failed write must fail the message")
	}
}
