// Package attr makes and reads DynamoDB's attribute values. The SDK's own way
// uses reflection, which a cold start would pay for.
package attr

import (
	"strconv"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// An Item is attributes by their names.
type Item = map[string]types.AttributeValue

// Text makes a string.
func Text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

// Number makes a number.
func Number(n int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(n, 10)}
}

// TextOf gives "" for anything but a string.
func TextOf(v types.AttributeValue) string {
	if s, ok := v.(*types.AttributeValueMemberS); ok {
		return s.Value
	}
	return ""
}

// NumberOf gives 0 for anything but a whole number.
func NumberOf(v types.AttributeValue) (n int64) {
	if s, ok := v.(*types.AttributeValueMemberN); ok {
		n, _ = strconv.ParseInt(s.Value, 10, 64)
	}
	return n
}
