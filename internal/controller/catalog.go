package controller

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/cache"

	"github.com/aws-operator/aws-operator/internal/kube"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/crd"
	"github.com/aws-operator/aws-operator/internal/model/parse"
	"github.com/aws-operator/aws-operator/internal/object"
)

// catalog knows each kind's model, and keeps a watch on every kind whose CRD exists. A kind is watched even
// without a model, or its objects' finalizers could never be dropped.
type catalog struct {
	objects     *kube.Objects
	crds        cache.SharedIndexInformer
	definitions cache.SharedIndexInformer
	// changed is called with each kind whose model is another one now.
	changed func(kind string)

	// refreshing keeps the two informers' handlers from undoing each other's work.
	refreshing sync.Mutex
	mu         sync.RWMutex
	entries    map[string]catalogEntry
	byKind     map[string]*model.Model
}

type catalogEntry struct {
	model *model.Model
	// source is the text that a defined model was loaded from; empty for a built-in one.
	source string
}

func (c *catalog) set(plural string, entry catalogEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.entries[plural].model; old != nil {
		delete(c.byKind, old.Kind)
	}
	delete(c.entries, plural)
	if entry.model != nil {
		c.entries[plural], c.byKind[entry.model.Kind] = entry, entry.model
	}
}

func (c *catalog) entry(plural string) catalogEntry {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.entries[plural]
}

func (c *catalog) model(kind string) *model.Model {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.byKind[kind]
}

func (e catalogEntry) builtin() bool { return e.model != nil && e.source == "" }

// refresh brings one plural's model and watch in line with its ModelDefinition and CRD. Models come from
// status.served, so that every instance runs the same one, whatever has become of the spec.
func (c *catalog) refresh(ctx context.Context, plural string) {
	if plural == kube.PluralDefinitions || plural == kube.PluralTemplates {
		return
	}
	c.refreshing.Lock()
	defer c.refreshing.Unlock()
	served := ""
	if definition := kube.Cached[*unstructured.Unstructured](c.definitions, "", plural); definition != nil {
		served, _, _ = unstructured.NestedString(definition.Object, "status", "served")
	}
	entry := c.entry(plural)
	if old := entry.model; !entry.builtin() && entry.source != served {
		entry = catalogEntry{source: served}
		if served != "" {
			var err error
			if entry.model, err = parse.LoadTrusted(plural, []byte(served)); err == nil {
				err = c.conflict(entry.model)
			}
			if err != nil {
				entry.model = nil
				logr.FromContextOrDiscard(ctx).Error(err, "Cannot serve a ModelDefinition", "name", plural)
			}
		}
		c.set(plural, entry)
		if m := cmp.Or(entry.model, old); m != nil {
			defer c.changed(m.Kind)
		}
	}

	switch crd := kube.Cached[*metav1.PartialObjectMetadata](c.crds, "", kube.CRDName(plural)); {
	case crd != nil && entry.model != nil:
		c.objects.Watch(ctx, entry.model.Kind, plural, crd)
	case crd != nil && crd.Annotations[kube.AnnotationKind] != "" && c.model(crd.Annotations[kube.AnnotationKind]) == nil:
		c.objects.Watch(ctx, crd.Annotations[kube.AnnotationKind], plural, crd)
	default:
		c.objects.Unwatch(plural)
	}
}

// conflict refuses a defined model that takes a name of another kind.
func (c *catalog) conflict(m *model.Model) error {
	taken := map[string]string{}
	for _, kind := range []string{model.KindModelDefinition, object.KindTemplate, object.KindConfigMap, object.KindSecret} {
		taken[strings.ToLower(kind)] = kind
	}
	for _, crd := range crd.Support() {
		for _, name := range append([]string{crd.Spec.Names.Plural}, crd.Spec.Names.ShortNames...) {
			taken[name] = crd.Spec.Names.Kind
		}
	}
	c.mu.RLock()
	entries := maps.Clone(c.entries)
	c.mu.RUnlock()
	for plural, other := range entries {
		if plural != m.Plural || other.builtin() {
			for _, name := range namesOf(other.model) {
				taken[name] = other.model.Kind
			}
		}
	}
	for _, name := range namesOf(m) {
		if kind, ok := taken[name]; ok {
			return fmt.Errorf("the name %q belongs to the kind %s, which cannot be redefined. Choose another kind, plural or short name", name, kind)
		}
	}
	return nil
}

func namesOf(m *model.Model) []string {
	return slices.Concat([]string{strings.ToLower(m.Kind), m.Plural}, m.ShortNames)
}
