package parse

import (
	"maps"
	"slices"
	"strings"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/template"
)

var pseudoParameters = []string{
	"AWS::AccountId", "AWS::NoValue", "AWS::NotificationARNs", "AWS::Partition", "AWS::Region", "AWS::StackId",
	"AWS::StackName", "AWS::URLSuffix",
}

// call compiles an intrinsic function or a marker.
func (c compiler) call(n *template.Node, name string, argument *template.Node, at position) {
	switch items := argument.Elements(); {
	case name == model.MarkerCEL:
		c.expression(n, argument, at)
	case name == model.MarkerEach || name == model.MarkerKey:
		c.entry(n.Pairs[0], at)
	case name == "Ref" && argument.IsScalar():
		c.ref(n, argument, at)
	case name == "Fn::If" && len(items) == 3:
		c.condition(items[0], at)
		c.node(items[0], at)
		c.node(items[1], at.under(items[0].Scalar(), true))
		c.node(items[2], at.under(items[0].Scalar(), false))
	case name == "Fn::If":
		c.p.add(n.Line, "write [condition, value if true, value if false]", "Fn::If needs three arguments")
	case strings.HasPrefix(name, "Fn::ForEach::"):
		c.node(argument, at)
	default:
		switch at.function = name; {
		case name == "Fn::GetAtt":
			c.getAtt(argument.OneOrMany(), at)
		case name == "Fn::ValueOf" && len(items) > 0 && items[0].IsScalar():
			c.resolve(items[0].Text, items[0].Line, at)
		case name == "Fn::Sub":
			c.sub(argument, at)
		}
		c.node(argument, at)
	}
}

func (c compiler) expression(n, source *template.Node, at position) {
	if !source.IsScalar() {
		c.p.add(n.Line, "put it in quotes", "a CEL expression is a string, and this is %s", source.Kind)
	} else if x := compileCEL(c.p, at.env, n.Line, source.Text, model.Any); x != nil {
		at.env.UseResult(x)
		c.Expressions[n] = x
	}
}

func (c compiler) ref(n, name *template.Node, at position) {
	if c.Repeated(name.Text) {
		c.rename(name, name.Text, false, at)
		return
	}
	switch p := c.resolve(name.Text, n.Line, at); {
	case p == nil || !c.needsGuard(p, at):
	case at.function != "":
		c.reportUnguarded(p, n.Line, at)
	default:
		value := template.NewCall("Ref", name)
		n.Pairs = template.NewCall("Fn::If", template.NewList(template.NewString(c.hasCondition(p)), value, template.NoValue())).Pairs
	}
}

// hasCondition returns the name of the generated condition that tests p, avoiding those of the template's author.
func (c compiler) hasCondition(p *model.Parameter) string {
	name := "Has" + p.Name
	for {
		generated, exists := c.symbols.Conditions[name]
		if c.ownConditions[name] == nil && (!exists || generated.Parameter == p) {
			c.symbols.Conditions[name] = model.Condition{Parameter: p}
			return name
		}
		name += "Value"
	}
}

func (c compiler) reportUnguarded(p *model.Parameter, line int, at position) {
	c.p.add(line, "put it under !If ["+c.hasCondition(p)+", …] or that Condition, or give it a default",
		"%s may be unset, and %s cannot do without it", p.Name, at.function)
}

func (c compiler) getAtt(arguments []*template.Node, at position) {
	if len(arguments) == 0 || !arguments[0].Is(template.String) {
		return
	}
	name, _, _ := strings.Cut(arguments[0].Text, ".")
	if c.Repeated(name) {
		c.rename(arguments[0], name, false, at)
	}
	c.requireResource(name, arguments[0].Line, at)
}

func (c compiler) requireResource(name string, line int, at position) {
	if c.Resources[name] == nil && !c.HasMacros && !at.unevaluated && !c.p.full() {
		c.p.add(line, template.Suggest(name, slices.Sorted(maps.Keys(c.Resources))), "there is no resource %s to read an attribute of", name)
	}
}

