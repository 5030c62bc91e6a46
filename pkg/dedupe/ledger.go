// Package dedupe is the DynamoDB ledger of received events.
//
// An event is claimed, sent to the queue, and then confirmed. Only a confirmed
// record makes a later delivery a duplicate, so a failure at any point leaves
// nothing to roll back. Every write is safe to repeat, to race, and to apply late.
package dedupe

import (
	"context"
	"encoding/hex"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/calhook/calhook/internal/attr"
)

// A Ledger is one table, shared by all vendors.
type Ledger struct {
	Client *dynamodb.Client
	Table  string
}

// Claim stores r as pending and reports true, unless the event is already queued.
//
// Finding it pending is no obstacle. The earlier claimant may be dead, and if
// it is alive the queue drops whichever send comes second.
func (l Ledger) Claim(ctx context.Context, r Record) (bool, error) {
	err := r.check()
	if err != nil {
		return false, err
	}
	r.State = Pending
	return conditionHeld(l.Client.PutItem(ctx, &dynamodb.PutItemInput{
		TableName:                 &l.Table,
		Item:                      r.encode(),
		ConditionExpression:       aws.String("attribute_not_exists(pk) OR #state <> :queued"),
		ExpressionAttributeNames:  map[string]string{"#state": "state"},
		ExpressionAttributeValues: item{":queued": attr.Text(string(Queued))},
	}))
}

// Confirm marks a claimed event as queued. Call it only after the send succeeded.
func (l Ledger) Confirm(ctx context.Context, k Key) error {
	_, err := l.Client.UpdateItem(ctx, &dynamodb.UpdateItemInput{
		TableName:        &l.Table,
		Key:              k.encode(),
		UpdateExpression: aws.String("SET #state = :queued"),
		// Otherwise an update would make a record that never expires.
		ConditionExpression:       aws.String("attribute_exists(pk)"),
		ExpressionAttributeNames:  map[string]string{"#state": "state"},
		ExpressionAttributeValues: item{":queued": attr.Text(string(Queued))},
	})
	return err
}

// Erase removes an event's body from its record, if it has one. The event stays
// a duplicate. A body in the bucket is the caller's to delete.
func (l Ledger) Erase(ctx context.Context, k Key) error {
	_, err := conditionHeld(l.Client.UpdateItem(ctx, &dynamodb.UpdateItemInput{
		TableName:                &l.Table,
		Key:                      k.encode(),
		UpdateExpression:         aws.String("REMOVE body, #object, #size"),
		ConditionExpression:      aws.String("attribute_exists(pk)"),
		ExpressionAttributeNames: map[string]string{"#object": "object", "#size": "size"},
	}))
	return err
}

// Pin ties the digest of a request's signed bytes to one event id, at least
// until the given time. It reports false if another id has them.
func (l Ledger) Pin(ctx context.Context, k Key, digest []byte, until time.Time) (bool, error) {
	err := k.check()
	if err != nil {
		return false, err
	}
	return conditionHeld(l.Client.PutItem(ctx, &dynamodb.PutItemInput{
		TableName: &l.Table,
		Item: item{
			"pk":  attr.Text("pin#" + k.Vendor + "#" + hex.EncodeToString(digest)),
			"v":   attr.Number(version),
			"id":  attr.Text(k.ID),
			"ttl": attr.Number(until.Unix()),
		},
		ConditionExpression:       aws.String("attribute_not_exists(pk) OR id = :id"),
		ExpressionAttributeValues: item{":id": attr.Text(k.ID)},
	}))
}

func conditionHeld[Output any](_ Output, err error) (bool, error) {
	if _, failed := errors.AsType[*types.ConditionalCheckFailedException](err); failed {
		return false, nil
	}
	return err == nil, err
}
