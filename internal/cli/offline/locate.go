package offline

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// entries returns a mapping's keys and values in turn, its own before those that it merges in.
func entries(n *yaml.Node) []*yaml.Node {
	if n.Kind != yaml.MappingNode {
		return nil
	}
	var own, merged []*yaml.Node
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := n.Content[i], resolve(n.Content[i+1])
		switch {
		case key.ShortTag() != "!!merge":
			own = append(own, key, value)
		case value.Kind == yaml.SequenceNode:
			for _, source := range value.Content {
				merged = append(merged, entries(resolve(source))...)
			}
		default:
			merged = append(merged, entries(value)...)
		}
	}
	return append(own, merged...)
}

func child(n *yaml.Node, name string) (key, value *yaml.Node) {
	all := entries(n)
	for i := 0; i < len(all); i += 2 {
		if all[i].Value == name {
			return all[i], all[i+1]
		}
	}
	return nil, nil
}

// locate returns the line and node of a field path as Kubernetes writes it. For a field that is missing it
// returns the line of the nearest parent, and no node.
func locate(n *yaml.Node, path string) (line int, node *yaml.Node) {
	for line = n.Line; path != ""; {
		key, value, rest := step(n, strings.TrimPrefix(path, "."))
		if value == nil {
			return line, nil
		}
		line, n, path = key.Line, value, rest
	}
	return line, n
}

// step follows the start of a path. Keys may hold dots, so it takes the longest key that fits.
func step(n *yaml.Node, path string) (key, value *yaml.Node, rest string) {
	if inside, bracketed := strings.CutPrefix(path, "["); bracketed {
		name, rest, _ := strings.Cut(inside, "]")
		if i, err := strconv.Atoi(name); err == nil && n.Kind == yaml.SequenceNode && i >= 0 && i < len(n.Content) {
			return n.Content[i], resolve(n.Content[i]), rest
		}
		key, value = child(n, name)
		return key, value, rest
	}
	all := entries(n)
	for i := 0; i < len(all); i += 2 {
		after, fits := strings.CutPrefix(path, all[i].Value)
		if fits && (after == "" || after[0] == '.' || after[0] == '[') && (key == nil || len(after) < len(rest)) {
			key, value, rest = all[i], all[i+1], after
		}
	}
	return key, value, rest
}
