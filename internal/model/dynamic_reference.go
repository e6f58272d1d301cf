package model

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/aws-operator/aws-operator/internal/model/limit"
	"github.com/aws-operator/aws-operator/internal/template"
)

// CloudFormation resolves a dynamic reference after it has joined strings, with the stack's own rights. So whoever
// could get this text into a template, whole or in pieces, could read every secret that the stack's role can.
const (
	DynamicReference       = "{{resolve:"
	DynamicReferenceAdvice = "may not hold a CloudFormation dynamic reference ({{resolve:); use spec.stack.valuesFrom"
)

var errDynamicReference = errors.New("once they are put together, the spec's values " + DynamicReferenceAdvice)

// userData returns the expression's value with its strings marked as the user's, unless the author spelt out a
// dynamic reference in it.
func userData(x Expression, s *scope) (*template.Node, error) {
	n, err := x.Node(s)
	if err != nil || strings.Contains(x.Source(), DynamicReference) {
		return n, err
	}
	n.Walk(func(below *template.Node) {
		below.Data = true
		if strings.Contains(below.Text, DynamicReference) {
			err = errDynamicReference
		}
	})
	return n, err
}

// joinsIn returns the calls that put strings together.
func joinsIn(root *template.Node) []*template.Node {
	var joins []*template.Node
	root.Walk(func(n *template.Node) {
		if name, _ := n.Call(); name == "Fn::Join" || name == "Fn::Sub" {
			joins = append(joins, n)
		}
	})
	return joins
}

// checkJoins refuses parameters and data that would supply any part of the start of a dynamic reference.
func checkJoins(joins []*template.Node, parameters map[string]string, lists map[string]bool, budget *limit.Budget) error {
	m := matcher{parameters: parameters, lists: lists, budget: budget}
	for _, join := range joins {
		if m.feed(join, progress{}); m.found {
			return errDynamicReference
		}
		if err := budget.Err(); err != nil {
			return fmt.Errorf("following the template's Fn::Sub and Fn::Join: %w", err)
		}
	}
	return nil
}

// progress is the set of lengths to which the text so far matches DynamicReference, as bit masks: with a user's
// characters in the match, and without. Sets let both branches of an Fn::If be followed at once.
type progress struct{ author, user uint16 }

func (p progress) or(q progress) progress { return progress{p.author | q.author, p.user | q.user} }

// expected has, for each byte, the lengths of match that it continues.
var expected = func() (table [256]uint16) {
	for i := range len(DynamicReference) {
		table[DynamicReference[i]] |= 1 << i
	}
	return table
}()

type matcher struct {
	parameters map[string]string
	lists      map[string]bool // the parameters that are lists
	budget     *limit.Budget   // a Sub may repeat a variable, so nested ones could take very long
	found      bool
}

func (m *matcher) affords(steps int) bool { return m.budget.Spend(steps, 0) == nil }

func (m *matcher) text(text string, isUsers bool, p progress) progress {
	if !m.affords(1 + len(text)/32) {
		return p
	}
	for i := range len(text) {
		p = progress{(p.author | 1) & expected[text[i]] << 1, p.user & expected[text[i]] << 1}
		if isUsers {
			p = progress{user: p.author | p.user}
		}
		m.found = m.found || p.user&(1<<len(DynamicReference)) != 0
	}
	return p
}

// feed follows the text that a node stands for. What only AWS knows, such as an attribute, ends a match.
func (m *matcher) feed(n *template.Node, p progress) progress {
	if !m.affords(2) {
		return p
	}
	if n.IsScalar() {
		return m.text(n.Text, n.Data, p)
	}
	name, argument := n.Call()
	items := argument.Elements()
	switch {
	case name == "Ref" && argument.Scalar() == "AWS::NoValue":
		return p
	case name == "Ref":
		return m.parameter(argument.Scalar(), p)
	case name == "Fn::If" && len(items) == 3:
		return m.feed(items[1], p).or(m.feed(items[2], p))
	case name == "Fn::Sub":
		return m.sub(argument, p)
	case name == "Fn::Join" && len(items) == 2:
		return m.join(items[0], items[1], p)
	case name == "Fn::Select" && len(items) == 2:
		members := m.members(items[1])
		if i, err := strconv.Atoi(items[0].Scalar()); err == nil && i >= 0 && i < len(members) {
			members = members[i : i+1]
		}
		var after progress
		for _, member := range members {
			after = after.or(m.feed(member, p))
		}
		return after
	}
	return progress{}
}

func (m *matcher) parameter(name string, p progress) progress {
	if value, ok := m.parameters[name]; ok {
		return m.text(value, true, p)
	}
	return progress{}
}

func (m *matcher) sub(argument *template.Node, p progress) progress {
	text, variables := template.SubArguments(argument)
	if !m.affords(len(text.Scalar())/32 + 4*strings.Count(text.Scalar(), "${") + len(variables.Entries())) {
		return p
	}
	declared := variables.Index()
	for _, piece := range template.SplitSub(text.Scalar()) {
		switch variable := declared[piece.Name]; {
		case piece.Name == "":
			p = m.text(piece.Text, text.Data, p)
		case variable != nil:
			p = m.feed(variable, p)
		default:
			p = m.parameter(piece.Name, p)
		}
	}
	return p
}

func (m *matcher) join(delimiter, list *template.Node, p progress) progress {
	if !m.affords(1 + len(list.Entries())) {
		return p
	}
	if branches := list.Get("Fn::If").Elements(); len(branches) == 3 {
		return m.join(delimiter, branches[1], p).or(m.join(delimiter, branches[2], p))
	}
	for i, member := range m.members(list) {
		if i > 0 {
			p = m.feed(delimiter, p)
		}
		p = m.feed(member, p)
	}
	return p
}

// members returns the items of a list, a list parameter, or an Fn::Split of known text.
func (m *matcher) members(list *template.Node) []*template.Node {
	var texts []string
	if name := list.Get("Ref").Scalar(); m.lists[name] {
		for _, member := range splitList(m.parameters[name]) {
			texts = append(texts, template.TextOf(member))
		}
	} else if split := list.Get("Fn::Split").Elements(); len(split) == 2 && split[1].Data && split[1].IsScalar() {
		texts = m.split(split[1].Text, split[0].Scalar())
	} else if len(split) == 2 {
		texts = m.split(m.parameters[split[1].Get("Ref").Scalar()], split[0].Scalar())
	}
	members := list.Elements()
	if !m.affords(len(members) + 4*len(texts)) {
		return nil
	}
	for _, text := range texts {
		members = append(members, &template.Node{Kind: template.String, Text: text, Data: true})
	}
	return members
}

func (m *matcher) split(text, separator string) []string {
	// Each part becomes a node.
	if !m.affords(len(text)/limit.BytesPerStep + 16*strings.Count(text, separator)) {
		return nil
	}
	return strings.Split(text, separator)
}
