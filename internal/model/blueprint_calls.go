package model

import (
	"maps"
	"slices"
	"strings"

	"github.com/aws-operator/aws-operator/internal/template"
)

var pseudoParameters = []string{
	"AWS::AccountId", "AWS::NoValue", "AWS::NotificationARNs", "AWS::Partition", "AWS::Region", "AWS::StackId",
	"AWS::StackName", "AWS::URLSuffix",
}

func noValue() *template.Node { return template.NewCall("Ref", template.NewString("AWS::NoValue")) }

// call compiles an intrinsic function or a marker.
func (c compiler) call(n *template.Node, name string, argument *template.Node, at place) bool {
	switch items := argument.Elements(); {
	case name == markerCEL:
		return c.expression(n, argument, at)
	case name == markerEach || name == markerKey:
		return c.entry(n.Pairs[0], at)
	case name == "Ref" && argument.IsScalar():
		return c.ref(n, argument, at)
	case name == "Fn::If" && len(items) == 3:
		c.condition(items[0], at)
		dynamic := c.node(items[0], at)
		dynamic = c.node(items[1], at.under(items[0].Scalar(), true)) || dynamic
		return c.mark(argument, c.node(items[2], at.under(items[0].Scalar(), false)) || dynamic)
	case name == "Fn::If":
		c.p.add(n.Line, "write [condition, value if true, value if false]", "Fn::If needs three arguments")
		return false
	case strings.HasPrefix(name, "Fn::ForEach::"):
		return c.node(argument, at)
	case name == "Fn::GetAtt":
		c.getAtt(oneOrMany(argument), at)
	case name == "Fn::ValueOf" && len(items) > 0 && items[0].IsScalar():
		c.resolve(items[0].Text, items[0].Line, at)
	}
	at.function = name
	if name == "Fn::Sub" {
		c.sub(argument, at)
	}
	return c.node(argument, at)
}

func (c compiler) mark(n *template.Node, dynamic bool) bool {
	if dynamic {
		c.dynamic[n] = true
	}
	return dynamic
}

func (c compiler) expression(n, source *template.Node, at place) bool {
	if !source.IsScalar() {
		c.p.add(n.Line, "put it in quotes", "a CEL expression is a string, and this is %s", source.Kind)
		return false
	}
	if x := at.env.compile(c.p, n.Line, source.Text, nil); x != nil {
		at.env.noteWhole(x.result)
		c.expressions[n] = x
	}
	return true
}

func (c compiler) ref(n, name *template.Node, at place) bool {
	if c.repeated(name.Text) {
		c.rename(name, name.Text, false, at)
		return true
	}
	p := c.resolve(name.Text, n.Line, at)
	if p == nil || !c.needsGuard(p, at) {
		return false
	}
	if at.function != "" {
		c.reportUnguarded(p, n.Line, at)
		return false
	}
	value := template.NewCall("Ref", name)
	n.Pairs = template.NewCall("Fn::If", template.NewList(template.NewString(c.hasCondition(p)), value, noValue())).Pairs
	return false
}

// hasCondition returns the name of the generated condition that tests p, avoiding those of the template's author.
func (c compiler) hasCondition(p *parameter) string {
	name := "Has" + p.name
	for {
		generated, exists := c.names.conditions[name]
		if c.root.Get("Conditions").Get(name) == nil && (!exists || generated.parameter == p) {
			c.names.conditions[name] = condition{parameter: p}
			return name
		}
		name += "Value"
	}
}

func (c compiler) reportUnguarded(p *parameter, line int, at place) {
	c.p.add(line, "put it under !If ["+c.hasCondition(p)+", …] or that Condition, or give it a default",
		"%s may be unset, and %s cannot do without it", p.name, at.function)
}

func (c compiler) getAtt(arguments []*template.Node, at place) {
	if len(arguments) == 0 || !arguments[0].Is(template.String) {
		return
	}
	name, _, _ := strings.Cut(arguments[0].Text, ".")
	if c.repeated(name) {
		c.rename(arguments[0], name, false, at)
	}
	c.requireResource(name, arguments[0].Line, at)
}

func (c compiler) requireResource(name string, line int, at place) {
	if c.resources[name] == nil && !c.open && !at.lenient && !c.p.full() {
		c.p.add(line, template.Suggest(name, slices.Sorted(maps.Keys(c.resources))), "there is no resource %s to read an attribute of", name)
	}
}

