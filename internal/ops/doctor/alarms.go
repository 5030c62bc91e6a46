package doctor

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sns"

	"github.com/calhook/calhook/internal/ops/stack"
)

func subscribers(ctx context.Context, s *stack.Stack) (string, error) {
	if s.Local {
		return "", notLocal
	}
	confirmed, waiting := 0, 0
	pages := sns.NewListSubscriptionsByTopicPaginator(sns.NewFromConfig(s.SDK), &sns.ListSubscriptionsByTopicInput{TopicArn: &s.AlarmTopic})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return "", err
		}
		for _, subscription := range page.Subscriptions {
			if strings.HasPrefix(aws.ToString(subscription.SubscriptionArn), "arn:") {
				confirmed++
			} else { // "PendingConfirmation" or "Deleted"
				waiting++
			}
		}
	}
	return verdict(confirmed > 0, "%d subscribed, %d unconfirmed", confirmed, waiting)
}

// subscribeHint does not advise a deploy: an unconfirmed subscription lapses, and
// deploying the same address again sends no new mail.
func subscribeHint(s *stack.Stack) string {
	command := fmt.Sprintf("aws sns subscribe --topic-arn %s --region %s", shellWord(s.AlarmTopic), shellWord(s.SDK.Region))
	if s.Profile != "" {
		command += " --profile " + shellWord(s.Profile)
	}
	return "run this, then confirm the email within two days: " + command + " --protocol email --notification-endpoint YOUR_ADDRESS"
}

var plainWord = regexp.MustCompile(`^[\w:.-]+$`)

func shellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
