package controller

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/cache"

	"github.com/aws-operator/aws-operator/internal/kube"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// This file maps each change in the cluster to the passes that it calls for.

func (o *Operator) objectChanged(before, after *object.Object) {
	key := cmp.Or(after, before).Key()
	switch {
	case before == nil:
		o.lanes.add(key, firstPriority(after))
	case after == nil:
		o.lanes.add(key, priorityNew)
	case !o.objects.Serves(before) && o.objects.Serves(after):
		// It comes from another shard, whose messages never reached this one.
		o.reconciler.MarkDirty(key, nil)
	case after.Deleting() && !before.Deleting():
		// A namespace may be going, with thousands of objects; one edit elsewhere still goes first.
		o.lanes.add(key, priorityNew)
	case edited(before, after):
		o.lanes.add(key, priorityEdit)
	case statusLost(before, after):
		o.lanes.add(key, priorityNew)
	}
	if before == nil || after == nil || mattersToReaders(before, after) {
		o.wakeReaders(key)
	}
}

func firstPriority(obj *object.Object) int {
	switch {
	case obj.Status.ObservedGeneration == obj.Generation && meta.IsStatusConditionTrue(obj.Status.Conditions, v1alpha1.ConditionReady):
		return priorityBackground
	case obj.Status.StackID != "":
		return priorityNews
	}
	return priorityNew
}

// edited is false for the operator's own writes.
func edited(before, after *object.Object) bool {
	return before.UID != after.UID || before.Generation != after.Generation ||
		!maps.Equal(before.Annotations, after.Annotations) || before.Labels[v1alpha1.LabelShard] != after.Labels[v1alpha1.LabelShard] ||
		slices.Contains(before.Finalizers, v1alpha1.Finalizer) && !slices.Contains(after.Finalizers, v1alpha1.Finalizer)
}

// statusLost is true when somebody else has wiped the status, or a restore has put one in.
func statusLost(before, after *object.Object) bool {
	return before.Status.Target != nil && after.Status.Target == nil ||
		after.Status.StackID != before.Status.StackID && before.Status.Attempt == nil && after.Status.Attempt == nil
}

// mattersToReaders includes the Ready reason, so that news of a cycle travels around it.
func mattersToReaders(before, after *object.Object) bool {
	reason := func(obj *object.Object) string {
		return cmp.Or(meta.FindStatusCondition(obj.Status.Conditions, v1alpha1.ConditionReady), &metav1.Condition{}).Reason
	}
	return before.Generation != after.Generation || !maps.Equal(before.Status.Outputs, after.Status.Outputs) || reason(before) != reason(after)
}

func (o *Operator) wakeReaders(source object.Key) {
	for _, reader := range o.reconciler.Resolver.Dependencies.Readers(source) {
		o.lanes.add(reader, priorityNews)
	}
}

func (o *Operator) sourceChanged(key object.Key) {
	if key.Kind != kube.KindNamespace {
		o.wakeReaders(key)
		return
	}
	o.wakeAll(func(obj *object.Object) bool { return obj.Namespace == key.Name })
}

func (o *Operator) kindChanged(kind string) {
	o.wakeAll(func(obj *object.Object) bool { return obj.Kind == kind })
}

func (o *Operator) wakeAll(match func(*object.Object) bool) {
	for _, obj := range o.objects.All() {
		if match(obj) {
			o.lanes.add(obj.Key(), priorityNew)
		}
	}
}

func (o *Operator) templateChanged(before, after *unstructured.Unstructured) {
	u := cmp.Or(after, before)
	key := object.Key{Kind: object.KindTemplate, Namespace: u.GetNamespace(), Name: u.GetName()}
	o.templates.add(key, priorityNew)
	o.wakeReaders(key)
}

// watchKinds follows CRDs and ModelDefinitions. The results report whether those that exist have been seen.
func (o *Operator) watchKinds(ctx context.Context) []cache.InformerSynced {
	changed := func(plural string) {
		o.catalog.refresh(ctx, plural)
		if o.writesDefinitions() {
			o.definitions.add(object.Key{Kind: model.KindModelDefinition, Name: plural}, priorityNew)
		}
	}
	return []cache.InformerSynced{
		kube.OnChange(o.catalog.definitions, func(before, after *unstructured.Unstructured) { changed(cmp.Or(after, before).GetName()) }),
		kube.OnChange(o.catalog.crds, func(before, after *metav1.PartialObjectMetadata) {
			plural, ours := kube.CRDPlural(cmp.Or(after, before).Name)
			if !ours {
				return
			}
			changed(plural)
			// Objects that were being deleted already get no event of their own when their CRD follows.
			if after != nil && after.DeletionTimestamp != nil {
				o.wakeAll((*object.Object).Deleting)
			}
		}),
	}
}
