package verify_test

import (
	"bytes"
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/calhook/calhook/pkg/verify"
)

// Calberry's published test vector.
const (
	secret = "whsec_example_for_documentation_only"
	body   = `{"event_id":"ev_test","type":"booking.created","created_at":"2026-10-13T12:00:00.000Z","data":{"schema_version":1,"consent":false}}`
	stamp  = "t=1791892800"
	mac    = "ef3a74f0492fd65c0a1e75a7845016368f0a31072bcd45fe568251c39b2e1bf1"
	header = stamp + ",v1=" + mac
)

var signedAt = time.Unix(1791892800, 0)

func TestVector(t *testing.T) {
	if got := verify.Sign([]byte(body), signedAt, secret); got != header {
		t.Errorf("Sign = %s, want %s", got, header)
	}
	for name, c := range map[string]struct {
		body    string
		secrets []string
		later   time.Duration
		want    error
	}{
		"as published":   {body, []string{secret}, 0, nil},
		"changed body":   {strings.Replace(body, "false", "true", 1), []string{secret}, 0, verify.ErrMismatch},
		"added newline":  {body + "\n", []string{secret}, 0, verify.ErrMismatch},
		"changed secret": {body, []string{secret + "x"}, 0, verify.ErrMismatch},
		"301 s later":    {body, []string{secret}, 301 * time.Second, verify.ErrStale},
		"301 s earlier":  {body, []string{secret}, -301 * time.Second, verify.ErrFuture},
		"300.9 s later":  {body, []string{secret}, 300900 * time.Millisecond, nil},
		"300 s earlier":  {body, []string{secret}, -300 * time.Second, nil},
		"second secret":  {body, []string{"whsec_new", secret}, 0, nil},
		"no secret":      {body, nil, 0, verify.ErrNoSecret},
	} {
		for _, scheme := range []verify.Scheme{verify.Calberry, verify.CalSpark} {
			err := scheme.Verify([]byte(c.body), header, signedAt.Add(c.later), verify.DefaultTolerance, c.secrets...)
			if !errors.Is(err, c.want) {
				t.Errorf("%s, scheme %d: got %v, want %v", name, scheme, err, c.want)
			}
		}
	}
}

func TestEmptySecretIsNoKey(t *testing.T) {
	err := verify.Calberry.Verify([]byte(body), verify.Sign([]byte(body), signedAt, ""), signedAt, 0, "")
	if !errors.Is(err, verify.ErrNoSecret) {
		t.Errorf("got %v, want ErrNoSecret", err)
	}
}

var (
	wrong   = ",v1=" + strings.Repeat("0", 64)
	headers = []struct {
		header             string
		calberry, calspark error
	}{
		{header, nil, nil},
		{"", verify.ErrMissing, verify.ErrMissing},
		{header + wrong, verify.ErrMalformed, nil},
		{stamp + wrong + ",v1=" + mac, verify.ErrMalformed, nil},
		{"v1=" + mac + "," + stamp, verify.ErrMalformed, nil},
		{" t = 1791892800 , v1 = " + mac + " ", verify.ErrMalformed, nil},
		{header + "\n", verify.ErrMalformed, nil},
		{header + ",v2=x,flag", verify.ErrMalformed, nil},
		{header + ",t=5", verify.ErrMalformed, nil},
		{"t=soon," + header, verify.ErrMalformed, nil},
		{"t=01791892800,v1=" + mac, verify.ErrMalformed, nil},
		{"t=5," + header, verify.ErrMalformed, verify.ErrStale},
		{stamp + ",v1=" + strings.ToUpper(mac), verify.ErrMalformed, verify.ErrMismatch},
		{stamp + ",v1=" + mac[:62], verify.ErrMalformed, verify.ErrMismatch},
		{stamp + ",v1=", verify.ErrMalformed, verify.ErrMismatch},
		{stamp + ",v1", verify.ErrMalformed, verify.ErrMalformed},
		{stamp, verify.ErrMalformed, verify.ErrMalformed},
		{"t=,v1=" + mac, verify.ErrMalformed, verify.ErrMalformed},
		{"t=+1791892800,v1=" + mac, verify.ErrMalformed, verify.ErrMalformed},
		{stamp + wrong, verify.ErrMismatch, verify.ErrMismatch},
		{"t=0,v1=" + mac, verify.ErrStale, verify.ErrStale},
		{"t=99999999999999999999999,v1=" + mac, verify.ErrFuture, verify.ErrFuture},
	}
)

func TestHeaders(t *testing.T) {
	for _, c := range headers {
		for scheme, want := range map[verify.Scheme]error{verify.Calberry: c.calberry, verify.CalSpark: c.calspark} {
			if err := scheme.Verify([]byte(body), c.header, signedAt, verify.DefaultTolerance, secret); !errors.Is(err, want) {
				t.Errorf("%q, scheme %d: got %v, want %v", c.header, scheme, err, want)
			}
		}
	}
}

func FuzzCalberryHeader(f *testing.F) {
	for _, c := range headers {
		f.Add(c.header)
	}
	pattern := regexp.MustCompile(`\At=(?:[1-9][0-9]*|0),v1=[a-f0-9]{64}\z`)
	f.Fuzz(func(t *testing.T, h string) {
		if _, err := verify.Calberry.Parse(h); (err == nil) != pattern.MatchString(h) {
			t.Errorf("%q: Parse says %v, and the pattern disagrees", h, err)
		}
		if err := verify.Calberry.Verify([]byte(body), h, signedAt, verify.DefaultTolerance, secret); (err == nil) != (h == header) {
			t.Errorf("%q: Verify says %v", h, err)
		}
	})
}

func FuzzCalSparkHeader(f *testing.F) {
	for _, c := range headers {
		f.Add(c.header)
	}
	original, _ := verify.CalSpark.Parse(header)
	f.Fuzz(func(t *testing.T, h string) {
		if err := verify.CalSpark.Verify([]byte(body), header+","+h, signedAt, 0, secret); err != nil {
			t.Errorf("%q spoiled a good header: %v", h, err)
		}
		sig, err := verify.CalSpark.Parse(h)
		if err != nil || !sig.Matches([]byte(body), secret) {
			return
		}
		if !strings.Contains(h, mac) {
			t.Errorf("%q passed without the signature", h)
		}
		if !bytes.Equal(sig.Digest([]byte(body)), original.Digest([]byte(body))) {
			t.Errorf("%q is the same request under another digest", h)
		}
	})
}
