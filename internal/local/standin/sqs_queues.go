package standin

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const maxListed = 1000

// unsetAttributes are names that SQS knows, for settings that a queue may lack.
var unsetAttributes = []string{"Policy", "RedrivePolicy", "RedriveAllowPolicy", "KmsMasterKeyId", "KmsDataKeyReusePeriodSeconds"}

func (s *Server) getQueueURL(c call[queueInput]) (any, error) {
	_, err := s.queue(c.in.QueueName)
	return object{"QueueUrl": queueURL(c.endpoint, c.in.QueueName)}, err
}

type listQueuesInput struct {
	QueueNamePrefix, NextToken string
	MaxResults                 *int
}

func (s *Server) listQueues(c call[listQueuesInput]) (any, error) {
	limit := maxListed
	if c.in.MaxResults != nil {
		limit = *c.in.MaxResults
	}
	if limit < 1 || limit > maxListed {
		return nil, fail("InvalidParameterValue", "MaxResults is 1 to %d", maxListed)
	}
	var out struct {
		URLs      []string `json:"QueueUrls"`
		NextToken string   // the name that starts the next page
	}
	for _, name := range slices.Sorted(maps.Keys(s.queues)) {
		if name < c.in.NextToken || !strings.HasPrefix(name, c.in.QueueNamePrefix) {
			continue
		}
		if len(out.URLs) == limit {
			out.NextToken = name
			break
		}
		out.URLs = append(out.URLs, queueURL(c.endpoint, name))
	}
	return out, nil
}

func (q *queue) arn() string { return "arn:aws:sqs:" + Region + ":" + Account + ":" + q.name }

func (s *Server) getQueueAttributes(c call[queueInput]) (any, error) {
	q, err := s.queue(c.in.QueueURL)
	if err != nil {
		return nil, err
	}
	all := q.attributes()
	for _, name := range c.in.AttributeNames {
		if name != "All" && all[name] == "" && !slices.Contains(unsetAttributes, name) {
			return nil, fail("InvalidAttributeName", "a queue has no attribute %q", name)
		}
	}
	return object{"Attributes": named(all, c.in.AttributeNames)}, nil
}

func (q *queue) attributes() map[string]string {
	visible, hidden := q.count()
	created := strconv.FormatInt(q.created.Unix(), 10)
	all := map[string]string{
		"QueueArn":                              q.arn(),
		"CreatedTimestamp":                      created,
		"LastModifiedTimestamp":                 created,
		"ApproximateNumberOfMessages":           strconv.Itoa(visible),
		"ApproximateNumberOfMessagesNotVisible": strconv.Itoa(hidden),
		"ApproximateNumberOfMessagesDelayed":    "0",

		// What the template sets.
		"FifoQueue":              "true",
		"DeduplicationScope":     "messageGroup",
		"FifoThroughputLimit":    "perMessageGroupId",
		"SqsManagedSseEnabled":   "true",
		"MaximumMessageSize":     strconv.Itoa(maxMessage),
		"MessageRetentionPeriod": strconv.Itoa(retentionSeconds),
		"VisibilityTimeout":      strconv.Itoa(q.visibility),

		// What it leaves to SQS.
		"ContentBasedDeduplication":     "false",
		"DelaySeconds":                  "0",
		"ReceiveMessageWaitTimeSeconds": "0",
	}
	if q.dead != nil {
		all["RedrivePolicy"] = fmt.Sprintf(`{"deadLetterTargetArn":%q,"maxReceiveCount":%d}`, q.dead.arn(), q.maxReceives)
	}
	return all
}
