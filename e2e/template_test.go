package e2e

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
)

// as converts between shapes whose fields have the same names.
func as[T any](value any) (out T) {
	testkit.Must(0, json.Unmarshal(testkit.Must(json.Marshal(value)), &out))
	return out
}

// queueAttributes are a queue's properties in the template, but for its redrive policy.
func queueAttributes(resource string) map[string]string {
	attributes := map[string]string{}
	for name, value := range template.At("Resources." + resource + ".Properties").Fields() {
		attributes[name] = value.String()
	}
	delete(attributes, "RedrivePolicy")
	return attributes
}

func TestStandInAgreesWithTheTemplate(t *testing.T) {
	sdk := stack.LocalSDK(serve(t, standin.New(testkit.Vendors...)).URL)
	account := testkit.Open(sdk)

	type schema struct {
		AttributeDefinitions, KeySchema any
		GlobalSecondaryIndexes          []struct{ IndexName, KeySchema, Projection any }
	}
	table := testkit.Must(account.Ledger.Client.DescribeTable(t.Context(), &dynamodb.DescribeTableInput{TableName: &account.Ledger.Table})).Table
	if diff := cmp.Diff(as[schema](template.At("Resources.Ledger.Properties").Value), as[schema](table)); diff != "" {
		t.Errorf("the table, -template +stand-in:\n%s", diff)
	}

	for _, v := range testkit.Vendors {
		for resource, name := range map[string]string{v.Resource("Queue"): v.Name, v.Resource("DeadLetterQueue"): v.Name + "-dead"} {
			got := testkit.Must(account.SQS.GetQueueAttributes(t.Context(), &sqs.GetQueueAttributesInput{
				QueueUrl: new(account.QueueURL(name)), AttributeNames: []types.QueueAttributeName{"All"},
			})).Attributes
			ignore := cmpopts.IgnoreMapEntries(func(key, _ string) bool {
				defaults := key == "DelaySeconds" || key == "ReceiveMessageWaitTimeSeconds" || key == "ContentBasedDeduplication"
				return defaults || key == "QueueArn" || key == "RedrivePolicy" || strings.HasPrefix(key, "Approximate") || strings.HasSuffix(key, "Timestamp")
			})
			if diff := cmp.Diff(queueAttributes(resource), got, ignore); diff != "" {
				t.Errorf("%s, -template +stand-in:\n%s", resource, diff)
			}
			var redrive testkit.Node
			_ = json.Unmarshal([]byte(got["RedrivePolicy"]), &redrive.Value) // a dead-letter queue has none
			if want := template.At("Resources." + resource + ".Properties.RedrivePolicy.maxReceiveCount"); redrive.At("maxReceiveCount").String() != want.String() {
				t.Errorf("%s: the redrive policy is %s, want a count of %s", resource, redrive, want)
			}
		}
	}

	stacks := testkit.Must(cloudformation.NewFromConfig(sdk).DescribeStacks(t.Context(), &cloudformation.DescribeStacksInput{StackName: new(standin.Stack)}))
	for _, key := range append(as[[]struct{ OutputKey string }](stacks.Stacks[0].Outputs), struct{ OutputKey string }{"AlarmTopicArn"}) {
		if template.At("Outputs."+key.OutputKey).Value == nil {
			t.Errorf("the template has no output %s", key.OutputKey)
		}
	}
}

func TestStandInExpiresObjectsAsTheTemplateDoes(t *testing.T) {
	rules := map[string]time.Duration{}
	for _, rule := range template.At("Resources.Bucket.Properties.LifecycleConfiguration.Rules").Items() {
		days := rule.At("ExpirationInDays")
		if days.Value == "!Ref RetentionDays" {
			days = template.At("Parameters.RetentionDays.Default")
		}
		rules[rule.At("Prefix").String()] = time.Duration(days.Value.(int)) * 24 * time.Hour
	}
	if diff := cmp.Diff(rules, standin.New().Lifetimes()); diff != "" {
		t.Errorf("-template +stand-in:\n%s", diff)
	}
}

