package standin

import (
	"crypto/md5" //nolint:gosec // SQS's checksum
	"encoding/binary"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
)

type attribute struct{ DataType, StringValue string }

// outgoing is one message, as SendMessage or a batch entry gives it.
type outgoing struct {
	QueueURL                string `json:"QueueUrl"`
	ID                      string `json:"Id"`
	MessageGroupID          string `json:"MessageGroupId"`
	MessageDeduplicationID  string `json:"MessageDeduplicationId"`
	MessageBody             string
	MessageAttributes       map[string]attribute
	MessageSystemAttributes map[string]attribute
}

func (m outgoing) size() int {
	n := len(m.MessageBody)
	for name, a := range m.MessageAttributes {
		n += len(name) + len(a.DataType) + len(a.StringValue)
	}
	return n
}

func (m outgoing) check() error {
	refused := func(r rune) bool {
		return r == 0xFFFE || r == 0xFFFF || (r < ' ' && r != '\t' && r != '\n' && r != '\r')
	}
	for _, id := range []string{m.MessageGroupID, m.MessageDeduplicationID} {
		if id == "" || len(id) > 128 || strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' }) {
			return fail("InvalidParameterValue", "a group id and a deduplication id are each 1 to 128 ASCII characters, with no space")
		}
	}
	for name, a := range m.MessageAttributes {
		if a.StringValue == "" || strings.ContainsFunc(a.StringValue, refused) {
			return fail("InvalidParameterValue", "the attribute %q needs a non-empty string of allowed characters", name)
		}
	}
	switch {
	case m.MessageBody == "" || m.size() > maxMessage:
		return fail("InvalidParameterValue", "a message is 1 to %d bytes, with its attributes", maxMessage)
	case strings.ContainsFunc(m.MessageBody, refused):
		return fail("InvalidMessageContents", "the body has a character that SQS does not allow")
	}
	return nil
}

func (q *queue) accept(m outgoing) (object, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	given := q.send(m)
	out := object{"MessageId": given.id, "SequenceNumber": given.sequence}
	return withChecksums(out, "MD5OfMessageBody", m.MessageBody, m.MessageAttributes), nil
}

// withChecksums adds the digests that the SDKs check.
func withChecksums(out object, bodyField, body string, attributes map[string]attribute) object {
	digest := func(b []byte) string {
		sum := md5.Sum(b) //nolint:gosec // SQS's checksum
		return hex.EncodeToString(sum[:])
	}
	var encoded []byte
	field := func(s string) {
		encoded = append(binary.BigEndian.AppendUint32(encoded, uint32(len(s))), s...) //nolint:gosec // at most maxMessage
	}
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		field(name)
		field(attributes[name].DataType)
		encoded = append(encoded, 1) // a string, not binary
		field(attributes[name].StringValue)
	}
	out[bodyField] = digest([]byte(body))
	if encoded != nil {
		out["MD5OfMessageAttributes"] = digest(encoded)
	}
	return out
}

func (s *Server) sendMessage(c call[outgoing]) (any, error) {
	q, err := s.queue(c.in.QueueURL)
	if err != nil {
		return nil, err
	}
	return q.accept(c.in)
}

func (s *Server) sendMessageBatch(c call[batchInput[outgoing]]) (any, error) {
	total := 0
	for _, m := range c.in.Entries {
		total += m.size()
	}
	if total > maxMessage {
		return nil, fail("BatchRequestTooLong", "a batch is at most %d bytes", maxMessage)
	}
	return runBatch(s, c.in, (*queue).accept)
}
