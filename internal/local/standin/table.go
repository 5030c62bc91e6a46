package standin

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/truora/minidyn/types"
)

// The ledger's schema. A test holds it to template.yaml.
const (
	tableKey       = "pk"
	indexName      = "by-time"
	indexPartition = "shard"
	indexSort      = "at"
	indexInclude   = "type"

	maxItem = 400 << 10
)

// Stored items are never changed in place, so an answer can share them.
type item = map[string]*types.Item

// A table stores items and keeps their index in order. minidyn evaluates the
// expressions, but its own tables sort every key on each write.
type table struct {
	items map[string]item
	index map[string][]entry // by partition
}

type entry struct {
	at int64
	pk string
}

func (a entry) compare(b entry) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.pk, b.pk)) }

func textOf(v *types.Item) string {
	if v == nil {
		return ""
	}
	return types.StringValue(v.S)
}

func numberOf(v *types.Item) (int64, bool) {
	if v == nil {
		return 0, false
	}
	n, err := strconv.ParseInt(types.StringValue(v.N), 10, 64)
	return n, err == nil
}

// locate finds an item's place in the index, if it has both index keys.
func locate(it item) (partition string, e entry, ok bool) {
	at, ok := numberOf(it[indexSort])
	partition = textOf(it[indexPartition])
	return partition, entry{at, textOf(it[tableKey])}, ok && partition != ""
}

func pick(it item, names ...string) item {
	out := item{}
	for _, name := range names {
		if v, ok := it[name]; ok {
			out[name] = v
		}
	}
	return out
}

// projection is what the index holds of an item.
func projection(it item) item {
	if _, _, ok := locate(it); !ok {
		return nil
	}
	return pick(it, tableKey, indexPartition, indexSort, indexInclude)
}

// drop deletes an expired item, which DynamoDB does not bill.
func (s *Server) drop(pk string) {
	billed := s.usage.WriteUnits
	_ = s.write(pk, nil) // nothing is not too large
	s.usage.WriteUnits = billed
	delete(s.table.items, pk)
}

// write replaces an item, and bills that as DynamoDB does.
func (s *Server) write(pk string, it item) error {
	if size(it) > maxItem {
		return fail("ValidationException", "the item is over 400 KB")
	}
	t, old := &s.table, s.table.items[pk]
	t.items[pk] = it
	s.usage.WriteUnits += units(max(size(old), size(it)))
	s.usage.TableBytes += size(it) - size(old)
	s.usage.IndexBytes += size(projection(it)) - size(projection(old))

	oldPartition, oldEntry, wasIndexed := locate(old)
	partition, e, indexed := locate(it)
	if wasIndexed && indexed && oldPartition == partition && oldEntry == e {
		if textOf(old[indexInclude]) != textOf(it[indexInclude]) {
			s.usage.WriteUnits += units(size(projection(it)))
		}
		return nil
	}
	if wasIndexed {
		i, _ := slices.BinarySearchFunc(t.index[oldPartition], oldEntry, entry.compare)
		t.index[oldPartition] = slices.Delete(t.index[oldPartition], i, i+1)
	}
	if indexed {
		i, _ := slices.BinarySearchFunc(t.index[partition], e, entry.compare)
		t.index[partition] = slices.Insert(t.index[partition], i, e)
	}
	s.usage.WriteUnits += units(size(projection(old))) + units(size(projection(it)))
	return nil
}

func units(bytes int) int { return (bytes + 1023) / 1024 }

// size follows DynamoDB's rules for strings, numbers and binary, the only types
// in the ledger.
func size(it item) (n int) {
	for name, v := range it {
		n += len(name) + len(v.B) + len(types.StringValue(v.S))
		if v.N != nil {
			n += (len(strings.Trim(*v.N, "0"))+1)/2 + 1
		}
	}
	return n
}
