package parse

import (
	"slices"
	"strings"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/template"
)

func decodeOutputs(p *problems, m *model.Model, aliases *template.Node) {
	outputs := slices.Clone(m.Compiled.Root.Get("Outputs").Entries())
	slices.SortFunc(outputs, func(a, b template.Pair) int { return strings.Compare(a.Key, b.Key) })
	var ids []string
	for _, o := range outputs {
		ids = append(ids, o.Key)
	}
	names := model.OutputNames(ids)
	k := readMapping(p, aliases, "outputAliases")
	for _, o := range outputs {
		if !template.IsFunction(o.Key) {
			m.DeclaredOutputs = append(m.DeclaredOutputs, model.Output{
				Name: names[o.Key], LogicalID: o.Key, Aliases: k.texts(names[o.Key]),
				Description: o.Value.Get("Description").Scalar(), Conditional: o.Value.Get("Condition") != nil,
			})
		}
	}
	k.done()
	slices.SortFunc(m.DeclaredOutputs, func(a, b model.Output) int { return strings.Compare(a.Name, b.Name) })
}
