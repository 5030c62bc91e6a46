package dedupe_test

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/pkg/dedupe"
)

func open() (*standin.Server, testkit.Account) {
	standIn := standin.New(testkit.Vendors...)
	return standIn, testkit.Open((&testkit.Network{Handler: standIn}).SDK())
}

// raw makes a DynamoDB call with no SDK in the way.
func raw(standIn *standin.Server, operation, fields string) (out map[string]any) {
	r, w := httptest.NewRequest("POST", "/", strings.NewReader(`{"TableName":"calhook",`+fields+`}`)), httptest.NewRecorder()
	r.Header.Set("X-Amz-Target", "DynamoDB_20120810."+operation)
	standIn.ServeHTTP(w, r)
	testkit.Must(0, json.Unmarshal(w.Body.Bytes(), &out))
	return out
}

// Version 1 as it is stored. Every later release must read this.
const stored = `"Item":{"pk":{"S":"calberry#ev#1"},"v":{"N":"1"},"state":{"S":"queued"},"type":{"S":"booking.created"},
	"shard":{"S":"calberry#0"},"at":{"N":"1791892800250"},"ttl":{"N":"1794484800"},"body":{"B":"H4sIAAAAAAACA6uu5eUCANGUKJQEAAAA"}}`

func TestStoredFormat(t *testing.T) {
	standIn, account := open()
	raw(standIn, "PutItem", stored)
	got := list(t, account, dedupe.Query{Vendors: []string{"calberry"}, Bodies: true})[0]
	want := dedupe.Record{
		Key: dedupe.Key{Vendor: "calberry", ID: "ev#1"}, Type: "booking.created", State: dedupe.Queued,
		ReceivedAt: time.UnixMilli(1791892800250), ExpiresAt: time.Unix(1794484800, 0), Body: got.Body,
	}
	if diff := cmp.Diff(want, got); diff != "" || string(testkit.Must(got.Body.Bytes())) != "{}\r\n" {
		t.Errorf("read: %s", diff)
	}

	second, again := open()
	again.Store(want)
	key := `"Key":{"pk":{"S":"calberry#ev#1"}}`
	if diff := cmp.Diff(raw(standIn, "GetItem", key), raw(second, "GetItem", key)); diff != "" {
		t.Errorf("written: %s", diff)
	}

	raw(standIn, "PutItem", strings.Replace(stored, `"N":"1"`, `"N":"2"`, 1))
	if _, err := account.Ledger.Get(t.Context(), []dedupe.Key{want.Key}, false); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("a later format gave %v", err)
	}
}

func list(t *testing.T, account testkit.Account, q dedupe.Query) (all []dedupe.Record) {
	for page, err := range account.Ledger.List(t.Context(), q) {
		all = append(all, testkit.Must(page, err)...)
	}
	return all
}

// fill stores seven events in each millisecond, a third of them pending.
func fill(account testkit.Account, from, to int, body dedupe.Body) {
	for n := from; n < to; n++ {
		account.Store(dedupe.Record{
			Key:   dedupe.Key{Vendor: []string{"a", "b"}[n%2], ID: fmt.Sprintf("%05d", n)},
			State: []dedupe.State{dedupe.Pending, dedupe.Queued, dedupe.Queued}[n%3], ReceivedAt: time.UnixMilli(int64(1000 + n/7)), Body: body,
		})
	}
}

func TestListResumesAnywhere(t *testing.T) {
	_, account := open()
	fill(account, 0, 400, nil)
	for _, newestFirst := range []bool{false, true} {
		q := dedupe.Query{Vendors: []string{"a", "b"}, NewestFirst: newestFirst}
		all := list(t, account, q)
		ordered := slices.IsSortedFunc(all, func(a, b dedupe.Record) int {
			if newestFirst {
				a, b = b, a
			}
			return strings.Compare(a.ID, b.ID)
		})
		if len(all) != 400 || !ordered {
			t.Fatalf("listed %d, in order: %t", len(all), ordered)
		}
		for _, i := range []int{0, 3, 6, 7, 200, 398} {
			q.After = all[i]
			if diff := cmp.Diff(all[i+1:], list(t, account, q)); diff != "" {
				t.Errorf("after %d: %s", i, diff)
			}
		}
	}
	if n := len(list(t, account, dedupe.Query{Vendors: []string{"a"}, State: dedupe.Pending})); n != 67 {
		t.Errorf("%d pending, want 67", n)
	}
}

