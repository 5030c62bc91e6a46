package dedupe

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// BatchSize is the most keys that DynamoDB reads in one call.
const BatchSize = 100

// Get reads records with strong consistency, in the order of keys, and leaves
// out those that do not exist. The keys must be distinct.
func (l Ledger) Get(ctx context.Context, keys []Key, withBodies bool) ([]Record, error) {
	found := make(map[Key]Record, len(keys))
	for chunk := range slices.Chunk(keys, BatchSize) {
		request := types.KeysAndAttributes{ConsistentRead: aws.Bool(true)}
		if !withBodies {
			request.ProjectionExpression = aws.String("pk, v, #state, #type, #at, #ttl")
			request.ExpressionAttributeNames = map[string]string{"#state": "state", "#type": "type", "#at": "at", "#ttl": "ttl"}
		}
		for _, k := range chunk {
			request.Keys = append(request.Keys, k.encode())
		}
		if err := l.getBatch(ctx, request, found); err != nil {
			return nil, err
		}
	}
	records := make([]Record, 0, len(found))
	for _, k := range keys {
		if r, ok := found[k]; ok {
			records = append(records, r)
		}
	}
	return records, nil
}

// getBatch asks again for the keys that DynamoDB leaves unread when it is busy
// or the answer is too large.
func (l Ledger) getBatch(ctx context.Context, request types.KeysAndAttributes, found map[Key]Record) error {
	for pause := 25 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		out, err := l.Client.BatchGetItem(ctx, &dynamodb.BatchGetItemInput{
			RequestItems: map[string]types.KeysAndAttributes{l.Table: request},
		})
		if err != nil {
			return err
		}
		for _, it := range out.Responses[l.Table] {
			r, err := decode(it)
			if err != nil {
				return err
			}
			found[r.Key] = r
		}
		unread := out.UnprocessedKeys[l.Table].Keys
		switch len(unread) {
		case 0:
			return nil
		case len(request.Keys):
			return errors.New("DynamoDB read none of a batch")
		}
		request.Keys = unread
		time.Sleep(pause)
	}
}
