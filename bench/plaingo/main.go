// Command plaingo is a Calberry receiver as it is usually written in Go: the
// SDK at its defaults, a conditional put, and then a send. If the send fails,
// the retry looks like a duplicate and the event is lost.
package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"log"
	"log/slog"
	"os"
	"strconv"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/calhook/calhook/pkg/verify"
)

type (
	request  = events.APIGatewayV2HTTPRequest
	response = events.APIGatewayV2HTTPResponse
)

type handler struct {
	db     *dynamodb.Client
	queue  *sqs.Client
	secret string
}

func main() {
	ctx := context.Background()
	sdk, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		log.Fatal(err)
	}
	secret, err := secretsmanager.NewFromConfig(sdk).GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: new(os.Getenv("SECRET_ID"))})
	if err != nil {
		log.Fatal(err)
	}
	lambda.Start(handler{dynamodb.NewFromConfig(sdk), sqs.NewFromConfig(sdk), *secret.SecretString}.handle)
}

func answer(status int, result string) (response, error) {
	slog.Info(result)
	return response{StatusCode: status, Body: `{"result":"` + result + `"}`}, nil
}

func (h handler) handle(ctx context.Context, r request) (response, error) {
	body := []byte(r.Body)
	if r.IsBase64Encoded {
		body, _ = base64.StdEncoding.DecodeString(r.Body) // bad base64 fails the signature
	}
	if verify.Calberry.Verify(body, r.Headers["webhook-signature"], time.Now(), verify.DefaultTolerance, h.secret) != nil {
		return answer(400, "bad_signature")
	}
	var event struct {
		ID string `json:"event_id"`
	}
	if json.Unmarshal(body, &event) != nil {
		return answer(400, "invalid_event")
	}
	_, err := h.db.PutItem(ctx, &dynamodb.PutItemInput{
		TableName: new(os.Getenv("TABLE_NAME")),
		Item: map[string]types.AttributeValue{
			"pk":  &types.AttributeValueMemberS{Value: event.ID},
			"ttl": &types.AttributeValueMemberN{Value: strconv.FormatInt(time.Now().AddDate(0, 0, 30).Unix(), 10)},
		},
		ConditionExpression: new("attribute_not_exists(pk)"),
	})
	if _, seen := errors.AsType[*types.ConditionalCheckFailedException](err); seen {
		return answer(200, "duplicate")
	} else if err != nil {
		return response{}, err
	}
	if _, err := h.queue.SendMessage(ctx, &sqs.SendMessageInput{
		QueueUrl: new(os.Getenv("QUEUE_URL")), MessageBody: new(string(body)), MessageGroupId: &event.ID, MessageDeduplicationId: &event.ID,
	}); err != nil {
		return response{}, err
	}
	return answer(200, "accepted")
}
