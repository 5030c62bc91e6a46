package forwarder

import (
	"context"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/calhook/calhook/internal/attr"
	"github.com/calhook/calhook/pkg/dedupe"
)

// A State is how an event's delivery stands.
type State string

// The states.
const (
	Delivered State = "delivered"
	Waiting   State = "waiting"
	Dead      State = "dead"
)

// A Status is the latest attempt at an event or its replay. It is an item of its
// own, since DynamoDB bills an update by the size of the whole item.
type Status struct {
	State    State     `json:"state"`
	Attempts int       `json:"attempts"`
	At       time.Time `json:"last_attempt_at"`
	Code     int       `json:"last_status,omitzero"`
	Problem  string    `json:"last_error,omitzero"`
	Next     time.Time `json:"next_attempt_at,omitzero"`
	ReplayID string    `json:"replay_id,omitzero"`
}

type item = attr.Item

func statusKey(k dedupe.Key) item { return item{"pk": attr.Text("delivery#" + k.Vendor + "#" + k.ID)} }

// save leaves the last attempt as it was, if s has none.
func (s Status) save(ctx context.Context, ledger dedupe.Ledger, k dedupe.Key, expires time.Time) error {
	fields := item{"v": attr.Number(1), "ttl": attr.Number(expires.Unix()), "state": attr.Text(string(s.State))}
	if s.Attempts > 0 {
		fields["attempts"] = attr.Number(int64(s.Attempts))
		fields["tried"] = attr.Number(s.At.UnixMilli())
		fields["next"] = attr.Number(max(s.Next.UnixMilli(), 0))
		fields["status"] = attr.Number(int64(s.Code))
		fields["error"] = attr.Text(s.Problem)
		fields["replay"] = attr.Text(s.ReplayID)
	}
	in := &dynamodb.UpdateItemInput{
		TableName: &ledger.Table, Key: statusKey(k),
		ExpressionAttributeNames: map[string]string{}, ExpressionAttributeValues: item{},
	}
	var assignments []string
	for name, value := range fields {
		in.ExpressionAttributeNames["#"+name] = name
		in.ExpressionAttributeValues[":"+name] = value
		assignments = append(assignments, "#"+name+" = :"+name)
	}
	in.UpdateExpression = aws.String("SET " + strings.Join(assignments, ", "))
	_, err := ledger.Client.UpdateItem(ctx, in)
	return err
}

// ReadStatus gives the zero Status if no attempt is known.
func ReadStatus(ctx context.Context, ledger dedupe.Ledger, k dedupe.Key) (Status, error) {
	out, err := ledger.Client.GetItem(ctx, &dynamodb.GetItemInput{TableName: &ledger.Table, Key: statusKey(k), ConsistentRead: aws.Bool(true)})
	if err != nil || out.Item == nil {
		return Status{}, err
	}
	s := Status{
		State:    State(attr.TextOf(out.Item["state"])),
		Attempts: int(attr.NumberOf(out.Item["attempts"])),
		At:       time.UnixMilli(attr.NumberOf(out.Item["tried"])).UTC(),
		Code:     int(attr.NumberOf(out.Item["status"])),
		Problem:  attr.TextOf(out.Item["error"]),
		ReplayID: attr.TextOf(out.Item["replay"]),
	}
	if s.State == Waiting {
		s.Next = time.UnixMilli(attr.NumberOf(out.Item["next"])).UTC()
	}
	return s, nil
}
