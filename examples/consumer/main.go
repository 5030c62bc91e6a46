// Command consumer is a small Lambda consumer of calhook's queues. It keeps one
// row for each event in a table of its own.
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/calhook/calhook/pkg/message"
)

type consumer struct {
	db    *dynamodb.Client
	table string
}

func main() {
	sdk, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	c := consumer{dynamodb.NewFromConfig(sdk), os.Getenv("TABLE_NAME")}
	lambda.Start(func(ctx context.Context, batch events.SQSEvent) (events.SQSEventResponse, error) {
		return message.HandleBatch(ctx, batch, c.handle), nil
	})
}

// handle makes the effect and the check for a repeat one write, so that no
// crash can come between them.
func (c consumer) handle(ctx context.Context, m message.Message) error {
	text := func(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }
	put := &dynamodb.PutItemInput{
		TableName: &c.table,
		Item: map[string]types.AttributeValue{
			"pk":          text("event#" + m.Vendor + "#" + m.EventID),
			"event_type":  text(m.EventType),
			"body_sha256": text(fmt.Sprintf("%x", sha256.Sum256(m.Body))),
			"replay_id":   text(m.ReplayID),
		},
		// A repeat of the delivery changes nothing.
		ConditionExpression: aws.String("attribute_not_exists(pk)"),
	}
	if m.ReplayID != "" {
		// An operator wants this event redone, perhaps after a fix to this code.
		// The replay's own message can repeat too.
		put.ConditionExpression = aws.String("attribute_not_exists(pk) OR replay_id <> :replay")
		put.ExpressionAttributeValues = map[string]types.AttributeValue{":replay": text(m.ReplayID)}
	}
	_, err := c.db.PutItem(ctx, put)
	if _, done := errors.AsType[*types.ConditionalCheckFailedException](err); done {
		return nil
	}
	return err
}