func TestLatestPageCostsTheSameAtAnySize(t *testing.T) {
	standIn, account := open()
	cost := func() int {
		before := standIn.Usage().ItemsRead
		for _, err := range account.Ledger.List(t.Context(), dedupe.Query{Vendors: []string{"a"}, NewestFirst: true, PageSize: 20}) {
			testkit.Check(t, err)
			break
		}
		return standIn.Usage().ItemsRead - before
	}
	fill(account, 0, 400, nil)
	small := cost()
	fill(account, 400, 1600, nil)
	if large := cost(); large != small || small == 0 {
		t.Errorf("read %d items, then %d", small, large)
	}
}

func TestGetAsksAgainForUnreadKeys(t *testing.T) {
	standIn, account := open()
	body := make([]byte, 350<<10)
	testkit.Must(rand.Read(body))
	fill(account, 0, 50, dedupe.Compress(body))
	if n := len(list(t, account, dedupe.Query{Vendors: []string{"a", "b"}})); n != 50 || standIn.Usage().Calls["BatchGetItem"] != 2 {
		t.Errorf("got %d records from %v", n, standIn.Usage().Calls)
	}
}

func TestClaimRefusesWhatCouldNotBeReadBack(t *testing.T) {
	standIn, account := open()
	for cause, spoil := range map[string]func(*dedupe.Record){
		"Compress":   func(r *dedupe.Record) { r.Body = []byte("{}") },
		"ReceivedAt": func(r *dedupe.Record) { r.ReceivedAt = time.Time{} },
		"ExpiresAt":  func(r *dedupe.Record) { r.ExpiresAt = time.Time{} },
		`"a#b"`:      func(r *dedupe.Record) { r.Vendor = "a#b" },
		`"pin"`:      func(r *dedupe.Record) { r.Vendor = "pin" },
		"an ID":      func(r *dedupe.Record) { r.ID = "" },
	} {
		r := dedupe.Record{Key: dedupe.Key{Vendor: "a", ID: "b"}, ReceivedAt: time.Now(), ExpiresAt: time.Now().Add(time.Hour)}
		spoil(&r)
		if _, err := account.Ledger.Claim(t.Context(), r); !errors.Is(err, dedupe.ErrInvalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error about %s", err, cause)
		}
	}
	if calls := standIn.Usage().Calls; len(calls) > 0 {
		t.Errorf("it made these calls: %v", calls)
	}
}

func TestLargeRecordsAmongSmallComeInOrderAndInSmallPages(t *testing.T) {
	_, account := open()
	large := make([]byte, 350<<10)
	testkit.Must(rand.Read(large))
	fill(account, 0, 350, dedupe.Compress([]byte("{}")))
	fill(account, 350, 380, dedupe.Compress(large))
	fill(account, 380, 900, dedupe.Compress([]byte("{}")))
	n, pages := 0, 0
	for page, err := range account.Ledger.List(t.Context(), dedupe.Query{Vendors: []string{"a", "b"}, Bodies: true}) {
		size := 0
		for _, r := range testkit.Must(page, err) {
			if r.ID != fmt.Sprintf("%05d", n) {
				t.Fatalf("%s came in place %d", r.ID, n)
			}
			n++
			size += len(r.Body)
		}
		pages++
		if size > 1<<20 {
			t.Errorf("a page has %d bytes", size)
		}
	}
	if n != 900 || pages > 100 {
		t.Errorf("%d records in %d pages", n, pages)
	}
}
