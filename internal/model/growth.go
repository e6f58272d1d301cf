package model

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// CheckGrowth returns an error that lists every way in which next breaks the objects, stacks or readers of old.
func CheckGrowth(old, next *Model) error {
	var g growth
	g.check(old.Kind == next.Kind && old.Plural == next.Plural, "the kind %s (%s) became %s (%s)", old.Kind, old.Plural, next.Kind, next.Plural)
	g.check(old.Driver == next.Driver && old.Passthrough == next.Passthrough, "the driver changed")
	g.check(!old.Stateful || next.Stateful, "the kind is no longer stateful")
	for _, name := range old.ShortNames {
		g.check(slices.Contains(next.ShortNames, name), "the short name %s was removed", name)
	}
	g.field(old.Spec, next.Spec)
	g.outputs(old, next)
	if old.blueprint != nil && next.blueprint != nil {
		g.resources(old.blueprint, next.blueprint)
		g.parameters(old.names, next.names)
	}
	if len(g) == 0 {
		return nil
	}
	return fmt.Errorf("a released model may only grow, but %s; undo that, or define a new kind", strings.Join(g, "; "))
}

// growth is the list of breaks.
type growth []string

func (g *growth) check(holds bool, format string, args ...any) {
	if !holds {
		*g = append(*g, fmt.Sprintf(format, args...))
	}
}

func (g *growth) field(old, next *Field) {
	at := joinPath("spec", old.Path)
	if old.Type != next.Type {
		g.check(false, "the type of %s changed from %s to %s", at, old.Type, next.Type)
		return
	}
	g.check(sameDefault(old, next), "the default of %s changed", at)
	g.check(old.Required || !next.Required, "%s became required", at)
	g.check(old.Immutable || !next.Immutable, "%s became immutable", at)
	g.check(old.Secret == next.Secret, "whether %s is a secret changed", at)
	g.check(old.AllowEmpty == next.AllowEmpty, "the meaning of an empty %s changed", at)
	g.check(slices.Equal(old.Key, next.Key), "the key of %s changed", at)
	g.check(reflect.DeepEqual(old.Ref, next.Ref) && reflect.DeepEqual(old.From, next.From), "what %s refers to changed", at)
	g.check(old.Driver == next.Driver, "the driver's use of %s changed", at)
	g.check(old.Parameter == "" || old.Parameter == next.Parameter, "the parameter of %s is no longer %s", at, old.Parameter)
	for _, keyword := range tightened(old, next) {
		g.check(false, "%s of %s became stricter", keyword, at)
	}
	g.rules(old, next)
	for _, child := range sortedFields(old) {
		if g.check(next.Child(child.Name) != nil, "spec.%s was removed", child.Path); next.Child(child.Name) != nil {
			g.field(child, next.Child(child.Name))
		}
	}
	for _, child := range sortedFields(next) {
		g.check(old.Child(child.Name) != nil || !child.Required, "the new field spec.%s is required", child.Path)
		g.check(old.Child(child.Name) != nil || child.From == nil || old.Child(child.From.Field) == nil,
			"the new field spec.%s would take a value in existing objects, and so update their stacks", child.Path)
	}
	if old.element() != nil {
		g.field(old.element(), next.element())
	}
}

// sameDefault looks past the nested defaults that new fields add to an old default.
func sameDefault(old, next *Field) bool {
	return old.DefaultFrom == next.DefaultFrom && reflect.DeepEqual(old.ParameterDefault, next.ParameterDefault) &&
		reflect.DeepEqual(choices(old, old.Default), choices(next, next.Default))
}

func tightened(old, next *Field) []string {
	dropsMember := slices.ContainsFunc(old.Enum, func(member any) bool { return !slices.Contains(next.Enum, member) })
	stricter := map[string]bool{
		"enum":             len(next.Enum) > 0 && (len(old.Enum) == 0 || dropsMember),
		"pattern":          narrows(old.Pattern, next.Pattern),
		"keyPattern":       narrows(old.KeyPattern, next.KeyPattern),
		"parameterPattern": narrows(old.ParameterPattern, next.ParameterPattern),
		"format":           next.Format != "" && next.Format != old.Format,
		"minimum":          raised(old.Minimum, next.Minimum) || next.ExclusiveMinimum && !old.ExclusiveMinimum,
		"maximum":          lowered(old.Maximum, next.Maximum) || next.ExclusiveMaximum && !old.ExclusiveMaximum,
		"multipleOf":       next.MultipleOf != nil && (old.MultipleOf == nil || *old.MultipleOf != *next.MultipleOf),
		"minLength":        raised(old.MinLength, next.MinLength),
		"maxLength":        lowered(old.MaxLength, next.MaxLength),
		"minItems":         raised(old.MinItems, next.MinItems),
		"maxItems":         lowered(old.MaxItems, next.MaxItems),
		"minProperties":    raised(old.MinProperties, next.MinProperties),
		"maxProperties":    lowered(old.MaxProperties, next.MaxProperties),
		"uniqueItems":      next.UniqueItems && !old.UniqueItems,
	}
	maps.DeleteFunc(stricter, func(_ string, is bool) bool { return !is })
	return slices.Sorted(maps.Keys(stricter))
}

