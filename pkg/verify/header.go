package verify

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
)

// A Scheme is one vendor's way to read a signature header.
type Scheme int

const (
	// Calberry reads Webhook-Signature, which must be exactly
	// "t=<seconds>,v1=<64 lower-case hex digits>".
	Calberry Scheme = iota
	// CalSpark reads CalSpark-Signature. The first numeric t counts, any v1 may
	// match, and spaces and unknown parts are ignored.
	CalSpark
)

var (
	errStrict  = fmt.Errorf("%w: want exactly t=<seconds>,v1=<64 lower-case hex digits>", ErrMalformed)
	errLenient = fmt.Errorf("%w: want t=<seconds> and at least one v1=<hex>", ErrMalformed)
)

// Parse reads a header. The error is [ErrMissing] or [ErrMalformed], and never
// quotes the header.
func (s Scheme) Parse(header string) (Signature, error) {
	switch {
	case header == "":
		return Signature{}, ErrMissing
	case s == CalSpark:
		return parseLenient(header)
	default:
		return parseStrict(header)
	}
}

func parseStrict(header string) (Signature, error) {
	rest, hasT := strings.CutPrefix(header, "t=")
	digits, v1, _ := strings.Cut(rest, ",v1=")
	t, isNumber := parseSeconds(digits)
	mac, isMAC := parseMAC(v1)
	if !hasT || !isNumber || !isMAC || (digits[0] == '0' && digits != "0") {
		return Signature{}, errStrict
	}
	return Signature{Timestamp: t, macs: [][sha256.Size]byte{mac}}, nil
}

func parseLenient(header string) (Signature, error) {
	var sig Signature
	var hasT, hasV1 bool
	for part := range strings.SplitSeq(header, ",") {
		key, value, found := strings.Cut(part, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		switch {
		case key == "t" && !hasT:
			sig.Timestamp, hasT = parseSeconds(value)
		case key == "v1" && found:
			// A v1 of the wrong shape is a signature that cannot match, not a bad header.
			hasV1 = true
			if mac, ok := parseMAC(value); ok {
				sig.macs = append(sig.macs, mac)
			}
		}
	}
	if !hasT || !hasV1 {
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

func parseMAC(s string) (mac [sha256.Size]byte, ok bool) {
	if len(s) != hex.EncodedLen(len(mac)) || strings.ToLower(s) != s {
		return mac, false
	}
	_, err := hex.Decode(mac[:], []byte(s))
	return mac, err == nil
}
