package bucket

import (
	"bytes"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func FuzzDecodeRefused(f *testing.F) {
	f.Add([]byte(`{"version":1,"result":"bad_signature","headers":{"A":["b"]}}` + "\n{}\n"))
	f.Add([]byte(`{"version":1,"ID":"../other","Vendor":"other","Body":"eA=="}`))
	f.Add([]byte(`{"version":2}` + "\n"))
	f.Add([]byte("null\n"))
	ref := Ref{Vendor: "calberry", ID: "rf_yt9r2k1qw4hx7ma"}
	f.Fuzz(func(t *testing.T, object []byte) {
		r, err := decodeRefused(ref, object)
		if err != nil {
			return
		}
		_, body, _ := bytes.Cut(object, []byte("\n"))
		if r.Ref != ref || r.Version != 1 || !bytes.Equal(r.Body, body) {
			t.Fatalf("it was read as %+v", r)
		}
		again, err := decodeRefused(ref, r.Encode())
		if diff := cmp.Diff(r, again, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatalf("stored again: %v\n%s", err, diff)
		}
	})
}

// No header or body that a stranger sends can make an object that does not open.
func FuzzEncodeRefused(f *testing.F) {
	f.Add("t=1,v1=00", []byte("{}\r\n"))
	f.Add("\"}\n{\xff", []byte("\n\x00\xff"))
	f.Fuzz(func(t *testing.T, header string, body []byte) {
		kept := Refused{Result: "bad_signature", Header: http.Header{"Signature": {header}}, Body: body}
		r, err := decodeRefused(Ref{}, kept.Encode())
		if err != nil || r.Result != "bad_signature" || !bytes.Equal(r.Body, body) {
			t.Fatalf("it was read as %+v, %v", r, err)
		}
		if utf8.ValidString(header) && r.Header.Get("Signature") != header {
			t.Fatalf("the header became %q", r.Header)
		}
	})
}

func FuzzParseRef(f *testing.F) {
	for _, id := range []string{"rf_yt9r2k1qw4hx7ma", " RF_YT9R2K1QW4HX7MA\r\n", "rf_zzzzzzzzzzzzzzz", "rf_000000000000000", "rf_../../bodies/ab", ""} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		ref, err := ParseRef("calberry", id)
		if err != nil {
			return
		}
		if path.Dir(ref.Key()) != "refused/calberry" || len(ref.ID) != 18 {
			t.Fatalf("its key is %q", ref.Key())
		}
		if strings.TrimLeft(ref.ID[3:11], "0")+ref.ID[11:12] != idAt(ref.At())[3:] {
			t.Fatalf("%s has the time %s, whose id starts %s", ref.ID, ref.At(), idAt(ref.At()))
		}
	})
}

func FuzzIDsSortNewestFirst(f *testing.F) {
	f.Add(uint64(1791892800000), uint16(0))
	f.Add(uint64(0), uint16(35))
	f.Fuzz(func(t *testing.T, milliseconds uint64, gap uint16) {
		at := time.UnixMilli(int64(milliseconds % 1e13)) // until the year 2286
		older := NewRef("calberry", at)
		newer := NewRef("calberry", at.Add(time.Duration(gap)*time.Millisecond+time.Millisecond))
		parsed, err := ParseRef("calberry", older.ID)
		if err != nil || !parsed.At().Equal(at) || newer.Key() >= older.Key() {
			t.Fatalf("%s, then %s: %v", older.ID, newer.ID, err)
		}
	})
}
