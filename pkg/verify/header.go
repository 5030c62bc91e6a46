package verify

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
)

// A Syntax is how a signature header is laid out.
type Syntax int

const (
	// Single is one digest.
	Single Syntax = iota
	// List is digests with spaces between. Any may match, and an item without
	// the prefix is ignored.
	List
	// Pairs is "t=<seconds>,v1=<hex>". The first numeric t counts, any v1 may
	// match, and spaces and unknown parts are ignored.
	Pairs
	// StrictPairs is exactly "t=<seconds>,v1=<64 lower-case hex digits>".
	StrictPairs
)

var (
	errUnknown = fmt.Errorf("%w: it is not one of this package's, or names no header or syntax", ErrScheme)
	errStrict  = fmt.Errorf("%w: want exactly t=<seconds>,v1=<64 lower-case hex digits>", ErrMalformed)
	errLenient = fmt.Errorf("%w: want t=<seconds> and at least one v1=<hex>", ErrMalformed)
)

func (f *Format) parse(header string) (sig Signature, err error) {
	switch {
	case f.Header == "":
		err = errUnknown
	case header == "":
		err = ErrMissing
	case f.Syntax == Single:
		sig, err = f.parseSingle(header)
	case f.Syntax == List:
		sig, err = f.parseList(header)
	case f.Syntax == Pairs:
		sig, err = parsePairs(header)
	case f.Syntax == StrictPairs:
		sig, err = parseStrictPairs(header)
	default:
		err = errUnknown
	}
	if err != nil {
		return Signature{}, err
	}
	sig.format = f
	return sig, nil
}

func (f Format) parseSingle(header string) (Signature, error) {
	digest, hasPrefix := strings.CutPrefix(strings.TrimSpace(header), f.Prefix)
	mac := f.decode(digest)
	if !hasPrefix || mac == nil {
		return Signature{}, f.errMalformed()
	}
	return Signature{macs: [][]byte{mac}}, nil
}

func (f Format) parseList(header string) (Signature, error) {
	var sig Signature
	for item := range strings.FieldsSeq(header) {
		if digest, hasPrefix := strings.CutPrefix(item, f.Prefix); hasPrefix {
			sig.macs = append(sig.macs, f.decode(digest))
		}
	}
	if sig.macs == nil {
		return Signature{}, f.errMalformed()
	}
	return sig, nil
}

func (f Format) errMalformed() error {
	if f.Base64 {
		return fmt.Errorf("%w: want %s<32 bytes in base64>", ErrMalformed, f.Prefix)
	}
	return fmt.Errorf("%w: want %s<64 hex digits>", ErrMalformed, f.Prefix)
}

func parseStrictPairs(header string) (Signature, error) {
	rest, hasT := strings.CutPrefix(header, "t=")
	digits, v1, _ := strings.Cut(rest, ",v1=")
	t, isNumber := parseSeconds(digits)
	mac := fromLowerHex(v1)
	if !hasT || !isNumber || mac == nil || (digits[0] == '0' && digits != "0") {
		return Signature{}, errStrict
	}
	return Signature{Timestamp: t, macs: [][]byte{mac}}, nil
}

func parsePairs(header string) (Signature, error) {
	var sig Signature
	var hasT bool
	for part := range strings.SplitSeq(header, ",") {
		key, value, found := strings.Cut(part, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		switch {
		case key == "t" && !hasT:
			sig.Timestamp, hasT = parseSeconds(value)
		case key == "v1" && found:
			// A v1 of the wrong shape is a signature that cannot match, not a bad header.
			sig.macs = append(sig.macs, fromLowerHex(value))
		}
	}
	if !hasT || sig.macs == nil {
		return Signature{}, errLenient
	}
	return sig, nil
}

func parseSeconds(s string) (int64, bool) {
	if s == "" || strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' }) {
		return 0, false
	}
	// The only error left is overflow, which yields MaxInt64: far in the future.
	t, _ := strconv.ParseInt(s, 10, 64)
	return t, true
}

// decode gives nil, which matches nothing, unless digest is a whole SHA-256.
func (f Format) decode(digest string) []byte {
	decode := hex.DecodeString
	if f.Base64 {
		decode = fromBase64
	}
	mac, err := decode(digest)
	if err != nil || len(mac) != sha256.Size {
		return nil
	}
	return mac
}

func fromLowerHex(digest string) []byte {
	if strings.ToLower(digest) != digest {
		return nil
	}
	return Format{}.decode(digest)
}

// write makes the signature header, with one digest for each key.
func (s Signature) write(body []byte, keys [][]byte) string {
	f := s.signing()
	var parts []string
	prefix, separator, encode := f.Prefix, " ", hex.EncodeToString
	if f.Syntax == Pairs || f.Syntax == StrictPairs {
		parts = []string{"t=" + strconv.FormatInt(s.Timestamp, 10)}
		prefix, separator = "v1=", ","
	} else if f.Base64 {
		encode = base64.StdEncoding.EncodeToString
	}
	for _, key := range keys {
		parts = append(parts, prefix+encode(s.sum(hmac.New(sha256.New, key), body)))
	}
	return strings.Join(parts, separator)
}
