package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws-operator/aws-operator/internal/template"
)

// absence says what becomes of a node that turns out empty.
type absence int

const (
	dropped   absence = iota // its key or list item goes
	asNoValue                // a branch of Fn::If
	needed                   // another function's argument: an empty list stays, and no value is an error
)

// expandRoot evaluates the markers. The result shares the blueprint's static nodes.
func (b *blueprint) expandRoot(s *scope) (*template.Node, error) {
	if err := b.findCopies(s); err != nil {
		return nil, err
	}
	root := &template.Node{Kind: template.Map}
	for _, section := range b.root.Pairs {
		var value *template.Node
		var err error
		if section.Key == "Resources" {
			value, err = b.expandResources(section.Value, s)
		} else {
			value, err = b.expand(section.Value, s, dropped)
		}
		if err != nil {
			return nil, err
		}
		if value != nil {
			root.Add(section.Key, value)
		}
	}
	return root, nil
}

// findCopies runs the resources' loops first, since any of them may refer to another's copies.
func (b *blueprint) findCopies(s *scope) error {
	s.copies = map[string][]*scope{}
	for _, r := range b.root.Get("Resources").Entries() {
		l := b.loops[r.Value]
		if l == nil {
			continue
		}
		items, err := l.iterate(s)
		if err != nil {
			return err
		}
		if len(items) > maxResources {
			return errTooManyResources
		}
		for _, item := range items {
			switch twin := s.copyOf(r.Key, item.key); {
			case item.key == "":
				return fmt.Errorf("the items that %s is repeated for have no key; the model needs Fn::Key", r.Key)
			case twin == nil:
				s.copies[r.Key] = append(s.copies[r.Key], item)
			case twin.item != item.item:
				return fmt.Errorf("two items of %s have the key %s; remove one", brief(l.over.source), item.key)
			}
		}
	}
	return nil
}

func (r *render) copyOf(resource, key string) *scope {
	if i := slices.IndexFunc(r.copies[resource], func(s *scope) bool { return s.key == key }); i >= 0 {
		return r.copies[resource][i]
	}
	return nil
}

// nearestCopy returns the logical ID of the resource's copy for the innermost loop item that has one, or "".
func (s *scope) nearestCopy(resource string) string {
	for at := s; at != nil; at = at.outer {
		if at.key != "" && s.copyOf(resource, at.key) != nil {
			return resource + shortHash(at.key)
		}
	}
	return ""
}

func (b *blueprint) expandResources(resources *template.Node, s *scope) (*template.Node, error) {
	result := &template.Node{Kind: template.Map}
	for _, r := range resources.Pairs {
		scopes := []*scope{s}
		if b.repeated(r.Key) {
			scopes = s.copies[r.Key]
		}
		for _, inner := range scopes {
			resource, err := b.expand(r.Value, inner, needed)
			if err != nil {
				return nil, fmt.Errorf("resource %s: %w", r.Key, err)
			}
			if b.dynamic[r.Value] {
				b.expandDependsOn(resource, inner)
			}
			if inner == s {
				result.Add(r.Key, resource)
			} else {
				result.Add(r.Key+shortHash(inner.key), resource)
			}
		}
	}
	return result, nil
}

func (b *blueprint) expandDependsOn(resource *template.Node, s *scope) {
	i := slices.IndexFunc(resource.Pairs, func(p template.Pair) bool { return p.Key == "DependsOn" })
	if i < 0 {
		return
	}
	names := template.NewList()
	for _, name := range oneOrMany(resource.Pairs[i].Value) {
		if !b.repeated(name.Scalar()) {
			names.Items = append(names.Items, name)
		} else if id := s.nearestCopy(name.Text); id != "" {
			names.Items = append(names.Items, template.NewString(id))
		} else {
			var ids []*template.Node
			for _, item := range s.copies[name.Text] {
				ids = append(ids, template.NewString(name.Text+shortHash(item.key)))
			}
			slices.SortFunc(ids, func(x, y *template.Node) int { return strings.Compare(x.Text, y.Text) })
			names.Items = append(names.Items, ids...)
		}
	}
	if resource.Pairs[i].Value = names; len(names.Items) == 0 {
		resource.Pairs = slices.Delete(resource.Pairs, i, i+1)
	}
}

