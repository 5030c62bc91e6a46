package message

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/calhook/calhook/internal/bucket"
)

// A body that SQS cannot carry is sent as the pointer of AWS's extended clients.
// Its version differs, so that a consumer that knows no pointer fails loudly.
const (
	pointerVersion = "2"
	sizeAttribute  = "ExtendedPayloadSize"
	pointerClass   = "software.amazon.payloadoffloading.PayloadS3Pointer"

	maxMessage = 1 << 20
	// replayRoom is kept for a replay's id, so that a replay fits if the event did.
	replayRoom   = 64
	fetchTimeout = 30 * time.Second
)

type pointer struct {
	Bucket string `json:"s3BucketName"`
	Key    string `json:"s3Key"`
}

// Fits reports whether SQS can carry m. If not, its body must go to S3, and the
// call to make is PointerInput.
func (m Message) Fits() bool {
	const longerByEscaping = len(`\uffff`) - len("\uFFFF")
	size := len(m.Body) + longerByEscaping*(bytes.Count(m.Body, []byte("\uFFFE"))+bytes.Count(m.Body, []byte("\uFFFF")))
	m.ReplayID = ""
	for name, value := range m.attributes() {
		size += len(name) + len("String") + len(value)
	}
	return size+replayRoom <= maxMessage
}

// PointerInput is SendInput for a message whose body is that object in S3.
func (m Message) PointerInput(queueURL, bucketName, key string) *sqs.SendMessageInput {
	size := strconv.Itoa(len(m.Body))
	m.Body, _ = json.Marshal([]any{pointerClass, pointer{bucketName, key}}) // only text
	in := m.SendInput(queueURL)
	in.MessageAttributes["version"] = types.MessageAttributeValue{DataType: aws.String("String"), StringValue: aws.String(pointerVersion)}
	in.MessageAttributes[sizeAttribute] = types.MessageAttributeValue{DataType: aws.String("Number"), StringValue: &size}
	return in
}

// A Reader decodes messages, and fetches a body that is in S3. The package's own
// functions use the zero Reader.
type Reader struct {
	// S3 needs s3:GetObject on the bucket's messages/ folder. If it is nil, a
	// client is made from the SDK's usual settings when one is first needed.
	S3 *s3.Client
}

var defaultClient = sync.OnceValues(func() (*s3.Client, error) {
	sdk, err := config.LoadDefaultConfig(context.Background())
	return bucket.Open(sdk, "").Client, err
})

func (r Reader) fetch(ctx context.Context, body []byte, size string) ([]byte, error) {
	var parts [2]jsontext.Value
	var p pointer
	if json.Unmarshal(body, &parts) != nil || json.Unmarshal(parts[1], &p) != nil || p.Bucket == "" || p.Key == "" {
		return nil, errors.New("message has version 2, but its body is not a pointer to S3")
	}
	client := r.S3
	if client == nil {
		var err error
		client, err = defaultClient()
		if err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	whole, err := bucket.Bucket{Client: client, Name: p.Bucket}.Get(ctx, p.Key)
	if err == nil && size != "" && size != strconv.Itoa(len(whole)) {
		err = fmt.Errorf("it has %d bytes, not %q", len(whole), size)
	}
	if err != nil {
		return nil, fmt.Errorf("message's body is in s3://%s/%s: %w", p.Bucket, p.Key, err)
	}
	return whole, nil
}
