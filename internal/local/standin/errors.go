package standin

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
)

// An apiError is what the SDK turns into a typed error.
type apiError struct {
	Type    string `json:"__type"`
	Message string `json:"message"`
}

func (e *apiError) Error() string { return e.Message }

func fail(code, format string, args ...any) error {
	return &apiError{code, fmt.Sprintf(format, args...)}
}

func asAPIError(err error) *apiError {
	if known, ok := errors.AsType[*apiError](err); ok {
		return known
	}
	return &apiError{"ValidationException", err.Error()}
}

// queryCodes has the SQS errors that went by another name in the query
// protocol. SQS still sends that name, and the SDKs report it as the code.
var queryCodes = map[string]string{
	"BatchEntryIdsNotDistinct":     "AWS.SimpleQueueService.BatchEntryIdsNotDistinct",
	"BatchRequestTooLong":          "AWS.SimpleQueueService.BatchRequestTooLong",
	"EmptyBatchRequest":            "AWS.SimpleQueueService.EmptyBatchRequest",
	"InvalidBatchEntryId":          "AWS.SimpleQueueService.InvalidBatchEntryId",
	"MessageNotInflight":           "AWS.SimpleQueueService.MessageNotInflight",
	"QueueDoesNotExist":            "AWS.SimpleQueueService.NonExistentQueue",
	"TooManyEntriesInBatchRequest": "AWS.SimpleQueueService.TooManyEntriesInBatchRequest",
}

func (e *apiError) queryCode() string { return cmp.Or(queryCodes[e.Type], e.Type) }

// Refuse answers a call with an error that the SDKs can read.
func Refuse(w http.ResponseWriter, r *http.Request, status int, code, message string) {
	e := &apiError{code, message}
	if strings.HasPrefix(r.Header.Get("X-Amz-Target"), "AmazonSQS.") {
		w.Header().Set("X-Amzn-Query-Error", e.queryCode()+";Sender")
	}
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, e) // fails only if the caller has gone
}

// refuseQuery answers in XML, which is all that such a caller can read.
func refuseQuery(w http.ResponseWriter) {
	const message = "The calhook stand-in does not have this action in the query protocol. " +
		"For SQS, use a newer SDK or AWS CLI, which speaks the JSON protocol."
	w.Header().Set("Content-Type", "text/xml")
	w.WriteHeader(http.StatusBadRequest)
	_, _ = io.WriteString(w, "<ErrorResponse><Error><Type>Sender</Type><Code>InvalidAction</Code><Message>"+message+"</Message></Error></ErrorResponse>")
}
