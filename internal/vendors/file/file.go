// Package file reads calhook.toml. It stands apart from package vendors so that
// no function links a TOML parser.
package file

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/agnivade/levenshtein"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/calhook/calhook/internal/vendors"
)

// Name is the file's name.
const Name = "calhook.toml"

// Load reads the file in a folder. With none there, it gives the default vendors.
func Load(dir string) (vendors.List, error) {
	data, err := os.ReadFile(filepath.Join(dir, Name)) //nolint:gosec // the user's own file
	if errors.Is(err, fs.ErrNotExist) {
		return vendors.Default, nil
	}
	if err != nil {
		return nil, err
	}
	return Parse(data)
}

// Parse reads the file's content. An error gives the line and the likely fix.
func Parse(data []byte) (vendors.List, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Name, err)
	}
	var top table
	meta, err := toml.Decode(string(text), &top)
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		return nil, fmt.Errorf(`%s, line %d: %s; a line is [vendors.NAME], or key = "text", with straight quotes`,
			Name, syntax.Position.Line, syntax.Message)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Name, err)
	}
	return document{&meta}.vendors(top)
}

// A table's values are left undecoded, since then they still know their lines.
type table = map[string]toml.Primitive

type document struct{ *toml.MetaData }

func (d document) vendors(top table) (list vendors.List, err error) {
	for _, key := range d.Keys() {
		if key[0] != "vendors" {
			return nil, d.mistake(d.lookUp(top, key), "unknown key %q: each vendor is a table, as in [vendors.stripe], with its keys below that", key[0])
		}
	}
	var entries table
	if d.IsDefined("vendors") && !d.isTable(top["vendors"], &entries, "vendors") {
		return nil, d.mistake(top["vendors"], "each vendor is a table of its own, as in [vendors.stripe]")
	}
	for _, key := range d.Keys() { // in the file's order
		if len(key) < 2 || slices.Contains(list.Names(), key[1]) {
			continue
		}
		list, err = d.add(list, key[1], entries[key[1]])
		if err != nil {
			return nil, err
		}
	}
	if list == nil {
		return nil, fmt.Errorf("%s names no vendor: add one, as in [vendors.stripe]", Name)
	}
	return list, nil
}

func (d document) add(list vendors.List, name string, entry toml.Primitive) (vendors.List, error) {
	var keys table
	if !d.isTable(entry, &keys, "vendors", name) {
		return nil, d.mistake(entry, "a vendor is a table: write [vendors.%s], with its keys below that", name)
	}
	spec := vendors.Spec{Name: name}
	known := keysOf(&spec)
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		set, ok := known[key]
		if !ok {
			return nil, d.mistake(keys[key], "unknown key %q; did you mean %s?", key, nearest(key, slices.Sorted(maps.Keys(known))))
		}
		var value any
		err := d.PrimitiveDecode(keys[key], &value)
		if err == nil {
			err = set(value)
		}
		if err != nil {
			return nil, d.mistake(keys[key], "%s %v", key, err)
		}
	}

	v, err := vendors.New(spec)
	if err == nil {
		list, err = list.Add(v)
	}
	problem, ok := errors.AsType[*vendors.SpecError](err)
	if !ok {
		return list, err
	}
	place, given := keys[problem.Key]
	if !given {
		place = entry
	}
	return nil, d.mistake(place, "%s%s", problem.Problem, suggest(problem))
}

func suggest(problem *vendors.SpecError) string {
	if problem.Choices == nil {
		return ""
	}
	best := nearest(problem.Got, problem.Choices)
	if levenshtein.ComputeDistance(problem.Got, best) <= 2 {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	return "; the choices are " + strings.Join(problem.Choices, ", ")
}

// nearest prefers a choice that has the word in it, such as signature_header for header.
func nearest(word string, choices []string) string {
	word = fmt.Sprintf("%.40s", strings.ToLower(word))
	distance := func(choice string) int {
		if len(word) > 3 && strings.Contains(choice, word) {
			return 0
		}
		return levenshtein.ComputeDistance(word, choice)
	}
	return slices.MinFunc(choices, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
}

// isTable decodes a value into a table, if it is one.
func (d document) isTable(value toml.Primitive, into *table, key ...string) bool {
	kind := d.Type(key...) // a table that is only implied has none
	return (kind == "Hash" || kind == "") && d.PrimitiveDecode(value, into) == nil
}

func (d document) lookUp(top table, key toml.Key) toml.Primitive {
	value := top[key[0]]
	for _, name := range key[1:] {
		var inner table
		_ = d.PrimitiveDecode(value, &inner) // the key says that it is a table
		value = inner[name]
	}
	return value
}

// mistake is an error at a value's line. The decoder gives that only with an
// error of its own, so one is provoked.
func (d document) mistake(at toml.Primitive, format string, args ...any) error {
	placed, _ := errors.AsType[toml.ParseError](d.PrimitiveDecode(at, &refuser{}))
	problem := fmt.Sprintf(format, args...)
	if placed.Position.Line == 0 {
		return fmt.Errorf("%s: %s", Name, problem)
	}
	return fmt.Errorf("%s, line %d: %s", Name, placed.Position.Line, problem)
}

type refuser struct{}

func (*refuser) UnmarshalTOML(any) error { return errors.ErrUnsupported }