func (c compiler) sub(argument *template.Node, at position) {
	text, variables := template.SubArguments(argument)
	if name, _ := text.Call(); name == model.MarkerCEL {
		c.p.add(text.Line, `pass it as a variable: !Sub ["${x}", {x: !CEL …}]`, "CEL cannot be the text of Fn::Sub, which would expand a user's ${…}")
	}
	declared := variables.Index()
	for _, piece := range template.SplitSub(text.Scalar()) {
		switch {
		case piece.Name == "" || declared[piece.Name] != nil || declared[piece.Name+"."+piece.Attribute] != nil:
		case c.Repeated(piece.Name):
			c.rename(text, piece.Name, true, at)
		case piece.Attribute != "":
			c.requireResource(piece.Name, text.Line, at)
		case declared[model.MarkerCEL] != nil && c.symbols.Parameters[piece.Name] == nil:
		default:
			if p := c.resolve(piece.Name, text.Line, at); p != nil && c.needsGuard(p, at) {
				c.reportUnguarded(p, text.Line, at)
			}
		}
	}
}

// rename notes that a string names a repeated resource, whose logical ID is only known at render.
func (c compiler) rename(text *template.Node, resource string, isSub bool, at position) {
	if !at.inLoop {
		c.p.add(text.Line, "refer to it inside an Fn::Each over the same items", "%s is repeated, so there is no single one to refer to", resource)
	}
	c.Renames[text] = isSub
}

// resolve checks a name that is used as a value, and returns its parameter if it is one.
func (c compiler) resolve(name string, line int, at position) *model.Parameter {
	p := c.symbols.Parameters[name]
	switch {
	case p == nil || p.Shadowed:
		if c.Resources[name] == nil && !c.HasMacros && !at.unevaluated && !slices.Contains(pseudoParameters, name) && !c.p.full() {
			c.p.add(line, c.refHint(name), "there is no field, parameter or resource %s", name)
		}
		return nil
	case p.Secret() && at.public != "" && !p.Field.AllowExposure:
		c.p.add(line, "remove it, or accept that with allowExposure: true", "the secret %s is used in %s, where anyone can read it", p.Field.Path, at.public)
	}
	c.use(p, line, at)
	return p
}

func (c compiler) use(p *model.Parameter, line int, at position) {
	if c.Resources[p.Name] != nil {
		c.p.add(line, "rename the resource, or give the field a parameter", "%s is both a resource and %s", p.Name, p)
	}
	if p.Clash != "" {
		c.p.add(line, "choose with the keyword parameter on the field", "%s is both %s and %s", p.Name, p, p.Clash)
	}
	at.env.Used[p.Field], at.env.Used[p.Presence] = true, true
}

func (c compiler) refHint(name string) string {
	if p := c.symbols.Parameters[name+"IsSet"]; p != nil && p.Presence != nil {
		return "only scalars are parameters, so write !CEL spec." + p.Presence.Path
	}
	return template.Suggest(name, slices.Concat(slices.Sorted(maps.Keys(c.Resources)), c.symbols.ParameterNames(), pseudoParameters))
}

func (c compiler) condition(name *template.Node, at position) {
	if !name.Is(template.String) || c.ownConditions[name.Text] != nil {
		return
	}
	if generated, ok := c.symbols.Conditions[name.Text]; ok {
		c.use(generated.Parameter, name.Line, at)
		return
	}
	if !c.HasMacros && !at.unevaluated && !c.p.full() {
		known := slices.Sorted(maps.Keys(c.symbols.Conditions))
		for _, pair := range c.Root.Get("Conditions").Entries() {
			known = append(known, pair.Key)
		}
		c.p.add(name.Line, template.Suggest(name.Text, known), "there is no condition %s", name.Text)
	}
}
