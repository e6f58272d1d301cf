package offline

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/compat"
	"github.com/aws-operator/aws-operator/internal/model/parse"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/registry"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// checkAgainst judges the inputs as edits of the older manifests. Mistakes in those are not reported, since
// the inputs may be there to mend them.
func (r *run) checkAgainst() []error {
	if len(r.Against) == 0 {
		return nil
	}
	if slices.Contains(r.Against, Stdin) && slices.Contains(r.Paths, Stdin) {
		return []error{errors.New("-f and --against cannot both read standard input; give one of them a file")}
	}
	docs, errs := Read(r.Against, r.Stdin)
	older, newer := r.byKey(docs), r.byKey(r.docs)
	if len(older) == 0 && len(errs) == 0 {
		r.warnings = append(r.warnings, errors.New("--against has no model or object, so nothing is compared; check the path"))
	}
	served := kindsOf(older)
	for key, doc := range newer {
		switch old, found := older[key]; {
		case !found:
		case key.Kind == model.KindModelDefinition:
			errs = append(errs, checkModelEdit(old, doc, objectsOf(served[old.Text("spec", "kind")], older, newer)))
		default:
			errs = append(errs, about(doc, r.checkObjectEdit(served[key.Kind], old, doc))...)
		}
	}
	return errs
}

// byKey returns the documents of the operator's group that have a name.
func (r *run) byKey(docs []Document) map[object.Key]Document {
	found := map[object.Key]Document{}
	for _, doc := range docs {
		key := object.Key{Kind: doc.Text("kind"), Name: doc.Text("metadata", "name")}
		if key.Kind != model.KindModelDefinition {
			key.Namespace = cmp.Or(doc.Text("metadata", "namespace"), r.Namespace)
		}
		if doc.Text("apiVersion") == object.APIVersion && key.Name != "" {
			found[key] = doc
		}
	}
	return found
}

// kindsOf returns the kinds that the documents define, by name.
func kindsOf(docs map[object.Key]Document) map[string]*kind {
	kinds := map[string]*kind{}
	for key, doc := range docs {
		if key.Kind != model.KindModelDefinition {
			continue
		}
		if m, err := parse.LoadDocument(doc.File, doc.Node); err == nil {
			kinds[m.Kind] = kindOf(registry.FromModel(m))
		}
	}
	return kinds
}

// checkObjectEdit repeats what checkObject has found in the same words, which are printed once. The older object
// was stored with the defaults of the served kind, which is nil if the older manifests have no model for it.
func (r *run) checkObjectEdit(served *kind, old, doc Document) []error {
	k, _ := r.kinds.get(doc.Text("kind"))
	if k == nil || k.model == nil {
		return nil
	}
	stored, _ := cmp.Or(served, k).admit(old, r.Namespace)
	_, errs := k.admitOver(doc, r.Namespace, stored)
	return errs
}

// objectsOf returns the objects that exist already. The operator takes a model once their edits have made way for it,
// and until then they can have no field that the served kind lacks.
func objectsOf(served *kind, older, newer map[object.Key]Document) (objects []compat.Object) {
	if served == nil {
		return nil
	}
	for key, doc := range older {
		if key.Kind != served.model.Kind {
			continue
		}
		fields, _ := cmp.Or(newer[key], doc).decode()
		if s, err := served.schema(); err == nil {
			pruning.Prune(fields, s.structure, true)
		}
		spec, _ := fields["spec"].(map[string]any)
		objects = append(objects, compat.Object{Namespace: key.Namespace, Name: key.Name, Spec: spec})
	}
	return objects
}

// checkModelEdit asks for the token even with no objects, as a cluster may have some that the manifests lack.
func checkModelEdit(old, doc Document, objects []compat.Object) error {
	before, err1 := versionOf(old)
	after, err2 := versionOf(doc)
	if err1 != nil || err2 != nil {
		// A cluster never served the first, and checkDefinition reports the second.
		return nil //nolint:nilerr // There is nothing to compare.
	}
	return refuseEdit(doc, before, after, objects, true)
}

func versionOf(doc Document) (compat.Version, error) {
	m, err := parse.LoadDocument(doc.File, doc.Node)
	if err != nil {
		return compat.Version{}, err
	}
	fields, err := doc.decode()
	if err != nil {
		return compat.Version{}, err
	}
	source, err := json.Marshal(fields)
	return compat.Version{Model: m, Source: source}, err
}

// refuseEdit returns the operator's refusal of an edit of a model, or nil.
func refuseEdit(doc Document, before, after compat.Version, objects []compat.Object, mayHaveObjects bool) error {
	edit, err := compat.NewEdit(before, after)
	if edit != nil && mayHaveObjects {
		err = edit.Refusal(doc.Text("metadata", "annotations", v1alpha1.AnnotationAllowIncompatible), objects)
	}
	if err != nil {
		return doc.Errorf("spec", "", "%v", err)
	}
	return nil
}
