package deadletters_test

import (
	"fmt"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/ops/deadletters"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/message"
)

func TestManyAreListedInOrderAndMovedOnce(t *testing.T) {
	const n = 305
	server := httptest.NewServer(standin.New(vendors.Calberry))
	defer server.Close()
	s := testkit.Must(stack.Find(t.Context(), stack.Options{Local: server.URL}, stack.Source{}))
	for i := range n {
		m := message.Message{Vendor: "calberry", EventID: fmt.Sprint(i), ReceivedAt: time.Unix(int64(n-i), 0), Body: []byte("{}")}
		testkit.Must(s.SQS.SendMessage(t.Context(), m.SendInput(s.Of(vendors.Calberry).DeadLetters)))
	}
	q := deadletters.Queue{Stack: s, Vendor: vendors.Calberry}
	for range 2 {
		if letters := testkit.Must(q.List(t.Context(), 0)); len(letters) != n || letters[0].EventID != "304" || letters[n-1].EventID != "0" {
			t.Fatalf("listed %d", len(letters))
		}
	}
	testkit.Check(t, q.Redrive(t.Context(), nil, func(_ deadletters.Letter, err error) { testkit.Check(t, err) }))
	if moved, left := len(testkit.Open(s.SDK).Drain("calberry")), testkit.Must(q.Count(t.Context())); moved != n || left != 0 {
		t.Errorf("%d moved, and %d left", moved, left)
	}
}