// narrows reports whether a pattern may refuse what the old one took. OLD|MORE is the one change known not to.
func narrows(old, next string) bool {
	return next != "" && next != old && (old == "" || !strings.HasPrefix(next, old+"|"))
}

func raised[T cmp.Ordered](old, next *T) bool  { return next != nil && (old == nil || *next > *old) }
func lowered[T cmp.Ordered](old, next *T) bool { return next != nil && (old == nil || *next < *old) }

var selectedName = regexp.MustCompile(`\.\??(\w+)`)

// rules accepts a new rule only if it reads a new field, or widens an old rule as OLD || MORE.
func (g *growth) rules(old, next *Field) {
	if len(next.Rules) == 0 {
		return
	}
	known, added := map[string]bool{}, map[string]bool{}
	old.Walk(func(f *Field) { known[f.Path] = true })
	next.Walk(func(f *Field) { added[f.Name] = added[f.Name] || !known[f.Path] })
	for _, r := range next.Rules {
		text := oneLine(r.Rule)
		kept := slices.ContainsFunc(old.Rules, func(before Rule) bool {
			return before.Scope == r.Scope && (text == oneLine(before.Rule) || strings.HasPrefix(text, oneLine(before.Rule)+" ||"))
		})
		readsNew := slices.ContainsFunc(selectedName.FindAllStringSubmatch(text, -1), func(match []string) bool { return added[match[1]] })
		g.check(kept || readsNew, "the new rule %s could refuse existing objects", brief(text))
	}
}

func (g *growth) outputs(old, next *Model) {
	for _, o := range old.DeclaredOutputs {
		i := slices.IndexFunc(next.DeclaredOutputs, func(other Output) bool { return other.Name == o.Name && other.LogicalID == o.LogicalID })
		g.check(i >= 0, "the output %s was removed", o.Name)
		for _, alias := range o.Aliases {
			g.check(i < 0 || slices.Contains(next.DeclaredOutputs[i].Aliases, alias), "the output alias %s was removed", alias)
		}
	}
	for _, name := range old.Publish.Values {
		g.check(slices.Contains(next.sources(), name), "the published value %s was removed", name)
	}
	published := next.publishedNames()
	for _, name := range old.publishedNames() {
		g.check(slices.Contains(published, name), "%s is no longer published", name)
	}
}

// publishedNames lists what the model publishes by default.
func (m *Model) publishedNames() []string {
	var names []string
	for kind, data := range map[string]*PublishData{PublishesConfigMap: m.Publish.ConfigMap, PublishesSecret: m.Publish.Secret} {
		if data == nil {
			continue
		}
		keys := slices.AppendSeq(slices.Collect(maps.Keys(data.Keys)), maps.Keys(data.Literals))
		for i := 0; data.AllOutputs && i < len(m.DeclaredOutputs); i++ {
			keys = append(keys, m.DeclaredOutputs[i].Name)
		}
		for _, key := range keys {
			names = append(names, "the "+kind+"'s key "+key)
		}
	}
	if m.Publish.Service != nil {
		names = append(names, "the Service")
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// resources guards logical IDs: CloudFormation deletes a resource whose ID goes.
func (g *growth) resources(old, next *blueprint) {
	for _, r := range old.root.Get("Resources").Entries() {
		g.check(old.resources[r.Key] != nil || next.root.Get("Resources").Get(r.Key) != nil, "%s was removed, which would delete its resources", r.Key)
	}
	for _, id := range slices.Sorted(maps.Keys(old.resources)) {
		before, after := old.resources[id], next.resources[id]
		if g.check(after != nil, "the resource %s was removed or renamed, which would delete it", id); after == nil {
			continue
		}
		g.check(before.Get("Type").JSON() == after.Get("Type").JSON(), "the type of the resource %s changed", id)
		g.check(old.loops[before].identity() == next.loops[after].identity(), "the logical IDs of %s changed, which would replace it", id)
	}
}

// identity says how a resource's logical IDs are made.
func (l *loop) identity() string {
	switch {
	case l == nil:
		return "single"
	case l.key != nil:
		return "key " + oneLine(l.key.source)
	}
	return "fields " + strings.Join(l.keyFields, ",")
}

// parameters guards the computed ones, which override templates may declare.
func (g *growth) parameters(old, next *names) {
	for _, p := range old.ordered {
		g.check(p.computed == nil || next.parameters[p.name] != nil, "the parameter %s was removed", p.name)
	}
	for _, name := range slices.Sorted(maps.Keys(old.overrides)) {
		g.check(next.overrides[name] != nil || next.parameters[name] != nil, "the override parameter %s was removed", name)
	}
}
