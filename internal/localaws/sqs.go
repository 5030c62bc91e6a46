package localaws

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"time"
)

const (
	maxWaitSeconds = 20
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

func (in queueInput) hideFor() time.Duration {
	return time.Duration(*cmp.Or(in.VisibilityTimeout, new(visibilityTimeout))) * time.Second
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
	var taken []*stored
	for until := time.Now().Add(time.Duration(c.in.WaitTimeSeconds) * time.Second); c.ctx.Err() == nil; {
		if taken = q.receive(limit, c.in.hideFor()); taken != nil || !time.Now().Before(until) {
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
	if system := named(map[string]string{
		"MessageGroupId":          m.MessageGroupID,
		"MessageDeduplicationId":  m.MessageDeduplicationID,
		"ApproximateReceiveCount": strconv.Itoa(m.receives),
		"SentTimestamp":           strconv.FormatInt(m.sentAt.UnixMilli(), 10),
	}, slices.Concat(in.AttributeNames, in.MessageSystemAttributeNames)); len(system) > 0 {
		out["Attributes"] = system
	}
	attributes := named(m.MessageAttributes, in.MessageAttributeNames)
	if len(attributes) > 0 {
		out["MessageAttributes"] = attributes
	}
	return withChecksums(out, "MD5OfBody", m.MessageBody, attributes)
}

// named keeps what the caller asked for, as SQS does.
func named[V any](all map[string]V, names []string) map[string]V {
	kept := maps.Clone(all)
	if !slices.Contains(names, "All") && !slices.Contains(names, ".*") {
		maps.DeleteFunc(kept, func(name string, _ V) bool { return !slices.Contains(names, name) })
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
	return runBatch(s, c.in, func(in queueInput) string { return in.ID }, (*queue).delete)
}

func (s *Server) changeMessageVisibility(c call[queueInput]) (any, error) {
	q, err := s.queue(c.in.QueueURL)
	if err != nil {
		return nil, err
	}
	m, err := q.held(c.in.ReceiptHandle)
	if m == nil {
		return nil, cmp.Or(err, fail("MessageNotInflight", "the receipt handle has expired"))
	}
	m.visibleAt = time.Now().Add(c.in.hideFor())
	return object{}, nil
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

func (s *Server) getQueueURL(c call[queueInput]) (any, error) {
	_, err := s.queue(c.in.QueueName)
	return object{"QueueUrl": queueURL(c.endpoint, c.in.QueueName)}, err
}

func (s *Server) listQueues(c call[struct{}]) (any, error) {
	var urls []string
	for _, name := range slices.Sorted(maps.Keys(s.queues)) {
		urls = append(urls, queueURL(c.endpoint, name))
	}
	return object{"QueueUrls": urls}, nil
}

func (q *queue) arn() string { return "arn:aws:sqs:" + Region + ":" + Account + ":" + q.name }

func (s *Server) getQueueAttributes(c call[queueInput]) (any, error) {
	q, err := s.queue(c.in.QueueURL)
	if err != nil {
		return nil, err
	}
	visible, hidden := q.count()
	all := map[string]string{
		"QueueArn":                              q.arn(),
		"ApproximateNumberOfMessages":           strconv.Itoa(visible),
		"ApproximateNumberOfMessagesNotVisible": strconv.Itoa(hidden),
		"FifoQueue":                             "true",
		"DeduplicationScope":                    "messageGroup",
		"FifoThroughputLimit":                   "perMessageGroupId",
		"SqsManagedSseEnabled":                  "true",
		"MaximumMessageSize":                    strconv.Itoa(maxMessage),
		"MessageRetentionPeriod":                strconv.Itoa(retentionSeconds),
		"VisibilityTimeout":                     strconv.Itoa(visibilityTimeout),
	}
	if q.dead != nil {
		all["RedrivePolicy"] = fmt.Sprintf(`{"deadLetterTargetArn":%q,"maxReceiveCount":%d}`, q.dead.arn(), maxReceives)
	}
	return object{"Attributes": named(all, c.in.AttributeNames)}, nil
}
