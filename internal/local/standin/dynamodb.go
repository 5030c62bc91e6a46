package standin

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/truora/minidyn/interpreter"
)

const (
	maxBatchKeys  = 100
	maxBatchBytes = 16 << 20
)

// tableInput has the fields of every DynamoDB call that the stand-in takes.
type tableInput struct {
	TableName, IndexName         string
	Item, Key, ExclusiveStartKey item
	Keys                         []item
	Limit                        int
	ConsistentRead               bool
	ScanIndexForward             *bool

	ConditionExpression, UpdateExpression, ProjectionExpression string
	KeyConditionExpression, FilterExpression                    string
	ExpressionAttributeNames                                    map[string]string
	ExpressionAttributeValues                                   item
}

var expressions interpreter.Language

var removal = regexp.MustCompile(`(?i)(?:^|\s)REMOVE\s+(#?\w+(?:\s*,\s*#?\w+)*)`)

func (in tableInput) check() error {
	if in.TableName != Table {
		return fail("ResourceNotFoundException", "the only table is %q", Table)
	}
	all := in.ConditionExpression + in.UpdateExpression + in.ProjectionExpression + in.KeyConditionExpression + in.FilterExpression
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(in.ExpressionAttributeNames)), maps.Keys(in.ExpressionAttributeValues)) {
		if !strings.Contains(all, name) {
			return fail("ValidationException", "%s is unused in expressions", name)
		}
	}
	for _, it := range []item{in.Item, in.ExpressionAttributeValues} {
		for name, v := range it {
			if v == nil {
				return fail("ValidationException", "%s has no value", name)
			}
		}
	}
	return nil
}

func (in tableInput) matches(expression string, it item) (bool, error) {
	if expression == "" {
		return true, nil
	}
	return expressions.Match(interpreter.MatchInput{
		Expression: expression, Item: it, Attributes: in.ExpressionAttributeValues, Aliases: in.ExpressionAttributeNames,
	})
}

func (in tableInput) project(it item) (item, error) {
	if in.ProjectionExpression == "" {
		return it, nil
	}
	return expressions.Project(interpreter.ProjectInput{Expression: in.ProjectionExpression, Item: it, Aliases: in.ExpressionAttributeNames})
}

// readUnits is what DynamoDB bills for reading that many bytes, or for finding nothing.
func (in tableInput) readUnits(bytes int) float64 {
	units := float64(max(1, (bytes+4095)/4096))
	if in.ConsistentRead {
		return units
	}
	return units / 2
}

// pickNamed is project for an expression that has passed it. The ledger has no nested attributes.
func (in tableInput) pickNamed(it item) item {
	if in.ProjectionExpression == "" {
		return it
	}
	var names []string
	for name := range strings.SplitSeq(in.ProjectionExpression, ",") {
		name = strings.TrimSpace(name)
		names = append(names, cmp.Or(in.ExpressionAttributeNames[name], name))
	}
	return pick(it, names...)
}

// find returns the item under key, or nil, provided that the call's condition holds.
func (s *Server) find(in tableInput, key item) (string, item, error) {
	if err := in.check(); err != nil {
		return "", nil, err
	}
	pk := textOf(key[tableKey])
	if pk == "" {
		return "", nil, fail("ValidationException", "the key %s must be a non-empty string", tableKey)
	}
	holds, err := in.matches(in.ConditionExpression, s.table.items[pk])
	if err == nil && !holds {
		err = fail("ConditionalCheckFailedException", "The conditional request failed")
	}
	return pk, s.table.items[pk], err
}

func (s *Server) putItem(c call[tableInput]) (any, error) {
	pk, _, err := s.find(c.in, c.in.Item)
	if err != nil {
		return nil, err
	}
	return object{}, s.write(pk, c.in.Item)
}