func (c compiler) sub(argument *template.Node, at place) {
	text, variables := template.SubArguments(argument)
	if name, _ := text.Call(); name == markerCEL {
		c.p.add(text.Line, `pass it as a variable: !Sub ["${x}", {x: !CEL …}]`, "CEL cannot be the text of Fn::Sub, which would expand a user's ${…}")
	}
	for _, piece := range template.SplitSub(text.Scalar()) {
		switch {
		case piece.Name == "" || variables.Get(piece.Name) != nil || variables.Get(piece.Name+"."+piece.Attribute) != nil:
		case c.repeated(piece.Name):
			c.rename(text, piece.Name, true, at)
		case piece.Attribute != "":
			c.requireResource(piece.Name, text.Line, at)
		case variables.Get(markerCEL) != nil && c.names.parameters[piece.Name] == nil:
		default:
			if p := c.resolve(piece.Name, text.Line, at); p != nil && c.needsGuard(p, at) {
				c.reportUnguarded(p, text.Line, at)
			}
		}
	}
}

// rename notes that a string names a repeated resource, whose logical ID is only known at render.
func (c compiler) rename(text *template.Node, resource string, isSub bool, at place) {
	if !at.inLoop {
		c.p.add(text.Line, "refer to it inside an Fn::Each over the same items", "%s is repeated, so there is no single one to refer to", resource)
	}
	c.renames[text], c.dynamic[text] = isSub, true
}

// resolve checks a name that is used as a value, and returns its parameter if it is one.
func (c compiler) resolve(name string, line int, at place) *parameter {
	p := c.parameter(name)
	switch {
	case p == nil:
		if c.resources[name] == nil && !c.open && !at.lenient && !slices.Contains(pseudoParameters, name) && !c.p.full() {
			c.p.add(line, c.refHint(name, at), "there is no field, parameter or resource %s", name)
		}
		return nil
	case c.resources[name] != nil:
		c.p.add(line, "rename the resource, or give the field a parameter", "%s is both a resource and %s", name, p.describe())
	case p.secret() && at.public != "" && !p.field.AllowExposure:
		c.p.add(line, "remove it, or accept that with allowExposure: true", "the secret %s is used in %s, where anyone can read it", p.field.Path, at.public)
	}
	c.use(p, line, at)
	return p
}

// parameter returns the parameter that a name means in this template, or nil.
func (b *blueprint) parameter(name string) *parameter {
	p := b.names.parameters[name]
	if p != nil && p.field == nil && p.computed == nil && b.hidden[name] {
		return nil
	}
	return p
}

func (c compiler) use(p *parameter, line int, at place) {
	if p.clash != "" {
		c.p.add(line, "choose with the keyword parameter on the field", "%s is both %s and %s", p.name, p.describe(), p.clash)
	}
	at.env.used[p.field], at.env.used[p.presence] = true, true
}

func (c compiler) refHint(name string, at place) string {
	if p := c.names.parameters[name+"IsSet"]; p != nil && p.presence != nil {
		return "only scalars are parameters, so write !CEL spec." + p.presence.Path
	}
	known := slices.Sorted(maps.Keys(c.resources))
	for _, p := range c.names.ordered {
		if p.presence == nil && !at.lenient {
			known = append(known, p.name)
		}
	}
	return template.Suggest(name, append(known, pseudoParameters...))
}

func (c compiler) condition(name *template.Node, at place) {
	own := c.root.Get("Conditions")
	if !name.Is(template.String) || own.Get(name.Text) != nil {
		return
	}
	if generated, ok := c.names.conditions[name.Text]; ok {
		c.use(generated.parameter, name.Line, at)
		if p := generated.parameter; c.resources[p.name] != nil {
			c.p.add(name.Line, "rename the resource, or give the field a parameter", "%s is both a resource and %s", p.name, p.describe())
		}
		return
	}
	if !c.open && !at.lenient && !c.p.full() {
		known := slices.Sorted(maps.Keys(c.names.conditions))
		for _, pair := range own.Entries() {
			known = append(known, pair.Key)
		}
		c.p.add(name.Line, template.Suggest(name.Text, known), "there is no condition %s", name.Text)
	}
}
