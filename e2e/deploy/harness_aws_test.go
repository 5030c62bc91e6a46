//go:build deploy

package deploy

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/calhook/calhook/pkg/message"
)

// The clients act as the account's owner, whom IAM allows everything.
var (
	owner = aws.Config{
		Region:       region,
		BaseEndpoint: aws.String(emulator),
		Credentials:  credentials.NewStaticCredentialsProvider("test", "test", ""),
	}
	stackClient  = cloudformation.NewFromConfig(owner, func(o *cloudformation.Options) { o.BaseEndpoint = aws.String(sideDoor) })
	tableClient  = dynamodb.NewFromConfig(owner)
	iamClient    = iam.NewFromConfig(owner)
	secretClient = secretsmanager.NewFromConfig(owner)
	queueClient  = sqs.NewFromConfig(owner)
	bucketClient = s3.NewFromConfig(owner, pathStyle)
)

func pathStyle(o *s3.Options) { o.UsePathStyle = true }

func (c *checkout) describe() types.Stack {
	c.t.Helper()
	out, err := stackClient.DescribeStacks(c.t.Context(), &cloudformation.DescribeStacksInput{StackName: &c.stack})
	must(c.t, err)
	return out.Stacks[0]
}

func (c *checkout) outputs() map[string]string {
	c.t.Helper()
	outputs := map[string]string{}
	for _, output := range c.describe().Outputs {
		outputs[*output.OutputKey] = *output.OutputValue
	}
	return outputs
}

func (c *checkout) output(name string) string {
	c.t.Helper()
	value := c.outputs()[name]
	if value == "" {
		c.t.Fatalf("the stack has no output %s", name)
	}
	return value
}

// resource returns the physical id for a logical one.
func (c *checkout) resource(logicalID string) string {
	c.t.Helper()
	out, err := stackClient.DescribeStackResource(c.t.Context(),
		&cloudformation.DescribeStackResourceInput{StackName: &c.stack, LogicalResourceId: &logicalID})
	must(c.t, err)
	return *out.StackResourceDetail.PhysicalResourceId
}

// objects returns the keys in a bucket that start with prefix.
func (c *checkout) objects(bucket, prefix string) []string {
	c.t.Helper()
	out, err := bucketClient.ListObjectsV2(c.t.Context(), &s3.ListObjectsV2Input{Bucket: &bucket, Prefix: &prefix})
	must(c.t, err)
	var keys []string
	for _, object := range out.Contents {
		keys = append(keys, *object.Key)
	}
	return keys
}

// drain receives and deletes all that a queue holds, and sorts it by event id.
func (c *checkout) drain(queueURL string) []message.Message {
	c.t.Helper()
	var messages []message.Message
	for {
		out, err := queueClient.ReceiveMessage(c.t.Context(),
			&sqs.ReceiveMessageInput{QueueUrl: &queueURL, MaxNumberOfMessages: 10, MessageAttributeNames: []string{"All"}})
		must(c.t, err)
		if len(out.Messages) == 0 {
			slices.SortStableFunc(messages, func(a, b message.Message) int { return cmp.Compare(a.EventID, b.EventID) })
			return messages
		}
		for _, received := range out.Messages {
			m, err := message.FromSQS(received)
			must(c.t, err)
			messages = append(messages, m)
			_, err = queueClient.DeleteMessage(c.t.Context(),
				&sqs.DeleteMessageInput{QueueUrl: &queueURL, ReceiptHandle: received.ReceiptHandle})
			must(c.t, err)
		}
	}
}
