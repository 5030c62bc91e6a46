package standin

import (
	"container/list"
	"crypto/rand"
	"fmt"
	"strings"
	"time"
)

// The queues' settings. A test holds them to template.yaml.
const (
	maxMessage           = 1 << 20
	deadLetterVisibility = 180
	retentionSeconds     = 14 * 24 * 60 * 60
)

const deduplicationWindow = 5 * time.Minute

// A queue is a high-throughput FIFO queue.
type queue struct {
	name                    string
	created                 time.Time
	accepted                uint64 // messages so far
	dead                    *queue
	visibility, maxReceives int
	messages                list.List // of *stored, oldest first
	byID                    map[string]*list.Element

	// What was sent inside the window, which outlives the message.
	recent      map[dedupeKey]identity
	recentOrder []sent
}

type dedupeKey struct{ group, id string }

type sent struct {
	key dedupeKey
	at  time.Time
}

// An identity is what SQS gives a message that it accepts.
type identity struct{ id, sequence string }

type stored struct {
	outgoing
	identity
	receipt                            string
	sentAt, firstReceivedAt, visibleAt time.Time
	enqueuedAt                         time.Time // in this queue
	receives                           int
	source                             string // of a dead letter, the ARN of the queue that gave up on it
}

func newQueue(name string, dead *queue) *queue {
	return &queue{
		name: name, created: time.Now(), dead: dead, visibility: deadLetterVisibility,
		byID: map[string]*list.Element{}, recent: map[dedupeKey]identity{},
	}
}

// send returns the message's identity, which for a repeat is the first copy's.
func (q *queue) send(m outgoing) identity {
	now := time.Now()
	for len(q.recentOrder) > 0 && now.Sub(q.recentOrder[0].at) >= deduplicationWindow {
		delete(q.recent, q.recentOrder[0].key)
		q.recentOrder = q.recentOrder[1:]
	}
	key := dedupeKey{m.MessageGroupID, m.MessageDeduplicationID}
	if first, repeat := q.recent[key]; repeat {
		return first
	}
	q.accepted++
	// As on SQS, a sequence number has 20 digits and overflows a 64-bit integer.
	given := identity{id: newUUID(), sequence: fmt.Sprintf("19%018d", q.accepted)}
	q.recent[key] = given
	q.recentOrder = append(q.recentOrder, sent{key, now})
	q.byID[given.id] = q.messages.PushBack(&stored{outgoing: m, identity: given, sentAt: now, enqueuedAt: now})
	return given
}

// newUUID makes a message id. Some consumers parse it as a UUID.
func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:])  // it never fails
	b[6] = b[6]&0x0f | 0x40 // version 4
	b[8] = b[8]&0x3f | 0x80 // the standard variant
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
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
		case q.dead != nil && m.receives >= q.maxReceives:
			q.remove(m.id)
			m.source = q.arn()
			m.enqueuedAt = now
			q.dead.byID[m.id] = q.dead.messages.PushBack(m)
		default:
			if m.receives == 0 {
				m.firstReceivedAt = now
			}
			m.receives++
			m.visibleAt = now.Add(hideFor)
			// SQS's have no hyphen, and AWS's Python extended client cuts one at its last.
			m.receipt = strings.ReplaceAll(m.id, "-", "+") + "/" + rand.Text()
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
	id = strings.ReplaceAll(id, "+", "-")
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
