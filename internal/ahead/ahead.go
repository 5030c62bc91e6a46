// Package ahead works on the next items of a sequence while the caller uses the
// first, so that calls to AWS overlap and their results still come in order.
package ahead

import (
	"context"
	"iter"
)

// A Limit bounds what is started and not yet used. One item is always allowed.
type Limit[In any] struct {
	Items int
	// Size, if set, is the memory that an item's result takes, and Bytes bounds its sum.
	Size  func(In) int
	Bytes int
}

type job[Out any] struct {
	size int
	done chan struct{}
	out  Out
	err  error
}

// Map gives f's result for each item, and ends after the first error. It starts
// with one item at a time and widens, so a caller that wants little pays little.
func Map[In, Out any](ctx context.Context, items iter.Seq2[In, error], limit Limit[In], f func(context.Context, In) (Out, error)) iter.Seq2[Out, error] {
	return func(yield func(Out, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var queue []*job[Out]
		held, width := 0, 1
		yieldFirst := func() bool {
			first := queue[0]
			<-first.done
			queue[0] = nil
			queue = queue[1:]
			held -= first.size
			width = min(2*width, limit.Items)
			return yield(first.out, first.err) && first.err == nil
		}

		for item, err := range items {
			j := &job[Out]{done: make(chan struct{}), err: err}
			if err != nil {
				close(j.done)
				queue = append(queue, j)
				break
			}
			if limit.Size != nil {
				j.size = limit.Size(item)
			}
			for len(queue) > 0 && held+j.size > limit.Bytes {
				if !yieldFirst() {
					return
				}
			}
			queue = append(queue, j)
			held += j.size
			go func() {
				defer close(j.done)
				j.out, j.err = f(ctx, item)
			}()
			if len(queue) >= width && !yieldFirst() {
				return
			}
		}
		for len(queue) > 0 {
			if !yieldFirst() {
				return
			}
		}
	}
}

// Each makes a slice a sequence for Map.
func Each[T any](items []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}
