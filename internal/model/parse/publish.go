package parse

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/expr"
	"github.com/aws-operator/aws-operator/internal/template"
)

func decodePublish(p *problems, m *model.Model, n *template.Node) {
	k := readMapping(p, n, "publish")
	decodeDerived(p, m, k.textPairs("values"))
	m.Publish.ConfigMap = decodePublishData(p, m, k.get("configMap"), "publish.configMap")
	m.Publish.Secret = decodePublishData(p, m, k.get("secret"), "publish.secret")
	if n := k.get("service"); n != nil {
		service := readMapping(p, n, "publish.service")
		s := &model.PublishService{Host: service.texts("host"), Port: service.texts("port")}
		service.done()
		if len(s.Host) == 0 {
			p.add(n.Line, "name the output that holds it", "publish.service has no host")
		}
		for _, source := range slices.Concat(s.Host, slices.DeleteFunc(slices.Clone(s.Port), model.IsPort)) {
			checkSource(p, m, source, n.Line)
		}
		m.Publish.Service = s
	}
	k.done()
	for _, pair := range n.Entries() {
		if pair.Value.Is(template.Null) {
			p.add(pair.Line, "write "+pair.Key+": {}", "publish.%s is null, which kubectl drops", pair.Key)
		}
	}
}

func decodeDerived(p *problems, m *model.Model, pairs []template.Pair) {
	if len(pairs) == 0 {
		return
	}
	env, err := expr.NewOutputsEnv(p.budget)
	if p.addError(0, err) {
		return
	}
	m.Publish.Derived = map[string]model.Expression{}
	for _, pair := range pairs {
		m.Publish.Derived[pair.Key] = compileCEL(p, env, pair.Line, pair.Value.Text, model.String)
	}
}

func decodePublishData(p *problems, m *model.Model, n *template.Node, what string) *model.PublishData {
	if n == nil {
		return nil
	}
	k := readMapping(p, n, what)
	read := func(key string) map[string]string {
		entries := map[string]string{}
		for _, pair := range k.textPairs(key) {
			if len(validation.IsConfigMapKey(pair.Key)) > 0 {
				p.add(pair.Line, "use letters, digits, -, _ and .", "%q cannot be a key of %s", pair.Key, what)
			}
			if entries[pair.Key] = pair.Value.Text; key == "keys" {
				checkSource(p, m, pair.Value.Text, pair.Line)
			}
		}
		return entries
	}
	data := &model.PublishData{Keys: read("keys"), Literals: read("literals")}
	all := k.typed("allOutputs", template.Bool)
	data.AllOutputs = all.Scalar() == "true" || all == nil && len(data.Keys) == 0
	k.done()
	return data
}

func checkSource(p *problems, m *model.Model, name string, line int) {
	if !m.Compiled.HasMacros && !p.full() && !slices.Contains(m.PublishSources(), name) {
		p.add(line, template.Suggest(name, m.PublishSources()), "there is no output %s to publish", name)
	}
}
