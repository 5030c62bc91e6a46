package ahead_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/calhook/calhook/internal/ahead"
)

func TestOrderAndBounds(t *testing.T) {
	numbers := make([]int, 100)
	for i := range numbers {
		numbers[i] = i
	}
	for want, limit := range map[int64]ahead.Limit[int]{
		8: {Items: 8},
		3: {Items: 8, Bytes: 30, Size: func(int) int { return 10 }},
		1: {Items: 8, Bytes: 30, Size: func(int) int { return 99 }},
	} {
		synctest.Test(t, func(t *testing.T) {
			var started atomic.Int64
			var used, most int64
			for n, err := range ahead.Map(t.Context(), ahead.Each(numbers), limit, func(_ context.Context, n int) (int, error) {
				started.Add(1)
				time.Sleep(time.Duration(7-n%7) * time.Second)
				return n, nil
			}) {
				synctest.Wait()
				if int64(n) != used || err != nil {
					t.Fatalf("got %d, %v in place %d", n, err, used)
				}
				most = max(most, started.Load()-used)
				used++
			}
			if used != 100 || most != want {
				t.Errorf("used %d, with up to %d in hand, want %d", used, most, want)
			}
		})
	}
}

func TestAnErrorComesInItsPlaceAndEndsIt(t *testing.T) {
	var got []any
	for n, err := range ahead.Map(t.Context(), ahead.Each([]int{1, 2, 3, 4}), ahead.Limit[int]{Items: 4}, func(_ context.Context, n int) (int, error) {
		if n == 3 {
			return 0, errors.New("three")
		}
		return n, nil
	}) {
		got = append(got, n, err)
	}
	if fmt.Sprint(got) != "[1 <nil> 2 <nil> 0 three]" {
		t.Errorf("got %v", got)
	}
}
