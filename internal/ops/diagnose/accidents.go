package diagnose

import (
	"encoding/base64"
	"encoding/hex"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// An accident is something that happens to bytes between signing and checking.
// undo gives "" if it cannot have happened.
type accident struct {
	Finding
	undo func(string) string
}

const prefix = "whsec_"

var bodyAccidents = []accident{
	{Finding{"newline_added", "a newline was added to the end of the body after signing; save it with printf, not echo or an editor"},
		func(s string) string { return strings.TrimRight(s, "\r\n") }},
	{Finding{"newline_added", "one newline too many is at the end of the body"},
		func(s string) string { return strings.TrimSuffix(s, "\n") }},
	{newlineLost, func(s string) string { return s + "\n" }},
	{Finding{"crlf", "the body was signed with LF line ends, and now has CRLF"},
		func(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }},
	{Finding{"crlf", "the body was signed with CRLF line ends, and now has LF"},
		func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }},
	{newlineLost, func(s string) string { return s + "\r\n" }},
	{Finding{"byte_order_mark", "a byte order mark was added to the start of the body"},
		func(s string) string { return strings.TrimPrefix(s, "\uFEFF") }},
	{Finding{"base64", "the body is still in base64; decode it first, as isBase64Encoded asks"}, fromBase64},
	{Finding{"quoted", "the body is still a JSON string, as inside an API Gateway event; unquote it first"},
		func(s string) string {
			unquoted, _ := jsontext.AppendUnquote(nil, strings.TrimSpace(s))
			return string(unquoted)
		}},
	reformatted("with no spaces"),
	reformatted("with no spaces or needless escapes", jsontext.PreserveRawStrings(false)),
	reformatted("with a space after each colon and comma", jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true)),
	reformatted("indented by two spaces", jsontext.WithIndent("  ")),
	reformatted("indented by four spaces", jsontext.WithIndent("    ")),
	reformatted("indented by tabs", jsontext.WithIndent("\t")),
}

var newlineLost = Finding{"newline_lost", "the signed body ended in a newline, which was lost; shells drop it from $(...), and curl from -d"}

var secretAccidents = []accident{
	{Finding{"secret_prefix", "the secret lacks its " + prefix + " prefix; store the whole string"},
		func(s string) string { return prefix + s }},
	{Finding{"secret_prefix", "the signer left " + prefix + " off the secret; the key is the whole string"},
		func(s string) string { return strings.TrimPrefix(s, prefix) }},
	{Finding{"secret_decoded", "the signer base64-decoded the secret; the key is the whole string, as issued"},
		func(s string) string { return fromBase64(strings.TrimPrefix(s, prefix)) }},
	{Finding{"secret_decoded", "the signer hex-decoded the secret; the key is the whole string, as issued"},
		func(s string) string {
			decoded, _ := hex.DecodeString(strings.TrimPrefix(s, prefix))
			return string(decoded)
		}},
	{Finding{"secret_decoded", "the secret was base64-decoded before it was saved; store the whole string, as issued"},
		func(s string) string { return prefix + base64.StdEncoding.EncodeToString([]byte(s)) }},
}

// These are for a key that should be decoded. Encoding it again undoes a failure to.
var base64SecretAccidents = []accident{
	{notDecoded, func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }},
	{notDecoded, func(s string) string { return base64.StdEncoding.EncodeToString([]byte(strings.TrimPrefix(s, prefix))) }},
}

var notDecoded = Finding{"secret_decoded", "the signer used the secret as text; the key is what follows " + prefix + ", base64-decoded"}

func reformatted(how string, options ...jsontext.Options) accident {
	options = append([]jsontext.Options{jsontext.PreserveRawStrings(true), jsontext.AllowDuplicateNames(true)}, options...)
	return accident{
		Finding{"reformatted", "the JSON was reformatted after signing: it was signed " + how + "; keep the raw bytes"},
		func(s string) string {
			value := jsontext.Value(s)
			if TooDeep(s) || value.Format(options...) != nil {
				return ""
			}
			return string(value)
		},
	}
}

// TooDeep keeps indenting from multiplying a body's size.
func TooDeep(s string) bool {
	const maxDepth = 24
	for d := jsontext.NewDecoder(strings.NewReader(s), jsontext.AllowDuplicateNames(true)); d.StackDepth() <= maxDepth; {
		if _, err := d.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

// fromBase64 takes either alphabet, padded or not.
func fromBase64(s string) string {
	decoded, err := base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/", "=", "").Replace(strings.TrimSpace(s)))
	if err != nil {
		return ""
	}
	return string(decoded)
}
