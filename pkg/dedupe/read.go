package dedupe

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/calhook/calhook/internal/attr"
)

// BatchSize is the most keys that DynamoDB reads in one call.
const BatchSize = 100

// Get reads records with strong consistency, in the order of keys, and leaves
// out those that do not exist.
func (l Ledger) Get(ctx context.Context, keys []Key, withBodies bool) ([]Record, error) {
	return l.get(ctx, keys, withBodies, nil)
}

func (l Ledger) get(ctx context.Context, keys []Key, withBodies bool, options []func(*dynamodb.Options)) ([]Record, error) {
	request := types.KeysAndAttributes{ConsistentRead: aws.Bool(true)}
	if !withBodies {
		request.ProjectionExpression = aws.String("pk, v, #state, #type, #at, #ttl, #object, #size")
		request.ExpressionAttributeNames = map[string]string{
			"#state": "state", "#type": "type", "#at": "at", "#ttl": "ttl", "#object": "object", "#size": "size",
		}
	}
	found, err := l.read(ctx, keys, request, options...)
	if err != nil {
		return nil, err
	}
	records := make([]Record, 0, len(found))
	for _, k := range keys {
		it, ok := found[k]
		if !ok {
			continue
		}
		delete(found, k) // a key given twice counts once
		r, err := decode(it)
		if err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, nil
}

// Unconfirmed picks the keys that are not seen to be queued. It reads at half the
// price of Get, and may pick one that was confirmed a moment ago.
func (l Ledger) Unconfirmed(ctx context.Context, keys []Key) ([]Key, error) {
	found, err := l.read(ctx, keys, types.KeysAndAttributes{
		ProjectionExpression:     aws.String("pk, #state"),
		ExpressionAttributeNames: map[string]string{"#state": "state"},
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(keys), func(k Key) bool { return State(attr.TextOf(found[k]["state"])) == Queued }), nil
}

func (l Ledger) read(ctx context.Context, keys []Key, request types.KeysAndAttributes, options ...func(*dynamodb.Options)) (map[Key]item, error) {
	found := make(map[Key]item, len(keys))
	for chunk := range slices.Chunk(keys, BatchSize) {
		request.Keys = nil
		for i, k := range chunk {
			if !slices.Contains(chunk[:i], k) { // DynamoDB refuses a repeat
				request.Keys = append(request.Keys, k.encode())
			}
		}
		err := l.readBatch(ctx, request, found, options)
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// readBatch asks again for the keys that DynamoDB leaves unread when it is busy
// or the answer is too large.
func (l Ledger) readBatch(ctx context.Context, request types.KeysAndAttributes, found map[Key]item, options []func(*dynamodb.Options)) error {
	for pause := 25 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		out, err := l.Client.BatchGetItem(ctx, &dynamodb.BatchGetItemInput{
			RequestItems: map[string]types.KeysAndAttributes{l.Table: request},
		}, options...)
		if err != nil {
			return err
		}
		for _, it := range out.Responses[l.Table] {
			found[decodeEntry(it).Key] = it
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