func (s *Server) updateItem(c call[tableInput]) (any, error) {
	pk, old, err := s.find(c.in, c.in.Key)
	if err != nil {
		return nil, err
	}
	updated := maps.Clone(c.in.Key)
	maps.Copy(updated, old)
	// minidyn would keep what is to be removed.
	expression := c.in.UpdateExpression
	if m := removal.FindStringSubmatch(expression); m != nil {
		for name := range strings.SplitSeq(m[1], ",") {
			name = strings.TrimSpace(name)
			delete(updated, cmp.Or(c.in.ExpressionAttributeNames[name], name))
		}
		expression = strings.Replace(expression, m[0], "", 1)
	}
	if strings.TrimSpace(expression) != "" {
		err = expressions.Update(interpreter.UpdateInput{
			Expression: expression, Item: updated, Attributes: c.in.ExpressionAttributeValues, Aliases: c.in.ExpressionAttributeNames,
		})
		if err != nil {
			return nil, err
		}
	}
	return object{}, s.write(pk, updated)
}

func (s *Server) getItem(c call[tableInput]) (any, error) {
	_, it, err := s.find(c.in, c.in.Key)
	if err != nil {
		return nil, err
	}
	s.usage.ReadUnits += c.in.readUnits(size(it))
	if it == nil {
		return object{}, nil
	}
	s.usage.ItemsRead++
	it, err = c.in.project(it)
	return object{"Item": it}, err
}

func (s *Server) batchGetItem(c call[struct{ RequestItems map[string]tableInput }]) (any, error) {
	in, ok := c.in.RequestItems[Table]
	if ok {
		in.TableName = Table
	}
	if err := in.check(); err != nil {
		return nil, err
	}
	keys := map[string]bool{}
	for _, key := range in.Keys {
		keys[textOf(key[tableKey])] = true
	}
	if len(keys) == 0 || len(keys) > maxBatchKeys || len(keys) != len(in.Keys) {
		return nil, fail("ValidationException", "a batch takes 1 to %d distinct keys", maxBatchKeys)
	}
	// minidyn checks the expression once. Parsing it for each item would take
	// longer than all the rest.
	_, err := in.project(item{})
	if err != nil {
		return nil, err
	}
	var found, unread []item
	bytes := 0
	for _, key := range slices.Backward(in.Keys) { // DynamoDB keeps no order, so nothing may count on one
		it, ok := s.table.items[textOf(key[tableKey])]
		bytes += size(it)
		if bytes > maxBatchBytes {
			unread = append(unread, key)
			continue
		}
		s.usage.ReadUnits += in.readUnits(size(it))
		if ok {
			found = append(found, in.pickNamed(it))
		}
	}
	s.usage.ItemsRead += len(found)
	unprocessed := object{}
	if unread != nil {
		unprocessed[Table] = object{"Keys": unread}
	}
	return object{"Responses": object{Table: found}, "UnprocessedKeys": unprocessed}, nil
}

func (s *Server) listTables(call[struct{}]) (any, error) {
	return object{"TableNames": []string{Table}}, nil
}

func (s *Server) describeTable(c call[tableInput]) (any, error) {
	key := func(name, role string) object { return object{"AttributeName": name, "KeyType": role} }
	attribute := func(name, kind string) object { return object{"AttributeName": name, "AttributeType": kind} }
	return object{"Table": object{
		"TableName":            Table,
		"TableStatus":          "ACTIVE",
		"ItemCount":            len(s.table.items),
		"KeySchema":            []object{key(tableKey, "HASH")},
		"AttributeDefinitions": []object{attribute(tableKey, "S"), attribute(indexPartition, "S"), attribute(indexSort, "N")},
		"GlobalSecondaryIndexes": []object{{
			"IndexName":  indexName,
			"KeySchema":  []object{key(indexPartition, "HASH"), key(indexSort, "RANGE")},
			"Projection": object{"ProjectionType": "INCLUDE", "NonKeyAttributes": []string{indexInclude}},
		}},
	}}, c.in.check()
}
