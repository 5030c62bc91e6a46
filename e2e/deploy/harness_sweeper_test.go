//go:build deploy

package deploy

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// stopSchedule leaves the sweeper to run only when the story says.
func (c *checkout) stopSchedule() {
	c.t.Helper()
	header := http.Header{"X-Amz-Target": {"AWSEvents.DisableRule"}, "Content-Type": {"application/x-amz-json-1.1"}}
	c.call("events", "/", header, `{"Name": "`+c.resource("SweeperFunctionMinute")+`"}`)
}

// sweep runs the sweeper once. It returns "null", or the error that would set off the alarm.
func (c *checkout) sweep() string {
	c.t.Helper()
	return c.call("lambda", "/2015-03-31/functions/"+c.resource("SweeperFunction")+"/invocations", http.Header{}, "{}")
}

// call spares the module two more of the SDK's clients, for one call each.
func (c *checkout) call(service, path string, header http.Header, body string) string {
	c.t.Helper()
	request, err := http.NewRequest(http.MethodPost, emulator+path, strings.NewReader(body))
	must(c.t, err)
	request.Header = header
	key, err := owner.Credentials.Retrieve(c.t.Context())
	must(c.t, err)
	must(c.t, v4.NewSigner().SignHTTP(c.t.Context(), key, request, digest(body), service, region, time.Now()))

	response, err := http.DefaultClient.Do(request)
	must(c.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(c.t, err)
	if response.StatusCode != http.StatusOK {
		c.t.Fatalf("%s answered %s: %s", service, response.Status, answer)
	}
	return strings.TrimSpace(string(answer))
}

// ageRecord makes it seem that an event arrived that long ago.
func (c *checkout) ageRecord(v vendor, id string, age time.Duration) {
	c.t.Helper()
	at := strconv.FormatInt(time.Now().Add(-age).UnixMilli(), 10)
	_, err := tableClient.UpdateItem(c.t.Context(), &dynamodb.UpdateItemInput{
		TableName:                 aws.String(c.output("TableName")),
		Key:                       map[string]types.AttributeValue{"pk": &types.AttributeValueMemberS{Value: v.name + "#" + id}},
		ConditionExpression:       aws.String("attribute_exists(pk)"),
		UpdateExpression:          aws.String("SET #at = :at"),
		ExpressionAttributeNames:  map[string]string{"#at": "at"},
		ExpressionAttributeValues: map[string]types.AttributeValue{":at": &types.AttributeValueMemberN{Value: at}},
	})
	must(c.t, err)
}
