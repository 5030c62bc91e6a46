package testkit

import (
	"fmt"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Node is part of a template. An intrinsic such as "!Ref Api" is that text.
type Node struct{ Value any }

// ReadTemplate reads a template in YAML or JSON.
func ReadTemplate(path string) Node { return ParseTemplate(Must(os.ReadFile(path))) }

// ParseTemplate is ReadTemplate for a template's text.
func ParseTemplate(text []byte) Node {
	var root yaml.Node
	Must(0, yaml.Unmarshal(text, &root))
	spellOut(&root)
	var n Node
	Must(0, root.Decode(&n.Value))
	return n
}

func spellOut(n *yaml.Node) {
	if n.Kind == yaml.ScalarNode && !strings.HasPrefix(n.Tag, "!!") {
		n.Value, n.Tag = n.Tag+" "+n.Value, "!!str"
	}
	for _, child := range n.Content {
		spellOut(child)
	}
}

// At follows a path of keys joined by dots. What is missing has a nil Value.
func (n Node) At(path string) Node {
	for key := range strings.SplitSeq(path, ".") {
		n = n.Fields()[key]
	}
	return n
}

// Fields are a mapping's entries.
func (n Node) Fields() map[string]Node {
	fields := map[string]Node{}
	mapping, _ := n.Value.(map[string]any)
	for key, value := range mapping {
		fields[key] = Node{value}
	}
	return fields
}

// Items are a list's entries.
func (n Node) Items() (items []Node) {
	list, _ := n.Value.([]any)
	for _, value := range list {
		items = append(items, Node{value})
	}
	return items
}

// OfType picks a template's resources of one type.
func (n Node) OfType(kind string) map[string]Node {
	found := map[string]Node{}
	for name, resource := range n.At("Resources").Fields() {
		if resource.At("Type").String() == kind {
			found[name] = resource
		}
	}
	return found
}

func (n Node) String() string { return fmt.Sprint(n.Value) }
