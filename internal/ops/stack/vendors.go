package stack

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/internal/forwarder"
	"github.com/calhook/calhook/internal/resend"
	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/internal/vendors"
)

// Resources are one vendor's part of a stack.
type Resources struct {
	URL, Queue, DeadLetters string
	Secret                  secrets.Store
	Destination             forwarder.Store // if the vendor forwards
}

// Of returns a vendor's resources.
func (s *Stack) Of(v vendors.Vendor) Resources {
	output := func(suffix string) string { return s.outputs[v.Resource(suffix)] }
	return Resources{
		URL:         output("Url"),
		Queue:       output("QueueUrl"),
		DeadLetters: output("DeadLetterQueueUrl"),
		Secret:      secrets.Store{Client: s.Secrets, ID: output("Secret"), Rule: v.Secret},
		Destination: forwarder.Store{Client: s.Secrets, ID: output("Destination")},
	}
}

// Sender puts stored events on a vendor's queue.
func (s *Stack) Sender(v vendors.Vendor) resend.Sender {
	return resend.Sender{
		Ledger: s.Ledger, Bucket: s.Bucket, SQS: s.SQS, QueueURL: s.Of(v).Queue,
		QueueBucket: bucket.Bucket{Client: s.Bucket.Client, Name: s.outputs["BucketName"]},
	}
}

// readVendors finds each vendor's description among the outputs. A stack of the
// first release has none, and the default vendors.
func (s *Stack) readVendors() (list vendors.List, err error) {
	for _, key := range slices.Sorted(maps.Keys(s.outputs)) {
		id, isVendor := strings.CutSuffix(key, "Vendor")
		if !isVendor || s.outputs[id+"QueueUrl"] == "" {
			continue
		}
		v, err := vendors.Parse(s.outputs[key])
		if err != nil {
			return nil, fmt.Errorf("%s has the output %s, which this calhook cannot read, so upgrade it: %w", s, key, err)
		}
		list = append(list, v)
	}
	for _, v := range vendors.Default {
		if s.Of(v).Queue != "" && !slices.Contains(list.Names(), v.Name) {
			list = append(list, v)
		}
	}
	if list == nil {
		return nil, fmt.Errorf("%s has no vendor in its outputs: it is not calhook's, or its deploy has not finished", s)
	}
	slices.SortFunc(list, func(a, b vendors.Vendor) int { return strings.Compare(a.Name, b.Name) })
	return list, nil
}

// Depth is SQS's estimate of the messages in a queue, hidden ones included.
func (s *Stack) Depth(ctx context.Context, queueURL string) (n int, err error) {
	out, err := s.SQS.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{
		QueueUrl: &queueURL,
		AttributeNames: []types.QueueAttributeName{
			types.QueueAttributeNameApproximateNumberOfMessages, types.QueueAttributeNameApproximateNumberOfMessagesNotVisible,
		},
	})
	if err != nil {
		return 0, err
	}
	for _, value := range out.Attributes {
		count, _ := strconv.Atoi(value)
		n += count
	}
	return n, nil
}
