package standin_test

import (
	"encoding/xml"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/pkg/message"
)

func TestTheQueryProtocolGetsAnErrorInXML(t *testing.T) {
	r, w := httptest.NewRequest("POST", "/", strings.NewReader("Action=ReceiveMessage&Version=2012-11-05")), httptest.NewRecorder()
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	standin.New(testkit.Vendors...).ServeHTTP(w, r)
	var answer struct {
		Error struct{ Code, Message string }
	}
	testkit.Check(t, xml.Unmarshal(w.Body.Bytes(), &answer))
	if w.Code != 400 || answer.Error.Code != "InvalidAction" || !strings.Contains(answer.Error.Message, "use a newer SDK") {
		t.Errorf("got %d %s", w.Code, w.Body)
	}
}

func TestADeadLetterNamesItsSource(t *testing.T) {
	account := testkit.Open((&testkit.Network{Handler: standin.New(testkit.Vendors...)}).SDK())
	url := account.QueueURL("calberry")
	testkit.Must(account.SQS.SendMessage(t.Context(), message.Message{Vendor: "calberry", EventID: "ev_1", Body: []byte("{}")}.SendInput(url)))
	for range 6 {
		for _, m := range testkit.Must(account.SQS.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{QueueUrl: &url})).Messages {
			testkit.Must(account.SQS.ChangeMessageVisibility(t.Context(), &sqs.ChangeMessageVisibilityInput{QueueUrl: &url, ReceiptHandle: m.ReceiptHandle}))
		}
	}
	dead := testkit.Must(account.SQS.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{
		QueueUrl: new(account.QueueURL("calberry-dead")), MessageSystemAttributeNames: []types.MessageSystemAttributeName{"All"},
	})).Messages
	if got := dead[0].Attributes["DeadLetterQueueSourceArn"]; got != "arn:aws:sqs:us-east-1:000000000000:calberry.fifo" {
		t.Errorf("got %q", got)
	}
}
