package offline

import (
	"encoding/json"
	"errors"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/aws-operator/aws-operator/internal/guardrail"
	"github.com/aws-operator/aws-operator/internal/model/compat"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/registry"
	"github.com/aws-operator/aws-operator/internal/template"
)

// Admitter checks manifests against a cluster's kinds and objects, as that cluster would. It needs no right to write.
type Admitter struct{ run run }

// NewAdmitter returns an Admitter that changes kinds as Define is called.
func NewAdmitter(kinds *registry.Registry, namespace string) *Admitter {
	return &Admitter{run{
		Options: Options{Namespace: namespace}, kinds: &catalog{kinds, map[string]*kind{}}, guardrailDocs: map[*guardrail.Guardrail]Document{},
	}}
}

// Claims reports whether a document is the operator's, or why it fails to be one that it resembles.
func (a *Admitter) Claims(doc Document) (bool, error) { return a.run.kinds.claims(doc) }

// IsGuardrail is false for an object of a user's kind of that name.
func (a *Admitter) IsGuardrail(doc Document) bool { return a.run.isGuardrail(doc) }

// Define puts a ModelDefinition into service, unless the operator would refuse it. It must precede Admit.
// objectsOf returns the stored objects of a kind.
func (a *Admitter) Define(doc Document, objectsOf func(kind string) []compat.Object) (changed bool, err error) {
	next, err := versionOf(doc)
	if err != nil {
		return false, err
	}
	m, kinds := next.Model, a.run.kinds
	for _, e := range kinds.All() {
		if e.Later && e.Overlaps(registry.NamesOf(m)) && len(objectsOf(e.Name)) > 0 {
			return false, doc.Errorf("spec.kind", "choose another name", "one of its names belongs to the built-in kind %s, which has objects", e.Name)
		}
	}
	kinds.Yield(registry.NamesOf(m))
	entry := kinds.ByPlural(m.Plural)
	served, _ := entry.Model()
	if served != nil && same(served.Model, m) {
		return false, nil
	}
	if conflict := kinds.Conflict(registry.NamesOf(m), true); conflict != nil {
		return false, doc.Errorf("spec.kind", "choose another name", "%v", conflict)
	}
	if served != nil {
		objects := objectsOf(served.Kind)
		if err := refuseEdit(doc, compat.Version{Model: served.Model, Source: []byte(entry.Source)}, next, objects, len(objects) > 0); err != nil {
			return false, err
		}
	}
	kinds.Put(registry.Entry{Kind: registry.FromModel(m), State: registry.Serving})
	return true, nil
}

// Pruned returns a stored object without the fields that its kind no longer has, as the API server would read it.
func (a *Admitter) Pruned(obj *object.Object) (*object.Object, error) {
	k, _ := a.run.kinds.get(obj.Kind)
	spec, err := obj.Fields()
	if k == nil || err != nil {
		return obj, err
	}
	s, err := k.schema()
	if err != nil {
		return obj, err
	}
	pruning.Prune(map[string]any{"spec": spec}, s.structure, true)
	pruned := *obj
	pruned.Spec, err = json.Marshal(spec)
	return &pruned, err
}

// Guardrail returns what would be stored for one that has no mistakes.
func (a *Admitter) Guardrail(doc Document) (*unstructured.Unstructured, error) {
	if errs := a.run.addGuardrail(doc); len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	u, errs := guardrailKind.admit(doc, "")
	return u, errors.Join(errs...)
}

// Admit returns what would be stored for an object or a CloudFormationTemplate. stored is nil for a new one.
func (a *Admitter) Admit(doc Document, stored *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	name := doc.Text("kind")
	k, _ := a.run.kinds.get(name)
	if k == nil {
		return nil, doc.Errorf("kind", a.run.kinds.hint(name), "there is no kind %q", name)
	}
	u, errs := k.admitOver(doc, a.run.Namespace, stored)
	if body := doc.Text("data", "template"); k.model == nil && len(errs) == 0 {
		if _, err := template.Parse(doc.File, []byte(body)); err != nil {
			return nil, doc.inside("data.template", err)
		}
	}
	return u, errors.Join(errs...)
}

// Fields returns the document as kubectl would send it.
func (d Document) Fields() (map[string]any, error) { return d.decode() }
