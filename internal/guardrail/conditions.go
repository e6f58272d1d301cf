package guardrail

import (
	"slices"
	"strconv"
	"strings"

	"github.com/aws-operator/aws-operator/internal/template"
)

// truth is ordered, so that "and" is the least of its parts and "or" the greatest.
type truth int

const (
	no truth = iota - 1
	maybe
	yes
)

// maxParameterBytes is CloudFormation's limit, and bounds the work of comparing.
const maxParameterBytes = 4096

// conditions evaluates a template's Conditions as far as its parameters settle them. All else is maybe.
type conditions struct {
	declared map[string]*template.Node
	// values has the parameters whose value is known, and lists those of them that are comma-delimited.
	values, lists map[string]string
	results       map[string]truth
}

func newConditions(t *template.Template, given map[string]string, region string, unknown []string) *conditions {
	c := &conditions{declared: t.Root.Get("Conditions").Index(), values: map[string]string{}, lists: map[string]string{}, results: map[string]truth{}}
	if region != "" {
		c.values["AWS::Region"] = region
	}
	for _, p := range t.Parameters() {
		value, known := given[p.Name]
		if !known && p.Default.Is(template.String) {
			value, known = p.Default.Scalar(), true
		}
		switch {
		// A verdict must not tell anything about a secret, and an SSM parameter holds only the name of its value.
		case !known, slices.Contains(unknown, p.Name), len(value) > maxParameterBytes, p.NoEcho, strings.HasPrefix(p.Type, "AWS::SSM::"):
		case p.IsList():
			c.lists[p.Name] = value
		default:
			c.values[p.Name] = value
		}
	}
	return c
}

func (c *conditions) named(name string) truth {
	result, seen := c.results[name]
	if !seen && name != "" {
		c.results[name] = maybe // ends a cycle
		result = c.evaluate(c.declared[name])
		c.results[name] = result
	}
	return result
}

func (c *conditions) evaluate(n *template.Node) truth {
	if len(n.Entries()) != 1 {
		return maybe
	}
	function, argument := n.Entries()[0].Key, n.Entries()[0].Value
	switch arguments := argument.Elements(); {
	case function == "Condition":
		return c.named(argument.Scalar())
	case function == "Fn::Not" && len(arguments) == 1:
		return -c.evaluate(arguments[0])
	case function == "Fn::Equals" && len(arguments) == 2:
		return c.equals(arguments[0], arguments[1])
	case function == "Fn::And" && len(arguments) > 0:
		result := yes
		for _, part := range arguments {
			result = min(result, c.evaluate(part))
		}
		return result
	case function == "Fn::Or" && len(arguments) > 0:
		result := no
		for _, part := range arguments {
			result = max(result, c.evaluate(part))
		}
		return result
	}
	return maybe
}

func (c *conditions) equals(left, right *template.Node) truth {
	a, knownA := c.text(left)
	b, knownB := c.text(right)
	switch {
	case !knownA, !knownB, strings.Contains(a, "{{resolve:"), strings.Contains(b, "{{resolve:"):
		return maybe
	case a == b:
		return yes
	case mayBeSame(strings.TrimSpace(a), strings.TrimSpace(b)):
		return maybe
	}
	return no
}

// mayBeSame reports whether CloudFormation might read two spellings as one value, as it might 1 and 1.0.
func mayBeSame(a, b string) bool {
	x, errA := strconv.ParseFloat(a, 64)
	y, errB := strconv.ParseFloat(b, 64)
	return strings.EqualFold(a, b) || errA == nil && errB == nil && x == y
}

func (c *conditions) text(n *template.Node) (text string, known bool) {
	if n.Is(template.Number) {
		// CloudFormation may respell 1.10 or 1e3 before it compares.
		_, err := strconv.ParseInt(n.Scalar(), 10, 32)
		return n.Scalar(), err == nil
	}
	if n.IsScalar() {
		return n.Scalar(), true
	}
	switch function, argument := n.Call(); {
	case function == "Ref":
		text, known = c.values[argument.Scalar()]
	case function == "Fn::Join" && len(argument.Elements()) == 2:
		// Templates join a list to learn whether it is empty.
		if inner, name := argument.Elements()[1].Call(); inner == "Ref" {
			list, isList := c.lists[name.Scalar()]
			return "", isList && list == ""
		}
	}
	return text, known
}
