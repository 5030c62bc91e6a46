package hedge

import (
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// canPass is false only where AWS found fault with the request itself, or for a
// bug. An unknown error is worth another try, since the other choice is a 503.
func canPass(err error) bool {
	if _, isPanic := errors.AsType[*Panic](err); isPanic {
		return false
	}
	response, answered := errors.AsType[*smithyhttp.ResponseError](err)
	refusal, explained := errors.AsType[smithy.APIError](err)
	if !answered || !explained || response.HTTPStatusCode()/100 != 4 {
		return true
	}
	switch response.HTTPStatusCode() {
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return true
	}
	// The SDK's lists lack some, such as SQS's KmsThrottled.
	return retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err).Bool() ||
		strings.Contains(refusal.ErrorCode(), "Throttl")
}

// A Panic is a bug that was caught, and where it happened.
type Panic struct {
	Value any
	Stack string
}

func (p *Panic) Error() string { return fmt.Sprint("panic: ", p.Value) }

// Recover turns a panic into a [*Panic] in err. It must be deferred.
func Recover(err *error) {
	value := recover()
	if value != nil {
		*err = &Panic{value, string(debug.Stack())}
	}
}
