package standin

import (
	"cmp"
	"iter"
	"maps"
	"regexp"
	"slices"
	"sort"
)

const maxPageBytes = 1 << 20

var keyCondition = regexp.MustCompile(`^(\S+) = (:\w+)(?: AND (\S+) BETWEEN (:\w+) AND (:\w+))?$`)

func (s *Server) query(c call[tableInput]) (any, error) {
	in := c.in
	if err := in.check(); err != nil {
		return nil, err
	}
	name := func(s string) string { return cmp.Or(in.ExpressionAttributeNames[s], s) }
	m := keyCondition.FindStringSubmatch(in.KeyConditionExpression)
	if in.IndexName != indexName || m == nil || name(m[1]) != indexPartition || (m[3] != "" && name(m[3]) != indexSort) {
		return nil, fail("ValidationException",
			`the stand-in queries only the index %s, as "#shard = :s" or "#shard = :s AND #at BETWEEN :a AND :b"`, indexName)
	}
	entries := s.table.index[textOf(in.ExpressionAttributeValues[m[2]])]
	first := func(f func(entry) bool) int {
		return sort.Search(len(entries), func(i int) bool { return f(entries[i]) })
	}
	if m[3] != "" {
		from, isFrom := numberOf(in.ExpressionAttributeValues[m[4]])
		to, isTo := numberOf(in.ExpressionAttributeValues[m[5]])
		if !isFrom || !isTo || from > to {
			return nil, fail("ValidationException", "BETWEEN needs two whole numbers, the lower first")
		}
		entries = entries[first(func(e entry) bool { return e.at >= from }):first(func(e entry) bool { return e.at > to })]
	}

	forward := in.ScanIndexForward == nil || *in.ScanIndexForward
	if _, start, ok := locate(in.ExclusiveStartKey); ok && forward {
		entries = entries[first(func(e entry) bool { return e.compare(start) > 0 }):]
	} else if ok {
		entries = entries[:first(func(e entry) bool { return e.compare(start) >= 0 })]
	}
	order := slices.All(entries)
	if !forward {
		order = slices.Backward(entries)
	}
	return s.page(in, []string{tableKey, indexPartition, indexSort}, func(yield func(item) bool) {
		for _, e := range order {
			if !yield(projection(s.table.items[e.pk])) {
				return
			}
		}
	})
}

func (s *Server) scan(c call[tableInput]) (any, error) {
	if err := c.in.check(); err != nil {
		return nil, err
	}
	if c.in.IndexName != "" {
		return nil, fail("ValidationException", "the stand-in scans only the table")
	}
	start := textOf(c.in.ExclusiveStartKey[tableKey])
	return s.page(c.in, []string{tableKey}, func(yield func(item) bool) {
		for _, pk := range slices.Sorted(maps.Keys(s.table.items)) {
			if pk > start && !yield(s.table.items[pk]) {
				return
			}
		}
	})
}

// page applies the limit before the filter, as DynamoDB does.
func (s *Server) page(in tableInput, keys []string, items iter.Seq[item]) (any, error) {
	out := object{}
	var kept []item
	read, bytes := 0, 0
	for it := range items {
		wanted, err := in.matches(in.FilterExpression, it)
		if err != nil {
			return nil, err
		}
		if wanted {
			projected, err := in.project(it)
			if err != nil {
				return nil, err
			}
			kept = append(kept, projected)
		}
		read++
		bytes += size(it)
		if read == in.Limit || bytes >= maxPageBytes {
			out["LastEvaluatedKey"] = pick(it, keys...)
			break
		}
	}
	s.usage.ItemsRead += read
	s.usage.ReadUnits += in.readUnits(bytes)
	out["Items"], out["Count"], out["ScannedCount"] = kept, len(kept), read
	return out, nil
}
