package cli

import (
	"maps"

	"github.com/aws-operator/aws-operator/internal/template"
)

// truth is ordered so that And is min and Or is max.
type truth int

const (
	no truth = iota - 1
	unknown
	yes
)

// conditions decides a template's conditions as far as the known parameters allow.
type conditions struct {
	declared   *template.Node
	parameters map[string]string
	decided    map[string]truth
}

func newConditions(root *template.Node, given map[string]string) *conditions {
	c := &conditions{declared: root.Get("Conditions"), parameters: map[string]string{}, decided: map[string]truth{}}
	for _, entry := range root.Get("Parameters").Entries() {
		if value := entry.Value.Get("Default"); value.IsScalar() {
			c.parameters[entry.Key] = value.Text
		}
	}
	maps.Copy(c.parameters, given)
	return c
}

func (c *conditions) named(name string) truth {
	if _, seen := c.decided[name]; !seen {
		// A condition that refers to itself finds this.
		c.decided[name] = unknown
		c.decided[name] = c.decide(c.declared.Get(name))
	}
	return c.decided[name]
}

func (c *conditions) decide(n *template.Node) truth {
	if len(n.Entries()) != 1 {
		return unknown
	}
	function, argument := n.Pairs[0].Key, n.Pairs[0].Value
	switch operands := argument.Elements(); {
	case function == "Condition":
		return c.named(argument.Scalar())
	case function == "Fn::Not" && len(operands) == 1:
		return -c.decide(operands[0])
	case function == "Fn::And":
		result := yes
		for _, operand := range operands {
			result = min(result, c.decide(operand))
		}
		return result
	case function == "Fn::Or":
		result := no
		for _, operand := range operands {
			result = max(result, c.decide(operand))
		}
		return result
	case function == "Fn::Equals" && len(operands) == 2:
		return c.equals(operands[0], operands[1])
	}
	return unknown
}

func (c *conditions) equals(a, b *template.Node) truth {
	left, leftKnown := c.text(a)
	right, rightKnown := c.text(b)
	switch {
	case !leftKnown || !rightKnown:
		return unknown
	case left == right:
		return yes
	}
	return no
}

func (c *conditions) text(n *template.Node) (text string, known bool) {
	switch function, argument := n.Call(); {
	case function == "Ref":
		text, known = c.parameters[argument.Scalar()]
		return text, known
	case function == "Fn::Join" && len(argument.Elements()) == 2 && argument.Items[0].IsScalar():
		// The usual test for an empty list. Its parameter is already joined, with commas.
		list, known := c.text(argument.Items[1])
		return list, known && (list == "" || argument.Items[0].Text == "" || argument.Items[0].Text == ",")
	}
	return n.Scalar(), n.IsScalar()
}
