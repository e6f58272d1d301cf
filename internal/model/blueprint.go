package model

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/aws-operator/aws-operator/internal/template"
)

// The model format's own keys in a template.
const (
	markerCEL  = "Fn::CEL"
	markerEach = "Fn::Each"
	markerKey  = "Fn::Key"
)

// blueprint is a model's template with its markers compiled. The maps are keyed by its nodes.
type blueprint struct {
	root         *template.Node
	names        *names
	open         bool // a macro or module makes names that the compiler cannot know
	capabilities []string
	resources    map[string]*template.Node

	expressions map[*template.Node]*expression
	loops       map[*template.Node]*loop
	renames     map[*template.Node]bool // strings that name a repeated resource; true for the text of an Fn::Sub
	dynamic     map[*template.Node]bool // nodes with any of those at or below them

	hidden map[string]bool           // built-in parameters whose names the template uses for something else
	static func() (*assembly, error) // the one result, when nothing is dynamic
}

// place is where in a template a node stands.
type place struct {
	env      *environment
	guards   []guard
	function string // the enclosing function that cannot take AWS::NoValue
	public   string // the enclosing section whose values anyone can read
	raw      bool   // in Conditions or Rules, where a Ref is compared with ""
	lenient  bool   // in the template's Metadata, which CloudFormation does not evaluate
	inLoop   bool
}

// compiler checks a template against the model's names, and rewrites it in place.
type compiler struct {
	*blueprint
	p *problems
}

var resourceKeys = []string{
	"Type", "Properties", "Condition", "DependsOn", "Metadata", "DeletionPolicy", "UpdateReplacePolicy", "CreationPolicy",
	"UpdatePolicy", "Description", "Version", markerEach, markerKey,
}

func compileTemplate(p *problems, env *environment, n *names, text string) *blueprint {
	t, err := template.Parse(p.file, []byte(text))
	if err != nil {
		p.adopt(err)
		return nil
	}
	b := &blueprint{
		root: t.Root, names: n, open: t.HasTransform(), capabilities: t.Capabilities(),
		resources: map[string]*template.Node{}, hidden: map[string]bool{},
		expressions: map[*template.Node]*expression{}, loops: map[*template.Node]*loop{},
		renames: map[*template.Node]bool{}, dynamic: map[*template.Node]bool{},
	}
	c := compiler{b, p}
	c.survey(env)
	for _, section := range t.Root.Pairs {
		if c.section(section, place{env: env}) {
			b.dynamic[section.Value], b.dynamic[t.Root] = true, true
		}
	}
	if !b.dynamic[t.Root] {
		b.static = sync.OnceValues(func() (*assembly, error) { return b.assemble(b.root) })
	}
	return b
}

// survey learns the template's own names before any use of them is checked.
func (c compiler) survey(env *environment) {
	for _, r := range c.root.Get("Resources").Entries() {
		c.open = c.open || strings.HasSuffix(r.Value.Get("Type").Scalar(), "::MODULE")
		if template.IsFunction(r.Key) {
			continue
		}
		c.resources[r.Key], c.hidden[r.Key] = r.Value, true
		if !logicalID.MatchString(r.Key) {
			c.p.add(r.Line, "use letters and digits", "%q cannot be a resource's logical ID", r.Key)
		}
		if p := c.names.parameters[r.Key]; p != nil && p.field != nil && p.field.claimsParameter {
			c.p.add(r.Line, "rename one", "%s is both a resource and %s", r.Key, p.describe())
		}
		if r.Value.Get(markerEach) != nil {
			c.loops[r.Value] = c.loop(r.Value, env, true)
		}
	}
	c.root.Walk(func(n *template.Node) {
		for _, pair := range n.Pairs {
			if items := pair.Value.Elements(); strings.HasPrefix(pair.Key, "Fn::ForEach::") && len(items) > 0 {
				c.hidden[items[0].Scalar()] = true
			}
		}
	})
}

