package dedupe

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"golang.org/x/sync/errgroup"

	"github.com/calhook/calhook/internal/attr"
)

// Each shard's pages start small, so that the latest events are cheap to read,
// and double, so that a long walk takes few calls.
const (
	firstPage   = 32
	largestPage = 1024
)

// nextMillisecond takes all the records that share the next time. DynamoDB
// gives those in no fixed order, and a resumed walk needs one.
func nextMillisecond(ctx context.Context, q Query, cursors []*cursor) ([]Record, error) {
	var group []Record
	for {
		if err := fill(ctx, cursors); err != nil {
			return nil, err
		}
		var first *cursor
		for _, c := range cursors {
			if len(c.page) > 0 && (first == nil || q.compare(c.page[0], first.page[0]) < 0) {
				first = c
			}
		}
		if first == nil || (len(group) > 0 && !first.page[0].ReceivedAt.Equal(group[0].ReceivedAt)) {
			slices.SortFunc(group, q.compare)
			return group, nil
		}
		group = append(group, first.page[0])
		first.page = first.page[1:]
	}
}

// A cursor is a position in one shard.
type cursor struct {
	client *dynamodb.Client
	input  dynamodb.QueryInput
	page   []Record
	done   bool
}

func (l Ledger) cursors(q Query) []*cursor {
	from, to := max(q.Since.UnixMilli(), 0), int64(math.MaxInt64)
	if !q.Until.IsZero() {
		to = q.Until.UnixMilli() - 1
	}
	if after := q.After.ReceivedAt.UnixMilli(); q.After.ID != "" && q.NewestFirst {
		to = min(to, after)
	} else if q.After.ID != "" {
		from = max(from, after)
	}
	if from > to {
		return nil
	}
	cursors := make([]*cursor, shards*len(q.Vendors))
	for i := range cursors {
		shard := shardKey(q.Vendors[i/shards], i%shards)
		input := dynamodb.QueryInput{
			TableName:                 &l.Table,
			IndexName:                 aws.String(IndexName),
			KeyConditionExpression:    aws.String("#shard = :shard AND #at BETWEEN :from AND :to"),
			ExpressionAttributeNames:  map[string]string{"#shard": "shard", "#at": "at"},
			ExpressionAttributeValues: item{":shard": shard, ":from": attr.Number(from), ":to": attr.Number(to)},
			ScanIndexForward:          aws.Bool(!q.NewestFirst),
			Limit:                     aws.Int32(firstPage),
		}
		filterByType(&input, q)
		cursors[i] = &cursor{client: l.Client, input: input}
	}
	return cursors
}

func filterByType(input *dynamodb.QueryInput, q Query) {
	types := slices.Clone(q.Types)
	if q.Type != "" {
		types = append(types, q.Type)
	}
	if len(types) == 0 {
		return
	}
	names := make([]string, len(types))
	for i, eventType := range types {
		names[i] = fmt.Sprintf(":type%d", i)
		input.ExpressionAttributeValues[names[i]] = attr.Text(eventType)
	}
	input.ExpressionAttributeNames["#type"] = "type"
	input.FilterExpression = aws.String("#type IN (" + strings.Join(names, ", ") + ")")
}

// fill reads on once a shard has run out. Those that soon would are read at the
// same time, so that the shards do not take turns to wait.
func fill(ctx context.Context, cursors []*cursor) error {
	if !slices.ContainsFunc(cursors, (*cursor).hungry) {
		return nil
	}
	var reads errgroup.Group
	for _, c := range cursors {
		if !c.done && len(c.page) < int(*c.input.Limit)/2 {
			reads.Go(func() error { return c.read(ctx) })
		}
	}
	return reads.Wait()
}

func (c *cursor) hungry() bool { return len(c.page) == 0 && !c.done }

func (c *cursor) read(ctx context.Context) error {
	for first := true; first || c.hungry(); first = false { // a filter can empty a page
		out, err := c.client.Query(ctx, &c.input)
		if err != nil {
			return err
		}
		for _, it := range out.Items {
			c.page = append(c.page, decodeEntry(it))
		}
		c.input.ExclusiveStartKey, c.done = out.LastEvaluatedKey, len(out.LastEvaluatedKey) == 0
		c.input.Limit = aws.Int32(min(2*aws.ToInt32(c.input.Limit), largestPage))
	}
	return nil
}