// expand returns nil for a node that is dropped.
func (b *blueprint) expand(n *template.Node, s *scope, ifAbsent absence) (*template.Node, error) {
	if !b.dynamic[n] {
		if s.outer != nil {
			n.Walk(func(below *template.Node) { s.room -= 1 + len(below.Text) })
		}
		if s.room < 0 {
			return nil, errTooLarge
		}
		return n, nil
	}
	result, err := b.evaluate(n, s)
	empty := result == nil || result.Is(template.List) && len(result.Items) == 0
	switch {
	case err != nil || !empty:
		return result, err
	case ifAbsent == asNoValue:
		return noValue(), nil
	case ifAbsent == dropped:
		return nil, nil
	case result == nil:
		return nil, fmt.Errorf("the CEL %s has no value, and a function needs one; the model should add .orValue(…)", brief(b.expressions[n].source))
	}
	return result, nil
}

func (b *blueprint) evaluate(n *template.Node, s *scope) (*template.Node, error) {
	if x := b.expressions[n]; x != nil {
		return x.data(s)
	}
	if isSub, ok := b.renames[n]; ok {
		return b.rename(n.Text, isSub, s)
	}
	if n.Is(template.List) {
		return b.expandList(n, s, dropped)
	}
	name, argument := n.Call()
	if name == "" {
		return b.expandMap(n, s, dropped)
	}
	var err error
	_, variables := template.SubArguments(argument)
	switch {
	case name == "Fn::If":
		argument, err = b.expandList(argument, s, asNoValue)
	case name == "Fn::Sub" && b.dynamic[variables] && b.expressions[variables] == nil:
		var text *template.Node
		text, err = b.expand(argument.Items[0], s, needed)
		if err == nil {
			variables, err = b.expandMap(variables, s, needed)
		}
		argument = template.NewList(text, variables)
	case argument.Is(template.List):
		argument, err = b.expandList(argument, s, needed)
	default:
		argument, err = b.expand(argument, s, needed)
	}
	return template.NewCall(name, argument), err
}

func (b *blueprint) expandMap(n *template.Node, s *scope, ifAbsent absence) (*template.Node, error) {
	result := &template.Node{Kind: template.Map, Pairs: make([]template.Pair, 0, len(n.Pairs))}
	for _, pair := range n.Pairs {
		value, err := b.expand(pair.Value, s, ifAbsent)
		if err != nil {
			return nil, err
		}
		if value != nil {
			result.Add(pair.Key, value)
		}
	}
	return result, nil
}

func (b *blueprint) expandList(n *template.Node, s *scope, ifAbsent absence) (*template.Node, error) {
	result := template.NewList()
	for _, item := range n.Items {
		scopes := []*scope{s}
		if l := b.loops[item]; l != nil {
			var err error
			if scopes, err = l.iterate(s); err != nil {
				return nil, err
			}
		}
		for _, inner := range scopes {
			value, err := b.expand(item, inner, ifAbsent)
			if err != nil {
				return nil, err
			}
			if value != nil {
				result.Items = append(result.Items, value)
			}
		}
	}
	return result, nil
}

// rename replaces the names of repeated resources in a Ref, an Fn::GetAtt or the text of an Fn::Sub.
func (b *blueprint) rename(text string, isSub bool, s *scope) (*template.Node, error) {
	name, _, _ := strings.Cut(text, ".")
	pieces := []template.Piece{{Text: text, Name: name}}
	if isSub {
		pieces = template.SplitSub(text)
	}
	var result strings.Builder
	for _, piece := range pieces {
		if b.repeated(piece.Name) {
			id := s.nearestCopy(piece.Name)
			if id == "" {
				return nil, errors.New("there is no copy of " + piece.Name + " for the item with the key " + s.key)
			}
			piece.Text = strings.Replace(piece.Text, piece.Name, id, 1)
		}
		result.WriteString(piece.Text)
	}
	return template.NewString(result.String()), nil
}
