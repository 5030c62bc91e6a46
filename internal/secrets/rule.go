package secrets

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/calhook/calhook/pkg/verify"
)

// The secrets of calhook dev. The first is from Calberry's test vector, and the
// second is for Standard Webhooks, whose keys are base64.
const (
	Example       = "whsec_example_for_documentation_only"
	Base64Example = "whsec_Y2FsaG9vay1sb2NhbC1leGFtcGxlLW9ubHk="
)

// published adds the secrets of GitHub's, Slack's and Standard Webhooks' test vectors.
var published = []string{
	Example, Base64Example,
	"It's a Secret to Everybody", "8f742231b10e8888abcd99yyyzzz85a5",
	"whsec_plJ3nmyCDGBKInavdOK15jsl", "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw",
}

const (
	minLength   = 16
	usualPrefix = "whsec_"
)

// unexpanded is a blank to fill in, or a variable that no shell replaced.
var unexpanded = regexp.MustCompile(`^<.*>$|^%\w+%$|^\$[a-z_:]+\d?$|\$\{.*\}|\$\(.*\)|\{\{.*\}\}`)

// A Rule says what one vendor's real secrets are like.
type Rule struct {
	Prefix string // every secret starts with it
	Base64 bool   // the key is the secret decoded
	// Phrases allows spaces and any punctuation, where users choose the secret.
	Phrases bool
	// PreviousFor is how long a replaced secret still verifies.
	PreviousFor time.Duration
}

// Parse finds the key in a value, and refuses one that no vendor would issue.
// Whoever can guess such a mistake could sign with it. On a deployed stack, that
// goes for the public example too.
func (r Rule) Parse(value string, deployed bool) (string, error) {
	key, err := Unwrap(value)
	if err != nil {
		return "", err
	}
	if deployed && slices.Contains(published, key) {
		return "", errors.New("the value is the public example, which anyone can sign with")
	}
	err = r.check(key)
	if err != nil {
		return "", err
	}
	return key, nil
}

func (r Rule) check(key string) error {
	lower := strings.ToLower(key)
	switch {
	case isURL(lower):
		return errors.New("the value is a URL, not a secret")
	case strings.HasPrefix(lower, "arn:"):
		return errors.New("the value is an ARN, not a secret")
	case isMask(lower):
		return errors.New("the value is masked or cut short; reveal the secret before you copy it")
	case utf8.RuneCountInString(key) < minLength:
		return fmt.Errorf("the value is under %d characters", minLength)
	case isPlaceholder(lower):
		return errors.New("the value is a placeholder, not a secret")
	case r.Phrases:
		return nil
	case strings.ContainsFunc(key, unicode.IsSpace):
		return errors.New("the value has spaces inside it")
	case strings.ContainsFunc(key, isForeign) || strings.LastIndex(key, usualPrefix) > 0:
		return errors.New("the value has more in it than the key, such as a label, a quote or a hidden character")
	case !strings.HasPrefix(key, r.Prefix):
		return fmt.Errorf("the value does not start with %s", r.Prefix)
	}
	_, err := verify.Format{Base64Key: r.Base64}.Key(key)
	if err != nil {
		return errors.New("the value is not whsec_ and then base64")
	}
	return nil
}

func isURL(lower string) bool {
	return strings.HasPrefix(lower, "www.") || containsAny(lower, "://", ".amazonaws.com")
}

func isMask(lower string) bool {
	return strings.ContainsAny(lower, "•●∙·…█") || containsAny(lower, "***", "...", "###", "xxxxxx", "redacted")
}

// isPlaceholder looks only for what is too long to turn up in a random key.
func isPlaceholder(lower string) bool {
	own := strings.TrimPrefix(lower, usualPrefix)
	if unexpanded.MatchString(own) {
		return true
	}
	letters := strings.NewReplacer("_", "", "-", "", " ", "").Replace(own)
	distinct := slices.Compact(slices.Sorted(slices.Values([]rune(letters))))
	return len(distinct) < 4 || containsAny(letters,
		"placeholder", "changeme", "changethis", "replaceme", "replacewith", "replacethis", "undefined", "[objectobject]",
		"yoursecret", "yoursigning", "yourwebhook", "yourendpoint", "yourcalberry", "yourcalspark",
		"secrethere", "keyhere", "valuehere", "goeshere")
}

// isForeign is true of a character that comes from around a key, never from inside one.
func isForeign(r rune) bool { return r > '~' || strings.ContainsRune("\"'`<>,;\\", r) }

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}
