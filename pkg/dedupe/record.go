package dedupe

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/klauspost/compress/gzip"

	"github.com/calhook/calhook/internal/attr"
)

// The stored format. Attribute names are short because DynamoDB bills them on
// every write.
const (
	version = 1

	// IndexName is the index of a vendor's events by time: partition key
	// "shard", sort key "at", and "type" projected. It leaves out "state", so
	// that a confirmation costs no index write.
	IndexName = "by-time"

	// shards spreads a vendor's writes over this many index partitions. It may
	// grow, but never shrink.
	shards = 4
)

// OwnPrefixes start the keys of the ledger's items that are not events, so no
// vendor may have one for its name.
var OwnPrefixes = []string{"pin", "sweep", "delivery"}

// State says how far an event got.
type State string

const (
	// Pending means claimed, and perhaps sent.
	Pending State = "pending"
	// Queued means that SQS took the event.
	Queued State = "queued"
)

// A Key names an event. A vendor's name has no "#".
type Key struct{ Vendor, ID string }

// A Record is one event in the ledger.
type Record struct {
	Key
	Type       string // empty if unknown
	State      State
	ReceivedAt time.Time // stored to the millisecond
	ExpiresAt  time.Time // stored to the second
	Body       Body      // nil if not kept, or if it is in the bucket

	// Object is the key of a body over [MaxBody], in the stack's bucket.
	Object     string
	ObjectSize int
}

// MaxBody is the largest body that fits in a record, however badly it compresses.
const MaxBody = 350 << 10

// BodySize is how many bytes were received, or zero if they were not read or kept.
func (r Record) BodySize() int {
	const trailer = 4 // gzip ends in the size
	if len(r.Body) < trailer {
		return r.ObjectSize
	}
	return int(binary.LittleEndian.Uint32(r.Body[len(r.Body)-trailer:]))
}

// A Body is an event's exact bytes, gzipped.
type Body []byte

// ErrNoBody means that the event was stored without its body, or was erased.
var ErrNoBody = errors.New("the body was not kept")

// ErrDamaged means that a stored body cannot be unpacked.
var ErrDamaged = errors.New("the stored body is damaged")

// Their tables are far larger than most bodies.
var (
	writers = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
	readers = sync.Pool{New: func() any { return new(gzip.Reader) }}
)

// Compress makes a Body.
func Compress(raw []byte) Body {
	var out bytes.Buffer
	w := writers.Get().(*gzip.Writer)
	defer writers.Put(w)
	w.Reset(&out)
	_, _ = w.Write(raw) // a bytes.Buffer cannot fail
	_ = w.Close()
	return out.Bytes()
}

// Bytes returns the bytes that were received, or [ErrNoBody].
func (b Body) Bytes() ([]byte, error) {
	if b == nil {
		return nil, ErrNoBody
	}
	r := readers.Get().(*gzip.Reader)
	defer readers.Put(r)
	raw := bytes.NewBuffer(make([]byte, 0, min(Record{Body: b}.BodySize(), MaxBody)+bytes.MinRead))
	err := r.Reset(bytes.NewReader(b))
	if err == nil {
		_, err = raw.ReadFrom(r)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return raw.Bytes(), nil
}

// ErrInvalid means that a record could be stored, but not found or read again.
var ErrInvalid = errors.New("invalid record")

func (k Key) check() error {
	switch {
	case k.Vendor == "" || k.ID == "":
		return fmt.Errorf("%w: it needs a Vendor and an ID", ErrInvalid)
	case strings.Contains(k.Vendor, "#") || slices.Contains(OwnPrefixes, k.Vendor):
		return fmt.Errorf("%w: the Vendor %q could collide with other keys", ErrInvalid, k.Vendor)
	}
	return nil
}

func (r Record) check() error {
	switch {
	case r.ReceivedAt.UnixMilli() < 0:
		return fmt.Errorf("%w: ReceivedAt is not set", ErrInvalid)
	case r.ExpiresAt.Before(r.ReceivedAt):
		return fmt.Errorf("%w: ExpiresAt is not set, or is before ReceivedAt", ErrInvalid)
	case r.Body != nil && !bytes.HasPrefix(r.Body, []byte("\x1f\x8b")):
		return fmt.Errorf("%w: Body is not gzipped; make it with Compress", ErrInvalid)
	}
	return r.Key.check()
}

type item = attr.Item

func (k Key) encode() item { return item{"pk": attr.Text(k.Vendor + "#" + k.ID)} }

func shardKey(vendor string, shard int) types.AttributeValue {
	return attr.Text(vendor + "#" + strconv.Itoa(shard))
}

func (r Record) encode() item {
	it := r.Key.encode()
	it["v"] = attr.Number(version)
	it["state"] = attr.Text(string(r.State))
	it["shard"] = shardKey(r.Vendor, int(crc32.ChecksumIEEE([]byte(r.ID))%shards))
	it["at"] = attr.Number(r.ReceivedAt.UnixMilli())
	it["ttl"] = attr.Number(r.ExpiresAt.Unix())
	if r.Type != "" {
		it["type"] = attr.Text(r.Type)
	}
	if r.Body != nil {
		it["body"] = &types.AttributeValueMemberB{Value: r.Body}
	}
	if r.Object != "" {
		it["object"] = attr.Text(r.Object)
		it["size"] = attr.Number(int64(r.ObjectSize))
	}
	return it
}

// decodeEntry reads what the index holds of a record.
func decodeEntry(it item) Record {
	vendor, id, _ := strings.Cut(attr.TextOf(it["pk"]), "#")
	return Record{Key: Key{vendor, id}, Type: attr.TextOf(it["type"]), ReceivedAt: time.UnixMilli(attr.NumberOf(it["at"])).UTC()}
}

func decode(it item) (Record, error) {
	r := decodeEntry(it)
	if v := attr.NumberOf(it["v"]); v != version {
		return Record{}, fmt.Errorf("record %q has format version %d: upgrade calhook", r.ID, v)
	}
	r.State = State(attr.TextOf(it["state"]))
	r.ExpiresAt = time.Unix(attr.NumberOf(it["ttl"]), 0).UTC()
	if b, ok := it["body"].(*types.AttributeValueMemberB); ok {
		r.Body = b.Value
	}
	r.Object = attr.TextOf(it["object"])
	r.ObjectSize = int(attr.NumberOf(it["size"]))
	return r, nil
}
