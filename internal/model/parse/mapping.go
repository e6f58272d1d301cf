package parse

import (
	"slices"
	"strconv"

	"github.com/aws-operator/aws-operator/internal/template"
)

// mapping reads the keys of one mapping in a model file, and reports those of a wrong type and those never asked for.
type mapping struct {
	p     *problems
	node  *template.Node
	what  string
	asked []string
}

func readMapping(p *problems, n *template.Node, what string) *mapping {
	if n != nil && !n.Is(template.Map) && !n.Is(template.Null) {
		p.add(n.Line, "write it as {key: value}", "%s is %s, not a mapping", what, n.Kind)
	}
	return &mapping{p: p, node: n, what: what}
}

// get returns a key's value; null counts as missing, since kubectl drops it.
func (m *mapping) get(key string) *template.Node {
	m.asked = append(m.asked, key)
	if n := m.node.Get(key); !n.Is(template.Null) {
		return n
	}
	return nil
}

func (m *mapping) typed(key string, kind template.Kind) *template.Node {
	return m.expect(key, m.get(key), kind)
}

func (m *mapping) expect(key string, n *template.Node, kind template.Kind) *template.Node {
	if n == nil || !m.p.spendOnEntries(n) {
		return nil
	}
	if n.Is(kind) {
		return n
	}
	hint := ""
	switch {
	case kind == template.String && n.IsScalar():
		hint = "put it in quotes"
	case kind == template.Bool:
		hint = "write true or false"
	}
	m.p.add(n.Line, hint, "%s of %s is %s, not %s", key, m.what, n.Kind, kind)
	return nil
}

func (m *mapping) text(key string) string { return m.typed(key, template.String).Scalar() }

func (m *mapping) requiredText(key, hint string) string {
	text := m.text(key)
	if n := m.node.Get(key); n == nil || n.Is(template.Null) || n.Is(template.String) && text == "" {
		m.p.add(m.line(key), hint, "%s has no %s", m.what, key)
	}
	return text
}

func (m *mapping) flag(key string) bool { return m.typed(key, template.Bool).Scalar() == "true" }

func (m *mapping) number(key string) *float64 {
	n := m.typed(key, template.Number)
	if n == nil {
		return nil
	}
	value, err := strconv.ParseFloat(n.Text, 64)
	if err != nil {
		m.p.add(n.Line, "use a smaller number", "%s of %s is out of range", key, m.what)
		return nil
	}
	return &value
}

func (m *mapping) count(key string) *int64 {
	n := m.typed(key, template.Number)
	if n == nil {
		return nil
	}
	value, err := strconv.ParseInt(n.Text, 10, 64)
	if err != nil || value < 0 {
		m.p.add(n.Line, "use a whole number from 0 up", "%s of %s is %s", key, m.what, n.Text)
		return nil
	}
	return &value
}

// texts reads a list of scalars, or one alone.
func (m *mapping) texts(key string) []string {
	n := m.get(key)
	if n.IsScalar() {
		return []string{n.Text}
	}
	var texts []string
	for _, item := range m.expect(key, n, template.List).Elements() {
		if item.Is(template.Number) || m.expect("an item in "+key, item, template.String) != nil {
			texts = append(texts, item.Text)
		}
	}
	return texts
}

// textPairs reads a mapping whose values are strings.
func (m *mapping) textPairs(key string) []template.Pair {
	var pairs []template.Pair
	for _, pair := range m.typed(key, template.Map).Entries() {
		if m.expect(key+"."+pair.Key, pair.Value, template.String) != nil {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

// line returns where a key is, or else where the mapping is.
func (m *mapping) line(key string) int {
	for _, pair := range m.node.Entries() {
		if pair.Key == key {
			return pair.Line
		}
	}
	if m.node == nil {
		return 1
	}
	return m.node.Line
}

// done reports the keys that nobody asked for.
func (m *mapping) done() {
	for _, pair := range m.node.Entries() {
		if m.p.full() || slices.Contains(m.asked, pair.Key) {
			continue
		}
		hint := template.Suggest(pair.Key, m.asked)
		switch {
		case pair.Key == "properties":
			hint = "write fields instead"
		case pair.Key == "additionalProperties":
			hint = "write values instead"
		case pair.Value.Is(template.Null):
			hint = "inside {…}, put quotes around text that has a comma"
		}
		m.p.add(pair.Line, hint, "%s has the unknown key %q", m.what, pair.Key)
	}
}
