package localaws

import (
	"container/list"
	"crypto/rand"
	"strings"
	"time"
)

// The queues' settings. A test holds them to template.yaml.
const (
	maxMessage        = 1 << 20
	visibilityTimeout = 180
	maxReceives       = 5
	retentionSeconds  = 14 * 24 * 60 * 60
)

const deduplicationWindow = 5 * time.Minute

// A queue is a high-throughput FIFO queue.
type queue struct {
	name     string
	dead     *queue
	messages list.List // of *stored, oldest first
	byID     map[string]*list.Element

	// What was sent inside the window, which outlives the message.
	recent      map[dedupeKey]string
	recentOrder []sent
}

type dedupeKey struct{ group, id string }

type sent struct {
	key dedupeKey
	at  time.Time
}

type stored struct {
	outgoing
	id, receipt       string
	sentAt, visibleAt time.Time
	receives          int
}

func newQueue(name string, dead *queue) *queue {
	return &queue{name: name, dead: dead, byID: map[string]*list.Element{}, recent: map[dedupeKey]string{}}
}

// send returns the message's id, which for a repeat is the first copy's.
func (q *queue) send(m outgoing) string {
	now := time.Now()
	for len(q.recentOrder) > 0 && now.Sub(q.recentOrder[0].at) >= deduplicationWindow {
		delete(q.recent, q.recentOrder[0].key)
		q.recentOrder = q.recentOrder[1:]
	}
	key := dedupeKey{m.MessageGroupID, m.MessageDeduplicationID}
	if id, repeat := q.recent[key]; repeat {
		return id
	}
	id := rand.Text()
	q.recent[key], q.recentOrder = id, append(q.recentOrder, sent{key, now})
	q.byID[id] = q.messages.PushBack(&stored{outgoing: m, id: id, sentAt: now})
	return id
}

// receive hides and returns the oldest messages whose group has none in flight.
func (q *queue) receive(limit int, hideFor time.Duration) (taken []*stored) {
	now := time.Now()
	busy := map[string]bool{}
	for e := q.messages.Front(); e != nil && len(taken) < limit; {
		m := e.Value.(*stored)
		e = e.Next()
		switch {
		case m.visibleAt.After(now):
			busy[m.MessageGroupID] = true
		case busy[m.MessageGroupID]:
		case q.dead != nil && m.receives >= maxReceives:
			q.remove(m.id)
			q.dead.byID[m.id] = q.dead.messages.PushBack(m)
		default:
			m.receives, m.visibleAt, m.receipt = m.receives+1, now.Add(hideFor), m.id+"/"+rand.Text()
			taken = append(taken, m)
		}
	}
	return taken
}

// held finds the message that a receipt is for, or nil if the receipt is stale.
func (q *queue) held(receipt string) (*stored, error) {
	id, _, ok := strings.Cut(receipt, "/")
	if !ok {
		return nil, fail("ReceiptHandleIsInvalid", "this is not a receipt handle")
	}
	if e, ok := q.byID[id]; ok && e.Value.(*stored).receipt == receipt {
		return e.Value.(*stored), nil
	}
	return nil, nil
}

func (q *queue) remove(id string) {
	q.messages.Remove(q.byID[id])
	delete(q.byID, id)
}

func (q *queue) count() (visible, hidden int) {
	now := time.Now()
	for e := q.messages.Front(); e != nil; e = e.Next() {
		if e.Value.(*stored).visibleAt.After(now) {
			hidden++
		}
	}
	return q.messages.Len() - hidden, hidden
}
