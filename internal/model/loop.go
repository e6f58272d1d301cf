package model

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/traits"

	"github.com/aws-operator/aws-operator/internal/template"
)

// loop is a compiled Fn::Each.
type loop struct {
	variable  string
	over      *expression
	key       *expression  // Fn::Key
	keyFields []string     // else the list's key
	env       *environment // of the body; dropped once that is compiled
}

var loopSyntax = regexp.MustCompile(`(?s)^\s*([A-Za-z_]\w*)\s+in\s+(.+)$`)

// loop compiles a node's Fn::Each and Fn::Key, and takes them out of it.
func (c compiler) loop(n *template.Node, env *environment, needsKey bool) *loop {
	each, key := n.Get(markerEach), n.Get(markerKey)
	n.Pairs = slices.DeleteFunc(n.Pairs, func(p template.Pair) bool { return p.Key == markerEach || p.Key == markerKey })
	l := &loop{env: env}
	match := loopSyntax.FindStringSubmatch(each.Scalar())
	if match == nil {
		c.p.add(each.Line, `write "Fn::Each: x in spec.list"`, "Fn::Each does not have the form NAME in EXPRESSION")
		return l
	}
	l.variable, l.over = match[1], env.compile(c.p, each.Line, match[2], nil)
	item := types.DynType
	if l.over != nil {
		item = c.itemType(l, each.Line, env)
	}
	l.env = env.with(c.p, each.Line, l.variable, item)

	s := env.types.byName[item.TypeName()]
	switch {
	case key != nil:
		l.key = l.env.compile(c.p, key.Line, key.Scalar(), nil)
	case s != nil && s.field != nil:
		for name, f := range s.fields {
			if slices.Contains(s.field.parent.keyOrNone(), f.Name) {
				env.used[f] = env.used[f] || needsKey
				l.keyFields = append(l.keyFields, name)
			}
		}
		slices.Sort(l.keyFields)
	case s != nil:
		l.keyFields = []string{"key"}
	}
	if isObject := s != nil || item.Kind() == types.MapKind; needsKey && isObject && key == nil && l.keyFields == nil {
		c.p.add(each.Line, "give the list a key, or add Fn::Key", "the items have nothing to make a lasting logical ID from")
	}
	return l
}

func (f *Field) keyOrNone() []string {
	if f == nil {
		return nil
	}
	return f.Key
}

func (c compiler) itemType(l *loop, line int, env *environment) *types.Type {
	switch t, _ := unwrap(l.over.result); t.Kind() {
	case types.ListKind:
		return t.Parameters()[0]
	case types.MapKind:
		return env.types.add("entry of "+t.String(), map[string]*types.Type{"key": types.StringType, "value": t.Parameters()[1]})
	case types.DynKind:
	default:
		c.p.add(line, "loop over a list or a map", "the CEL %s gives %s", brief(l.over.source), t)
	}
	return types.DynType
}

// iterate returns one scope for each item.
func (l *loop) iterate(outer *scope) ([]*scope, error) {
	value, err := l.over.eval(outer)
	if err != nil {
		return nil, err
	}
	if optional, ok := value.(*types.Optional); ok {
		if !optional.HasValue() {
			return nil, nil
		}
		value = optional.GetValue()
	}
	var scopes []*scope
	add := func(item any) {
		scopes = append(scopes, &scope{render: outer.render, outer: outer, name: l.variable, value: item})
	}
	keyFields := l.keyFields
	switch collection := value.(type) {
	case traits.Mapper:
		keyFields = []string{"key"}
		for _, key := range sortedKeys(collection) {
			add(map[string]any{"key": key, "value": collection.Get(key)})
		}
	case traits.Lister:
		for it := collection.Iterator(); it.HasNext() == types.True; {
			add(it.Next())
		}
	default:
		return nil, fmt.Errorf("the CEL %s gives neither a list nor a map to repeat over", brief(l.over.source))
	}
	for _, s := range scopes {
		if err := l.identify(s, keyFields); err != nil {
			return nil, err
		}
	}
	return scopes, nil
}

// identify sets a scope's key, unless its item is a structure with nothing to identify it.
func (l *loop) identify(s *scope, keyFields []string) error {
	room := maxTemplateBytes
	item, err := nodeOf(types.DefaultTypeAdapter.NativeToValue(s.value), &room)
	if err != nil {
		return fmt.Errorf("the CEL %s failed: %w", brief(l.over.source), err)
	}
	// Each item costs something, or nested loops that produce nothing could run for ever.
	if s.room--; s.room < 0 {
		return errTooLarge
	}
	s.item = item.JSON()
	switch {
	case l.key != nil:
		key, err := l.key.node(s)
		s.key = key.JSON()
		return err
	case len(keyFields) > 0 || item.IsScalar():
		s.key = canonical(itemKey(keyFields, item.Value()))
	}
	return nil
}
