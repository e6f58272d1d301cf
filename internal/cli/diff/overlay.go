package diff

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/aws-operator/aws-operator/internal/cli/offline"
	"github.com/aws-operator/aws-operator/internal/controller/resource"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/registry"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// applied is the cluster as it would be with the manifests.
type applied struct {
	resource.Snapshot
	stored   *cluster
	sources  *sources
	admitter *offline.Admitter
	report   *Report
	// docs has the manifest of each object that runs a stack, and refused those of them that have mistakes.
	docs    map[object.Key]*offline.Document
	refused map[object.Key]bool
	// given has the models, templates and Guardrails among the manifests.
	given      map[object.Key]bool
	guardrails map[string]*v1alpha1.Guardrail
}

// overlay reports what runs no stack, and what would be refused, as it goes.
func overlay(ctx context.Context, stored *cluster, docs []offline.Document, namespace string, report *Report) *applied {
	kinds := registry.Empty()
	for _, e := range stored.Kinds.All() {
		kinds.Put(e)
	}
	a := &applied{
		stored: stored, sources: stored.sources.layer(), admitter: offline.NewAdmitter(kinds, namespace), report: report,
		docs: map[object.Key]*offline.Document{}, refused: map[object.Key]bool{}, given: map[object.Key]bool{}, guardrails: maps.Clone(stored.guardrails),
	}
	a.Snapshot = resource.Snapshot{Kinds: kinds, Index: registry.NewIndex(kinds, stored.Index.Scope), Sources: a.sources}
	var rest []offline.Document
	for _, doc := range docs {
		switch ours, err := a.admitter.Claims(doc); {
		case err != nil:
			report.addErrors(err)
		case !ours:
			report.addErrors(a.putSource(ctx, doc, keyOf(doc, namespace)))
		case doc.Text("kind") == model.KindModelDefinition:
			changed, err := a.admitter.Define(doc, stored.objectsOf)
			a.addGiven(clusterKeyOf(doc), doc, changed, err)
		default:
			rest = append(rest, doc)
		}
	}
	// What an object reads depends on its model, so models come first.
	for _, obj := range stored.Index.Select(func(*object.Object) bool { return true }) {
		if kinds.Get(obj.Kind).Kind != stored.Kinds.Get(obj.Kind).Kind {
			var err error
			obj, err = a.admitter.Pruned(obj)
			report.addErrors(err)
		}
		a.Index.Put(obj.Key(), obj)
	}
	for _, doc := range rest {
		switch key := keyOf(doc, namespace); {
		case a.admitter.IsGuardrail(doc):
			changed, err := a.putGuardrail(doc)
			a.addGiven(clusterKeyOf(doc), doc, changed, err)
		case key.Kind == object.KindTemplate:
			changed, err := a.putTemplate(ctx, doc, key)
			a.addGiven(key, doc, changed, err)
		default:
			a.docs[key] = &doc
			if err := a.putObject(doc, key); err != nil {
				a.refused[key] = true
				report.addWithoutStack(key, &doc, true, err)
			}
		}
	}
	a.Guardrails = compile(a.guardrails, kinds)
	return a
}

func (a *applied) addGiven(key object.Key, doc offline.Document, changed bool, err error) {
	a.given[key] = true
	a.report.addWithoutStack(key, &doc, changed, err)
}

