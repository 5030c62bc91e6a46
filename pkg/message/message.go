// Package message is the queue message: how the receiver writes it and how a
// consumer reads it.
//
// Delivery is at least once and in no promised order, so a consumer must be
// idempotent on Vendor and EventID.
package message

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

const (
	version    = "1"
	timeLayout = "2006-01-02T15:04:05.000Z"
)

// A Message is one verified event.
type Message struct {
	Vendor     string
	EventID    string
	EventType  string // empty if unknown
	ReceivedAt time.Time
	ReplayID   string // set only on an operator's replay
	Body       []byte // the vendor's JSON, whole
}

// SQS refuses these two characters. JSON allows them only inside strings, where
// the escape means the same.
func escape(body []byte) string {
	return strings.ReplaceAll(strings.ReplaceAll(string(body), "\uFFFE", `\ufffe`), "\uFFFF", `\uffff`)
}

// SendInput is the call that puts m on a FIFO queue. It is safe to repeat:
// within five minutes SQS drops a second copy. Each event is its own group, so
// none waits behind another.
func (m Message) SendInput(queueURL string) *sqs.SendMessageInput {
	attributes := make(map[string]types.MessageAttributeValue)
	for name, value := range m.attributes() {
		if value != "" { // SQS refuses an empty attribute
			attributes[name] = types.MessageAttributeValue{DataType: aws.String("String"), StringValue: &value}
		}
	}
	group := hash(m.Vendor + "#" + m.EventID)
	deduplication := group
	if m.ReplayID != "" {
		deduplication = hash(group + "#" + m.ReplayID)
	}
	return &sqs.SendMessageInput{
		QueueUrl:               &queueURL,
		MessageBody:            aws.String(escape(m.Body)),
		MessageAttributes:      attributes,
		MessageGroupId:         &group,
		MessageDeduplicationId: &deduplication,
	}
}

func (m Message) attributes() map[string]string {
	return map[string]string{
		"version":     version,
		"vendor":      m.Vendor,
		"event_id":    m.EventID,
		"event_type":  m.EventType,
		"received_at": m.ReceivedAt.UTC().Format(timeLayout),
		"replay_id":   m.ReplayID,
	}
}

func hash(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:])
}

// FromSQS decodes a message from ReceiveMessage, which must be called with
// MessageAttributeNames set to "All". It fetches a body that is in S3.
func FromSQS(m types.Message) (Message, error) { return Reader{}.FromSQS(context.Background(), m) }

// FromSQS is the function of that name, with r's client.
func (r Reader) FromSQS(ctx context.Context, m types.Message) (Message, error) {
	return r.decode(ctx, aws.ToString(m.Body), func(name string) *string { return m.MessageAttributes[name].StringValue })
}

func (r Reader) decode(ctx context.Context, body string, attribute func(name string) *string) (Message, error) {
	get := func(name string) string { return aws.ToString(attribute(name)) }
	switch v := get("version"); v {
	case version, pointerVersion:
	case "":
		return Message{}, errors.New(`message has no version attribute: it is not calhook's, or MessageAttributeNames was not "All"`)
	default:
		return Message{}, fmt.Errorf("message has version %q: upgrade calhook's message package", v)
	}
	m := Message{
		Vendor:    get("vendor"),
		EventID:   get("event_id"),
		EventType: get("event_type"),
		ReplayID:  get("replay_id"),
		Body:      []byte(body),
	}
	if m.Vendor == "" || m.EventID == "" {
		return Message{}, errors.New("message lacks its vendor or event_id attribute")
	}
	var err error
	m.ReceivedAt, err = time.Parse(time.RFC3339, get("received_at"))
	if err != nil {
		return Message{}, fmt.Errorf("message's received_at attribute: %w", err)
	}
	if get("version") == pointerVersion {
		m.Body, err = r.fetch(ctx, m.Body, get(sizeAttribute))
		if err != nil {
			return Message{}, err
		}
	}
	return m, nil
}
