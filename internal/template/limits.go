package template

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Limits on what is read. They are well above what CloudFormation accepts.
const (
	MaxBytes = 2 << 20
	MaxDepth = 100
	// These hold for one document with its aliases expanded. A file may have twice as much in all.
	MaxNodes         = 200_000
	MaxExpandedBytes = 4 << 20
	maxFileNodes     = 2 * MaxNodes
)

func tooDeep(filename string, line int) *Error {
	return &Error{File: filename, Line: line, OverLimit: true, Message: fmt.Sprintf("nesting is deeper than the limit of %d levels", MaxDepth), Hint: "flatten it"}
}

func tooMany(filename string, line int) *Error {
	return &Error{
		File: filename, Line: line, OverLimit: true, Hint: "repeat less, or split it",
		Message: fmt.Sprintf("with its aliases expanded the text exceeds the limit of %d nodes or %d MiB in a document, or twice that in a file", MaxNodes, MaxExpandedBytes>>20),
	}
}

// mostYAMLNodes counts the punctuation that can start a node or a comment. The parser cannot be stopped midway,
// and would spend hundreds of megabytes on a file of tiny nodes.
func mostYAMLNodes(text []byte) (nodes int) {
	for i, c := range text {
		beforeBlank := i+1 == len(text) || text[i+1] <= ' ' || text[i+1] >= utf8.RuneSelf // YAML has line breaks beyond ASCII
		switch {
		case c == '\n', c == '[', c == '-' && beforeBlank, c == '#' && i > 0 && text[i-1] != '#':
			nodes++
		case c == ',', c == '{', c == '?', c == ':' && (beforeBlank || i > 0 && strings.IndexByte(`"']} `, text[i-1]) >= 0):
			nodes += 2 // a key and a value
		}
	}
	return nodes
}

// checkExpansion walks documents as if their aliases were expanded, and stops at the first limit.
func checkExpansion(filename string, docs []*yaml.Node) error {
	nodes, bytes := 0, 0
	for _, doc := range docs {
		m := meter{file: filename, open: map[*yaml.Node]bool{}}
		if err := m.measure(doc.Content[0], 1); err != nil {
			return err
		}
		if nodes, bytes = nodes+m.nodes, bytes+m.bytes; nodes > maxFileNodes || bytes > 2*MaxExpandedBytes {
			return tooMany(filename, doc.Line)
		}
	}
	return nil
}

// meter holds the size of one document so far.
type meter struct {
	file         string
	nodes, bytes int
	open         map[*yaml.Node]bool // the anchors being walked
}

func (m *meter) measure(n *yaml.Node, depth int) error {
	if n.Kind == yaml.AliasNode {
		if m.open[n.Alias] {
			return &Error{File: m.file, Line: n.Line, Message: "the alias *" + n.Value + " contains itself", Hint: "write the value out"}
		}
		n = n.Alias
	}
	if depth > MaxDepth {
		return tooDeep(m.file, n.Line)
	}
	m.nodes++
	m.bytes += len(n.Value)
	if m.nodes > MaxNodes || m.bytes > MaxExpandedBytes {
		return tooMany(m.file, n.Line)
	}
	if n.Anchor != "" {
		m.open[n] = true
		defer delete(m.open, n)
	}
	for _, child := range n.Content {
		if err := m.measure(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}
