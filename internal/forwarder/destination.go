package forwarder

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"
	"github.com/go-json-experiment/json"

	"github.com/calhook/calhook/internal/secrets"
)

// OverlapFor is how long both secrets sign after a rotation.
const OverlapFor = 24 * time.Hour

// A Destination is an app, and how to prove ourselves to it. All of it is
// secret, since a no-code tool's URL is its password, so no error quotes any.
type Destination struct {
	URL         string `json:"url"`
	HeaderName  string `json:"header_name,omitzero"`
	HeaderValue string `json:"header_value,omitzero"`

	Secret         string    `json:"secret"`
	PreviousSecret string    `json:"previous_secret,omitzero"`
	PreviousUntil  time.Time `json:"previous_until,omitzero"`
}

// ErrNoURL means that "calhook forward set" has not been run.
var ErrNoURL = errors.New("no URL is set")

// Local is a destination for "calhook dev" and "calhook listen".
func Local(typed string) (Destination, error) {
	address, err := ParseURL(typed, true)
	return Destination{URL: address, Secret: secrets.Base64Example}, err
}

// ParseURL reads a URL as people paste it. Plain HTTP is only for loopback, and
// only if that is allowed.
func ParseURL(typed string, allowLoopback bool) (string, error) {
	typed = strings.Trim(strings.TrimSpace(typed), "\"'<>“”‘’\uFEFF")
	u, err := url.Parse(typed)
	switch {
	case typed == "":
		return "", errors.New("the URL is empty")
	case strings.ContainsFunc(typed, unicode.IsSpace):
		return "", errors.New("the URL has a space or a line break inside it")
	case err != nil || u.Hostname() == "" || (u.Scheme != "https" && u.Scheme != "http"):
		return "", errors.New("that is not a URL that starts with https://, or http:// on this machine")
	case u.Scheme == "http" && (!allowLoopback || !IsLoopback(u.Hostname())):
		return "", errors.New("the URL must be https://; plain http:// is only for loopback, when running locally")
	}
	return u.String(), nil
}

// IsLoopback reports whether a host is this machine.
func IsLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

var (
	headerName = regexp.MustCompile(`^[\w-]+$`)
	ownHeader  = regexp.MustCompile(`(?i)^((webhook|calhook|content)-.*|host|connection|transfer-encoding|upgrade|te|trailer|expect)$`)
)

// CheckHeaderName refuses a name that is no header's, or that a delivery sets itself.
func CheckHeaderName(name string) error {
	if !headerName.MatchString(name) {
		return errors.New("want a header's name alone, such as Authorization; its value is asked for")
	}
	if ownHeader.MatchString(name) {
		return errors.New("a delivery sets that header itself")
	}
	return nil
}

// Check refuses a destination that could not be used, or not safely.
func (d Destination) Check() error {
	_, err := ParseURL(d.URL, true)
	if err != nil {
		return err
	}
	_, err = secrets.Rule{Base64: true}.Parse(d.Secret, false)
	if err != nil {
		return errors.New("its signing secret is unusable")
	}
	if d.HeaderName == "" {
		return nil
	}
	if d.HeaderValue == "" || strings.ContainsFunc(d.HeaderValue, unicode.IsControl) {
		return errors.New("the header's value is empty, or has a control character")
	}
	return CheckHeaderName(d.HeaderName)
}

// Rotate makes a new signing secret. The old one, if any, signs too for a while.
func (d *Destination) Rotate() {
	if d.Secret != "" {
		d.PreviousSecret = d.Secret
		d.PreviousUntil = time.Now().Add(OverlapFor).UTC()
	}
	key := make([]byte, 32)
	_, _ = rand.Read(key) // it never fails
	d.Secret = "whsec_" + base64.StdEncoding.EncodeToString(key)
}

// MoveTo sets the URL. The secret header was meant for one host, so it does not
// follow to another.
func (d *Destination) MoveTo(address string) {
	from, _ := url.Parse(d.URL)
	to, _ := url.Parse(address)
	if from == nil || to == nil || !strings.EqualFold(from.Host, to.Host) {
		d.HeaderName, d.HeaderValue = "", ""
	}
	d.URL = address
}

func (d Destination) secretsAt(now time.Time) []string {
	if d.PreviousSecret != "" && now.Before(d.PreviousUntil) {
		return []string{d.Secret, d.PreviousSecret}
	}
	return []string{d.Secret}
}

// A Store is a vendor's destination in Secrets Manager.
type Store struct {
	Client *secretsmanager.Client
	ID     string
}

// ErrUnusable means that the stored destination was not written by calhook.
var ErrUnusable = errors.New("the stored destination is unusable")

// Read may return [ErrNoURL] or [ErrUnusable].
func (s Store) Read(ctx context.Context) (Destination, error) {
	out, err := s.Client.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &s.ID})
	if _, unset := errors.AsType[*types.ResourceNotFoundException](err); unset {
		return Destination{}, ErrNoURL
	}
	if err != nil {
		return Destination{}, err
	}
	var d Destination
	// The decoder's error is dropped, since it quotes the value.
	if json.Unmarshal([]byte(aws.ToString(out.SecretString)), &d) != nil {
		return Destination{}, fmt.Errorf("%w: it is not the JSON that calhook forward set writes", ErrUnusable)
	}
	err = d.Check()
	if err != nil {
		return Destination{}, fmt.Errorf("%w: %w", ErrUnusable, err)
	}
	return d, nil
}

// Write stores a destination.
func (s Store) Write(ctx context.Context, d Destination) error {
	encoded, err := json.Marshal(d)
	if err != nil {
		return errors.New("the destination is not UTF-8 text")
	}
	_, err = s.Client.PutSecretValue(ctx, &secretsmanager.PutSecretValueInput{SecretId: &s.ID, SecretString: aws.String(string(encoded))})
	return err
}
