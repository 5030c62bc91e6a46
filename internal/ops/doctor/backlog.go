package doctor

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	metrics "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
)

// queueAge asks CloudWatch, because receiving a message to look at it would
// count toward dead-lettering it.
func (p patient) queueAge(ctx context.Context) (string, error) {
	waiting, err := p.stack.Depth(ctx, p.Queue)
	switch {
	case err != nil || waiting == 0:
		return "the queue is empty", err
	case p.stack.Local:
		return "", skip(fmt.Sprintf("%d waiting; %s", waiting, notLocal))
	}
	out, err := cloudwatch.NewFromConfig(p.stack.SDK).GetMetricStatistics(ctx, &cloudwatch.GetMetricStatisticsInput{
		Namespace:  aws.String("AWS/SQS"),
		MetricName: aws.String("ApproximateAgeOfOldestMessage"),
		Dimensions: []metrics.Dimension{{Name: aws.String("QueueName"), Value: aws.String(path.Base(p.Queue))}},
		StartTime:  aws.Time(time.Now().Add(-15 * time.Minute)),
		EndTime:    aws.Time(time.Now()),
		Period:     aws.Int32(60),
		Statistics: []metrics.Statistic{metrics.StatisticMaximum},
	})
	if err != nil {
		return "", err
	}
	if len(out.Datapoints) == 0 {
		return "", skip(fmt.Sprintf("%d waiting; CloudWatch has no age from the last 15 minutes", waiting))
	}
	latest := slices.MaxFunc(out.Datapoints, func(a, b metrics.Datapoint) int {
		return aws.ToTime(a.Timestamp).Compare(aws.ToTime(b.Timestamp))
	})
	age := time.Duration(aws.ToFloat64(latest.Maximum)) * time.Second
	// As the alarms.
	limit := time.Hour
	if p.vendor.Spec.Forward {
		limit = 5 * time.Minute
	}
	return verdict(age < limit, "%d waiting, the oldest for %s", waiting, age)
}

func (p patient) deadLetters(ctx context.Context) (string, error) {
	n, err := p.stack.Depth(ctx, p.DeadLetters)
	if err != nil {
		return "", err
	}
	return verdict(n == 0, "%d in the dead-letter queue", n)
}

func verdict(healthy bool, format string, args ...any) (string, error) {
	detail := fmt.Sprintf(format, args...)
	if !healthy {
		return "", errors.New(detail)
	}
	return detail, nil
}
