//go:build deploy

package deploy

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

// holdsData is what must outlive a stack, and never be replaced. It is sorted.
var holdsData = []string{
	"Bucket",
	"CalSparkDeadLetterQueue", "CalSparkQueue", "CalSparkSigningSecret",
	"CalberryDeadLetterQueue", "CalberryQueue", "CalberrySigningSecret",
	"Ledger",
}

func TestDelete(t *testing.T) {
	t.Parallel()
	c := deployed(t)
	c.stopSchedule()
	secret := c.setSecret(calberry)
	large := calberry.bodyOfSize("ev_large", 2<<20)
	equal(t, "the answer", c.deliver(calberry, "ev_1", secret), "200 accepted")
	equal(t, "the answer to a large body", c.deliverBody(calberry, "ev_large", large, secret), "200 accepted")
	equal(t, "the answer to a forgery", c.deliver(calberry, "ev_forged", newSecret()), "400 bad_signature")
	outputs := c.outputs()
	role := c.resource("CalberryRole")
	rows := c.rows(outputs["TableName"])
	equal(t, "the number of records", len(rows), 2)
	objects := c.objects(outputs["BucketName"], "")
	equal(t, "the number of objects: a body, its message's copy and a refusal", len(objects), 3)

	c.delete().exits(0)

	_, err := stackClient.DescribeStacks(t.Context(), &cloudformation.DescribeStacksInput{StackName: &c.stack})
	failsWith(t, err, "does not exist")
	_, err = iamClient.GetRole(t.Context(), &iam.GetRoleInput{RoleName: &role})
	failsWith(t, err, "NoSuchEntity")

	equal(t, "what is retained", c.stores(), holdsData)

	// A new stack of the same name starts empty, and leaves the retained data alone.
	c.deploy().exits(0)
	equal(t, "the new ledger", c.ledger(calberry), nil)
	equal(t, "the old secret on the new stack", c.deliver(calberry, "ev_2", secret), "503 secret_unavailable")

	equal(t, "the retained ledger", c.rows(outputs["TableName"]), rows)
	secretID := outputs["CalberrySecret"]
	stored, err := secretClient.GetSecretValue(t.Context(), &secretsmanager.GetSecretValueInput{SecretId: &secretID})
	must(t, err)
	equal(t, "the retained secret", *stored.SecretString, secret)
	equal(t, "the retained bucket", c.objects(outputs["BucketName"], ""), objects)
	equal(t, "the retained queue", c.digests(outputs["CalberryQueueUrl"]),
		map[string][]string{"ev_1": {digest(calberry.body("ev_1"))}, "ev_large": {digest(large)}})
}

// stores asks each service, not CloudFormation, for the stack's tables, queues, secrets and buckets. It returns
// their logical ids, which the emulator puts in names as <stack>-<logical id>-<suffix>.
func (c *checkout) stores() []string {
	c.t.Helper()
	tables, err := tableClient.ListTables(c.t.Context(), &dynamodb.ListTablesInput{})
	must(c.t, err)
	names := tables.TableNames

	queues, err := queueClient.ListQueues(c.t.Context(), &sqs.ListQueuesInput{})
	must(c.t, err)
	for _, url := range queues.QueueUrls {
		names = append(names, path.Base(url))
	}

	secrets, err := secretClient.ListSecrets(c.t.Context(), &secretsmanager.ListSecretsInput{})
	must(c.t, err)
	for _, secret := range secrets.SecretList {
		names = append(names, *secret.Name)
	}

	buckets, err := bucketClient.ListBuckets(c.t.Context(), &s3.ListBucketsInput{})
	must(c.t, err)
	for _, bucket := range buckets.Buckets {
		// A bucket's name is all in lower case.
		names = append(names, strings.Replace(*bucket.Name, "-bucket-", "-Bucket-", 1))
	}

	var logicalIDs []string
	for _, name := range names {
		parts := strings.Split(name, "-")
		if parts[0] == c.stack {
			logicalIDs = append(logicalIDs, parts[1])
		}
	}
	slices.Sort(logicalIDs)
	return logicalIDs
}