func TestNoRoleCanReadARefusedRequest(t *testing.T) {
	reads := 0
	for name, role := range template.OfType("AWS::IAM::Role") {
		for _, s := range role.At("Properties.Policies").Items()[0].At("PolicyDocument.Statement").Items() {
			actions := s.At("Action").String()
			if !strings.Contains(actions, "s3:") || actions == "[s3:PutObject]" {
				continue
			}
			reads++
			if !regexp.MustCompile(`^!Sub \$\{Bucket.Arn\}/(bodies|messages)/\S+$`).MatchString(s.At("Resource").String()) {
				t.Errorf("%s may %s on %s", name, actions, s.At("Resource"))
			}
		}
	}
	if reads == 0 {
		t.Error("this test found no grant to check")
	}
}

func TestTemplateKeepsWhatIsStored(t *testing.T) {
	for kind, count := range map[string]int{"AWS::DynamoDB::Table": 1, "AWS::S3::Bucket": 1, "AWS::SQS::Queue": 2 * len(testkit.Vendors), "AWS::SecretsManager::Secret": len(testkit.Vendors)} {
		resources := template.OfType(kind)
		if len(resources) != count {
			t.Errorf("%d of %s, want %d", len(resources), kind, count)
		}
		for name, r := range resources {
			if r.At("DeletionPolicy").Value != "RetainExceptOnCreate" || r.At("UpdateReplacePolicy").Value != "Retain" {
				t.Errorf("%s would be lost with the stack, or left by a failed deploy", name)
			}
		}
	}
	if got := template.At("Resources.Ledger.Properties.TimeToLiveSpecification").String(); got != "map[AttributeName:ttl Enabled:true]" {
		t.Errorf("the TTL is %s", got)
	}
	checkProperties(t, template)
}

// checkProperties refuses fixed names, reserved concurrency and a value on a secret.
func checkProperties(t *testing.T, root testkit.Node) {
	for name, r := range root.At("Resources").Fields() {
		for _, property := range strings.Fields("Name BucketName TableName QueueName RoleName TopicName AlarmName LogGroupName DashboardName " +
			"ReservedConcurrentExecutions SecretString GenerateSecretString") {
			value := r.At("Properties." + property)
			derived := strings.Contains(value.String(), "Ref") || strings.Contains(value.String(), "${AWS::StackName}")
			if value.Value != nil && !derived {
				t.Errorf("%s sets %s", name, property)
			}
		}
	}
}

// A filter picks fields by position, so it must agree with the access log's format.
func TestFiltersReadTheAccessLog(t *testing.T) {
	format := strings.Fields(template.At("Resources.Api.Properties.AccessLogSettings.Format").String())
	for name, want := range map[string]string{
		"ThrottledFilter": "$context.status = 429",
		"OversizeFilter":  `$context.status = 413$context.integration.integrationStatus != "200"`,
	} {
		got := ""
		for i, field := range strings.Split(template.At("Resources."+name+".Properties.FilterPattern").String(), ", ") {
			if _, condition, ok := strings.Cut(field, " "); ok {
				got += format[i] + " " + condition
			}
		}
		if got != want {
			t.Errorf("%s matches %s", name, got)
		}
	}
}

func TestRunbookHasEveryAlarm(t *testing.T) {
	runbook := string(testkit.Must(os.ReadFile("../docs/runbook.md")))
	forwarding := testkit.Must(vendors.New(vendors.Spec{Name: "stripe", Forward: true}))
	for name, alarm := range testkit.TemplateFor("../template.yaml", vendors.List{vendors.Calberry, forwarding}).OfType("AWS::CloudWatch::Alarm") {
		parts := strings.Split(alarm.At("Properties.AlarmDescription").String(), `"`)
		if len(parts) != 3 || !strings.Contains(runbook, "\n### "+parts[1]+"\n") {
			t.Errorf("%s points to no entry of the runbook", name)
		}
	}
}
