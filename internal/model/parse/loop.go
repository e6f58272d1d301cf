package parse

import (
	"maps"
	"regexp"
	"slices"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/expr"
	"github.com/aws-operator/aws-operator/internal/template"
)

var loopSyntax = regexp.MustCompile(`(?s)^\s*([A-Za-z_]\w*)\s+in\s+(.+)$`)

// loop compiles a node's Fn::Each and Fn::Key, and takes them out of it.
func (c compiler) loop(n *template.Node, env *expr.Env, needsKey bool) {
	each, key := n.Get(model.MarkerEach), n.Get(model.MarkerKey)
	n.Pairs = slices.DeleteFunc(n.Pairs, func(p template.Pair) bool { return p.Key == model.MarkerEach || p.Key == model.MarkerKey })
	l := &model.Loop{}
	c.Loops[n], c.loopEnvs[n] = l, env
	match := loopSyntax.FindStringSubmatch(each.Scalar())
	if match == nil || c.p.full() {
		c.p.add(each.Line, `write "Fn::Each: x in spec.list"`, "Fn::Each does not have the form NAME in EXPRESSION")
		return
	}
	over := compileCEL(c.p, env, each.Line, match[2], model.Any)
	item, err := env.ItemType(over)
	c.p.addError(each.Line, err)
	l.Variable, l.Over = match[1], over
	c.loopEnvs[n], err = env.With(l.Variable, item)
	c.p.addError(each.Line, err)
	if key != nil {
		l.Key = compileCEL(c.p, c.loopEnvs[n], key.Line, key.Scalar(), model.Any)
		return
	}
	l.KeyFields = slices.Sorted(maps.Keys(item.Keys))
	for _, f := range item.Keys {
		env.Used[f] = env.Used[f] || needsKey
	}
	if needsKey && item.IsObject && l.KeyFields == nil {
		c.p.add(each.Line, "give the list a key, or add Fn::Key", "the items have nothing to make a lasting logical ID from")
	}
}

// underLoop returns the position inside a resource or a list's item.
func (c compiler) underLoop(n *template.Node, at position) position {
	if env := c.loopEnvs[n]; env != nil {
		at.env, at.inLoop = env, true
	}
	return at
}