// putSource takes in a ConfigMap, Secret or Namespace, and passes over anything else.
func (a *applied) putSource(ctx context.Context, doc offline.Document, key object.Key) error {
	decode := func(into runtime.Object) error {
		fields, err := doc.Fields()
		if err == nil {
			err = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, into)
		}
		if err != nil {
			// The cause could quote a Secret's value.
			return doc.Errorf("", "check it with kubectl apply --dry-run=server", "this is not a valid %s", key.Kind)
		}
		return nil
	}
	switch doc.Text("apiVersion") + " " + key.Kind {
	case "v1 " + object.KindConfigMap:
		var configMap corev1.ConfigMap
		if err := decode(&configMap); err != nil {
			return err
		}
		a.sources.configMaps.put(key, &configMap)
	case "v1 " + object.KindSecret:
		if doc.Text("sops", "mac") != "" {
			a.report.warn("The Secret %s/%s is left out, as SOPS has encrypted it.", key.Namespace, key.Name)
			return nil
		}
		if _, err := a.sources.Secret(ctx, key); apierrors.IsForbidden(err) {
			a.report.warn("The Secret %s/%s is left out, as you may not read the stored one to compare it.", key.Namespace, key.Name)
			return nil
		}
		var secret corev1.Secret
		if err := decode(&secret); err != nil {
			return err
		}
		a.sources.putSecret(ctx, key, &secret)
	case "v1 Namespace":
		var namespace corev1.Namespace
		if err := decode(&namespace); err != nil {
			return err
		}
		if stored, err := a.sources.Namespace(ctx, key.Name); err == nil {
			namespace.Labels, namespace.Annotations = merged(stored.Labels, namespace.Labels), merged(stored.Annotations, namespace.Annotations)
		}
		namespace.Labels = merged(namespace.Labels, map[string]string{corev1.LabelMetadataName: key.Name})
		a.sources.namespaces.put(object.Key{Name: key.Name}, &namespace.ObjectMeta)
	}
	return nil
}

func (a *applied) putGuardrail(doc offline.Document) (changed bool, _ error) {
	u, err := a.admitter.Guardrail(doc)
	if err != nil {
		return false, err
	}
	next, err := decodeGuardrail(u)
	if err != nil {
		return false, err
	}
	stored := a.guardrails[next.Name]
	a.guardrails[next.Name] = next
	return stored == nil || !reflect.DeepEqual(stored.Spec, next.Spec), nil
}

func (a *applied) putTemplate(ctx context.Context, doc offline.Document, key object.Key) (changed bool, _ error) {
	stored, err := a.stored.sources.Template(ctx, key)
	if err != nil && !apierrors.IsNotFound(err) {
		return false, err
	}
	u, err := a.admitter.Admit(doc, nil)
	if err != nil {
		return false, err
	}
	next := object.Template{Body: doc.Text("data", "template"), ForKind: cmp.Or(u.GetLabels()[v1alpha1.LabelOverrides], stored.ForKind)}
	a.sources.templates.put(key, next)
	return next != stored, nil
}

func (a *applied) putObject(doc offline.Document, key object.Key) error {
	if err := a.stored.unlisted[key.Kind]; err != nil {
		return fmt.Errorf("the stored object cannot be read: %w", err)
	}
	stored := a.stored.Index.Get(key)
	var old *unstructured.Unstructured
	if stored != nil {
		spec, err := stored.Fields()
		if err != nil {
			return err
		}
		old = &unstructured.Unstructured{Object: map[string]any{"spec": spec, "metadata": map[string]any{"name": key.Name}}}
	}
	u, err := a.admitter.Admit(doc, old)
	if err != nil {
		return err
	}
	next, err := object.FromUnstructured(u)
	if err != nil {
		return err
	}
	if stored != nil {
		given := next.ObjectMeta
		next.ObjectMeta, next.Status = stored.ObjectMeta, stored.Status
		next.Labels, next.Annotations = merged(stored.Labels, given.Labels), merged(stored.Annotations, given.Annotations)
	}
	a.Index.Put(key, next)
	return nil
}

// keysToPreview has every object of either snapshot, since a manifest can change what another object reads.
func (a *applied) keysToPreview() (keys []object.Key) {
	fresh := a.Index.Select(func(obj *object.Object) bool { return a.stored.Index.Get(obj.Key()) == nil })
	for _, obj := range slices.Concat(fresh, a.stored.Index.Select(func(obj *object.Object) bool { return !a.refused[obj.Key()] })) {
		keys = append(keys, obj.Key())
	}
	return keys
}
