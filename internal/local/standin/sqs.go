package standin

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxWaitSeconds = 20
	maxHideSeconds = 12 * 60 * 60
	pollInterval   = 20 * time.Millisecond
)

// queueInput has the fields of every SQS call but the sends.
type queueInput struct {
	QueueURL                 string `json:"QueueUrl"`
	ID                       string `json:"Id"`
	QueueName, ReceiptHandle string

	MaxNumberOfMessages, WaitTimeSeconds int
	VisibilityTimeout                    *int

	AttributeNames, MessageSystemAttributeNames, MessageAttributeNames []string
}

// queue goes by the name alone, since a container knows the host by another.
func (s *Server) queue(url string) (*queue, error) {
	if q, ok := s.queues[path.Base(url)]; ok {
		return q, nil
	}
	return nil, fail("QueueDoesNotExist", "the queues are %v", slices.Sorted(maps.Keys(s.queues)))
}

// hideFor is the call's visibility timeout, or else the given seconds.
func (in queueInput) hideFor(seconds int) (time.Duration, error) {
	if in.VisibilityTimeout != nil {
		seconds = *in.VisibilityTimeout
	}
	if seconds < 0 || seconds > maxHideSeconds {
		return 0, fail("InvalidParameterValue", "a visibility timeout is 0 to %d s", maxHideSeconds)
	}
	return time.Duration(seconds) * time.Second, nil
}

func (s *Server) receiveMessage(c call[queueInput]) (any, error) {
	q, err := s.queue(c.in.QueueURL)
	if err != nil {
		return nil, err
	}
	limit := cmp.Or(c.in.MaxNumberOfMessages, 1)
	if limit < 1 || limit > maxBatch || c.in.WaitTimeSeconds > maxWaitSeconds {
		return nil, fail("InvalidParameterValue", "a receive takes 1 to %d messages and waits at most %d s", maxBatch, maxWaitSeconds)
	}
	hideFor, err := c.in.hideFor(q.visibility)
	if err != nil {
		return nil, err
	}
	var taken []*stored
	for until := time.Now().Add(time.Duration(c.in.WaitTimeSeconds) * time.Second); c.ctx.Err() == nil; {
		taken = q.receive(limit, hideFor)
		if taken != nil || !time.Now().Before(until) {
			break
		}
		s.mu.Unlock()
		time.Sleep(pollInterval)
		s.mu.Lock()
	}
	var out struct{ Messages []object }
	for _, m := range taken {
		out.Messages = append(out.Messages, m.describe(c.in))
	}
	return out, nil
}

func (m *stored) describe(in queueInput) object {
	out := object{"MessageId": m.id, "ReceiptHandle": m.receipt, "Body": m.MessageBody}
	system := named(m.systemAttributes(), slices.Concat(in.AttributeNames, in.MessageSystemAttributeNames))
	if len(system) > 0 {
		out["Attributes"] = system
	}
	attributes := named(m.MessageAttributes, in.MessageAttributeNames)
	if len(attributes) > 0 {
		out["MessageAttributes"] = attributes
	}
	return withChecksums(out, "MD5OfBody", m.MessageBody, attributes)
}

func (m *stored) systemAttributes() map[string]string {
	all := map[string]string{
		"SenderId":                         Account,
		"SequenceNumber":                   m.sequence,
		"MessageGroupId":                   m.MessageGroupID,
		"MessageDeduplicationId":           m.MessageDeduplicationID,
		"SentTimestamp":                    strconv.FormatInt(m.sentAt.UnixMilli(), 10),
		"ApproximateFirstReceiveTimestamp": strconv.FormatInt(m.firstReceivedAt.UnixMilli(), 10),
		"ApproximateReceiveCount":          strconv.Itoa(m.receives),
		"AWSTraceHeader":                   m.MessageSystemAttributes["AWSTraceHeader"].StringValue,
		"DeadLetterQueueSourceArn":         m.source,
	}
	maps.DeleteFunc(all, func(_, value string) bool { return value == "" })
	return all
}

// named keeps what the caller asked for: all, a name, or a prefix and ".*".
func named[V any](all map[string]V, asked []string) map[string]V {
	kept := map[string]V{}
	for _, pattern := range asked {
		prefix, isPrefix := strings.CutSuffix(pattern, ".*")
		for name, value := range all {
			if pattern == "All" || pattern == name || (isPrefix && strings.HasPrefix(name, prefix)) {
				kept[name] = value
			}
		}
	}
	return kept
}

func (q *queue) delete(in queueInput) (object, error) {
	m, err := q.held(in.ReceiptHandle)
	if m != nil {
		q.remove(m.id)
	}
	return object{}, err
}

func (s *Server) deleteMessage(c call[queueInput]) (any, error) {
	q, err := s.queue(c.in.QueueURL)
	if err != nil {
		return nil, err
	}
	return q.delete(c.in)
}

func (s *Server) deleteMessageBatch(c call[batchInput[queueInput]]) (any, error) {
	return runBatch(s, c.in, (*queue).delete)
}

func (q *queue) changeVisibility(in queueInput) (object, error) {
	hideFor, err := in.hideFor(0) // the Go SDK leaves a zero out of a batch entry
	if err != nil {
		return nil, err
	}
	m, err := q.held(in.ReceiptHandle)
	if m == nil {
		return nil, cmp.Or(err, fail("MessageNotInflight", "the receipt handle has expired"))
	}
	m.visibleAt = time.Now().Add(hideFor)
	return object{}, nil
}

func (s *Server) changeMessageVisibility(c call[queueInput]) (any, error) {
	q, err := s.queue(c.in.QueueURL)
	if err != nil {
		return nil, err
	}
	return q.changeVisibility(c.in)
}

func (s *Server) changeMessageVisibilityBatch(c call[batchInput[queueInput]]) (any, error) {
	return runBatch(s, c.in, (*queue).changeVisibility)
}

func (s *Server) purgeQueue(c call[queueInput]) (any, error) {
	q, err := s.queue(c.in.QueueURL)
	if err != nil {
		return nil, err
	}
	q.messages.Init()
	clear(q.byID)
	return object{}, nil
}