// section and the methods that it calls report whether their node is dynamic.
func (c compiler) section(section template.Pair, at place) (dynamic bool) {
	switch section.Key {
	case "Parameters":
		if len(section.Value.Pairs) > 0 {
			c.p.add(section.Line, "make each a field; aws-operator generate --from-template does that for you", "the compiler writes the Parameters section")
		}
		return false
	case "Resources":
		for _, r := range section.Value.Pairs {
			dynamic = c.resource(r, at) || dynamic
		}
		return dynamic
	case "Outputs":
		at.public, at.function = "Outputs", "an output"
		for _, o := range section.Value.Pairs {
			if !c.open && o.Value.Get("Value") == nil {
				c.p.add(o.Line, "write "+o.Key+": {Value: …}", "the output %s has no Value", o.Key)
			}
			dynamic = c.node(o.Value, c.underCondition(o.Value, at)) || dynamic
		}
		return dynamic
	case "Conditions", "Rules":
		at.raw = true
	case "Metadata":
		at.public, at.lenient, at.raw = "Metadata", true, true
	}
	return c.node(section.Value, at)
}

func (c compiler) resource(r template.Pair, at place) (dynamic bool) {
	if c.resources[r.Key] == nil {
		return c.node(r.Value, at)
	}
	if l := c.loops[r.Value]; l != nil {
		at.env, at.inLoop, dynamic = l.env, true, true
		l.env = nil
	}
	at = c.underCondition(r.Value, at)
	for _, attribute := range r.Value.Entries() {
		inner := at
		switch {
		case attribute.Key == "DependsOn":
			dynamic = c.dependsOn(attribute.Value) || dynamic
		case attribute.Key == "Metadata":
			inner.public = "Metadata"
		case !c.open && !slices.Contains(resourceKeys, attribute.Key):
			c.p.add(attribute.Line, template.Suggest(attribute.Key, resourceKeys), "the resource %s has the unknown key %q", r.Key, attribute.Key)
		}
		dynamic = c.node(attribute.Value, inner) || dynamic
	}
	if dynamic {
		c.dynamic[r.Value] = true
	}
	return dynamic
}

func (c compiler) dependsOn(n *template.Node) (repeated bool) {
	for _, name := range oneOrMany(n) {
		if name.Is(template.String) && c.resources[name.Text] == nil && !c.open {
			c.p.add(name.Line, template.Suggest(name.Text, slices.Sorted(maps.Keys(c.resources))), "DependsOn names the unknown resource %s", name.Text)
		}
		repeated = repeated || c.repeated(name.Scalar())
	}
	return repeated
}

func oneOrMany(n *template.Node) []*template.Node {
	if n.Is(template.List) {
		return n.Items
	}
	return []*template.Node{n}
}

func (b *blueprint) repeated(resource string) bool { return b.loops[b.resources[resource]] != nil }

// underCondition returns the place inside a resource or output.
func (c compiler) underCondition(n *template.Node, at place) place {
	if name := n.Get("Condition"); name.Is(template.String) {
		c.condition(name, at)
		return at.under(name.Text, true)
	}
	return at
}

func (c compiler) node(n *template.Node, at place) (dynamic bool) {
	dynamic = c.dynamic[n]
	if name, argument := n.Call(); name != "" {
		dynamic = c.mark(argument, c.call(n, name, argument, at))
	} else {
		for _, item := range n.Items {
			dynamic = c.item(item, at) || dynamic
		}
		for _, pair := range n.Pairs {
			dynamic = c.entry(pair, at) || dynamic
		}
	}
	if dynamic {
		c.dynamic[n] = true
	}
	return dynamic
}

func (c compiler) item(n *template.Node, at place) bool {
	if n.Get(markerEach) == nil {
		return c.node(n, at)
	}
	l := c.loop(n, at.env, false)
	c.loops[n], at.env, at.inLoop = l, l.env, true
	l.env = nil
	c.node(n, at)
	return true
}

func (c compiler) entry(pair template.Pair, at place) bool {
	switch {
	case pair.Key == markerEach || pair.Key == markerKey:
		c.p.add(pair.Line, "put Fn::Each in a list's item or in a resource", "%s cannot stand here", pair.Key)
	case pair.Key == markerCEL:
		c.p.add(pair.Line, "move the other keys into the expression", "Fn::CEL has keys beside it")
	case pair.Key == "Condition" && at.raw && pair.Value.Is(template.String):
		c.condition(pair.Value, at)
	case at.public == "" && (strings.HasSuffix(pair.Key, "Tags") || pair.Key == "TagSpecifications"):
		at.public = "tags"
	}
	return c.node(pair.Value, at)
}
