package stack

import (
	"cmp"
	"errors"
	"strings"

	"github.com/aws/smithy-go"
)

// actions has the calls whose permission goes by another name.
var actions = map[string]string{
	"SendMessageBatch":             "SendMessage",
	"ChangeMessageVisibilityBatch": "ChangeMessageVisibility",
	"ListObjectsV2":                "ListBucket",
}

// Denied names the IAM action that AWS refused in err, or gives "".
func Denied(err error) string {
	call, isCall := errors.AsType[*smithy.OperationError](err)
	refusal, isRefusal := errors.AsType[smithy.APIError](err)
	if !isCall || !isRefusal {
		return ""
	}
	code := refusal.ErrorCode()
	if !strings.Contains(code, "AccessDenied") && code != "AuthorizationError" {
		return ""
	}
	service := strings.ToLower(strings.ReplaceAll(call.Service(), " ", ""))
	return service + ":" + cmp.Or(actions[call.Operation()], call.Operation())
}
