package model

import (
	"slices"

	"github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/aws-operator/aws-operator/internal/template"
)

// Publish is what a model publishes unless an object says otherwise. A nil entry is not published.
type Publish struct {
	ConfigMap, Secret *PublishData
	Service           *PublishService
	// Values names what the model derives from its outputs.
	Values []string

	derive map[string]*expression
}

// PublishData describes a ConfigMap or Secret.
type PublishData struct {
	AllOutputs     bool
	Keys, Literals map[string]string
}

// PublishService lists, best first, where a Service's host and port come from.
type PublishService struct{ Host, Port []string }

// What can be published besides outputs.
const (
	sourceRegion      = "region"
	sourceServiceName = "serviceName"
)

// sources returns the names that keys, hosts and ports may use.
func (m *Model) sources() []string {
	var names []string
	for _, o := range m.DeclaredOutputs {
		names = append(names, o.Name)
	}
	return append(append(names, m.Publish.Values...), sourceRegion, sourceServiceName)
}

func (m *Model) decodePublish(p *problems, n *template.Node) {
	k := readMapping(p, n, "publish")
	m.decodeDerived(p, k.textPairs("values"))
	m.Publish.ConfigMap = m.decodePublishData(p, k.get("configMap"), "publish.configMap")
	m.Publish.Secret = m.decodePublishData(p, k.get("secret"), "publish.secret")
	if n := k.get("service"); n != nil {
		service := readMapping(p, n, "publish.service")
		s := &PublishService{Host: service.texts("host"), Port: service.texts("port")}
		service.done()
		if len(s.Host) == 0 {
			p.add(n.Line, "name the output that holds it", "publish.service has no host")
		}
		for _, source := range slices.Concat(s.Host, slices.DeleteFunc(slices.Clone(s.Port), isPort)) {
			m.checkSource(p, source, n.Line)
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

func (m *Model) decodeDerived(p *problems, pairs []template.Pair) {
	if len(pairs) == 0 {
		return
	}
	env, err := library()
	if err == nil {
		env, err = env.Extend(cel.Variable("outputs", cel.MapType(cel.StringType, cel.StringType)), cel.Variable(sourceRegion, cel.StringType))
	}
	if err != nil {
		p.adopt(err)
		return
	}
	e := &environment{checker: env, planner: env, cache: map[string]*expression{}, compiled: new(int)}
	m.Publish.derive = map[string]*expression{}
	for _, pair := range pairs {
		m.Publish.Values = append(m.Publish.Values, pair.Key)
		m.Publish.derive[pair.Key] = e.compile(p, pair.Line, pair.Value.Text, cel.StringType)
	}
}

func (m *Model) decodePublishData(p *problems, n *template.Node, what string) *PublishData {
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
				m.checkSource(p, pair.Value.Text, pair.Line)
			}
		}
		return entries
	}
	data := &PublishData{Keys: read("keys"), Literals: read("literals")}
	all := k.typed("allOutputs", template.Bool)
	data.AllOutputs = all.Scalar() == "true" || all == nil && len(data.Keys) == 0
	k.done()
	return data
}

func (m *Model) checkSource(p *problems, name string, line int) {
	if !m.blueprint.open && !slices.Contains(m.sources(), name) {
		p.add(line, template.Suggest(name, m.sources()), "there is no output %s to publish", name)
	}
}
