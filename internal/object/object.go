// Package object is the one Go shape that objects of every kind take inside the operator. It is far smaller
// than an unstructured object, which matters with ten thousand of them in memory.
package object

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// APIVersion is the group and version of every kind.
const APIVersion = v1alpha1.GroupName + "/" + v1alpha1.Version

// The kinds that objects read from or publish to, besides each other.
const (
	KindConfigMap = "ConfigMap"
	KindSecret    = "Secret"
	KindService   = "Service"
	KindTemplate  = "CloudFormationTemplate"
)

// KindStack is the kind that runs a template of the user's.
const KindStack = "Stack"

// MaxSize is the most bytes that an object may take with its status. It leaves room below etcd's 1.5 MiB for the
// object to be annotated and deleted.
const MaxSize = 1_500_000

// Key names an object of any kind.
type Key struct{ Kind, Namespace, Name string }

func (k Key) String() string { return k.Kind + " " + k.Namespace + "/" + k.Name }

// LogFields names the object in a log line.
func (k Key) LogFields() []any {
	return []any{"kind", k.Kind, "namespace", k.Namespace, "name", k.Name}
}

// Object is an object that runs a stack. Cached ones are shared, so nobody changes one.
type Object struct {
	metav1.ObjectMeta
	Kind string
	// Spec is the JSON of the whole spec, and Options its stack block.
	Spec    json.RawMessage
	Options v1alpha1.StackOptions
	Status  v1alpha1.ObjectStatus
	// Observes is true for a Stack that only reads its stack.
	Observes bool
	// Unreadable says why only the metadata could be decoded; nil if all could.
	Unreadable error
}

// Decode reads an object's JSON. One whose spec.stack or status makes no sense comes back as Unreadable, so that
// it cannot fail a whole listing.
func Decode(data []byte) (*Object, error) {
	var whole struct {
		Kind     string `json:"kind"`
		Metadata struct {
			metav1.ObjectMeta
			// Skips managedFields, which is about half of the JSON.
			ManagedFields skipped `json:"managedFields"`
		} `json:"metadata"`
		Spec   json.RawMessage `json:"spec"`
		Status json.RawMessage `json:"status"`
	}
	if err := json.Unmarshal(data, &whole); err != nil {
		return nil, fmt.Errorf("decode object: %w", err)
	}
	Slim(&whole.Metadata)
	o := &Object{ObjectMeta: whole.Metadata.ObjectMeta, Kind: whole.Kind, Spec: whole.Spec}
	spec := struct {
		Stack *v1alpha1.StackOptions `json:"stack"`
	}{&o.Options}
	// This decoder is case-sensitive, so a model's own field cannot pass for the stack block.
	if err := kjson.Unmarshal(o.Spec, &spec); err != nil && len(o.Spec) > 0 {
		o.Unreadable = fmt.Errorf("spec.stack of %s cannot be read: %w", o.Key(), err)
	}
	if o.Kind == KindStack {
		var own struct {
			Observe bool `json:"observe"`
		}
		// The render reports a spec that does not decode.
		o.Observes = kjson.Unmarshal(o.Spec, &own) == nil && own.Observe
	}
	if err := json.Unmarshal(whole.Status, &o.Status); err != nil && len(whole.Status) > 0 {
		o.Status, o.Unreadable = v1alpha1.ObjectStatus{}, fmt.Errorf("the status of %s cannot be read: %w", o.Key(), err)
	}
	// A status that was copied from another object must lead nobody to that one's stack, role or outputs.
	if target := o.Status.Target; target != nil && target.Owner != "" && target.Owner != o.Key().String() {
		o.Status = v1alpha1.ObjectStatus{}
	}
	return o, nil
}

type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

// StatusUnverified reports whether status may have been copied from another object. The first release did not
// record the owner, so its status counts as unverified if it is older than the object and has another stack name
// than the one that only this object derives.
func (o *Object) StatusUnverified() bool {
	target := o.Status.Target
	return target != nil && target.Owner == "" && target.StackName != o.Identity(target.ClusterName).StackName() &&
		slices.ContainsFunc(o.Status.Conditions, func(c metav1.Condition) bool { return c.LastTransitionTime.Before(&o.CreationTimestamp) })
}

// FromUnstructured converts what a dynamic client returns.
func FromUnstructured(u *unstructured.Unstructured) (*Object, error) {
	unstructured.RemoveNestedField(u.Object, "metadata", "managedFields")
	data, err := json.Marshal(u.Object)
	if err != nil {
		return nil, fmt.Errorf("encode %s %s: %w", u.GetKind(), u.GetName(), err)
	}
	return Decode(data)
}

// Slim drops the bulky metadata that the operator never reads.
func Slim(obj metav1.Object) {
	obj.SetManagedFields(nil)
	if annotations := obj.GetAnnotations(); annotations != nil {
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		obj.SetAnnotations(annotations)
	}
}

// Key returns the object's key.
func (o *Object) Key() Key { return Key{o.Kind, o.Namespace, o.Name} }

// Predecessor returns the object that spec.stack.adoptFrom names, if that is another.
func (o *Object) Predecessor() (key Key, ok bool) {
	from := o.Options.AdoptFrom
	if from == nil || !o.Options.Adopt {
		return key, false
	}
	key = Key{cmp.Or(from.Kind, o.Kind), cmp.Or(from.Namespace, o.Namespace), cmp.Or(from.Name, o.Name)}
	return key, key != o.Key()
}

// SharedWith reports whether a namespace's objects may read this one's outputs.
func (o *Object) SharedWith(namespace string) bool {
	return namespace == o.Namespace || Matches(o.Annotations[v1alpha1.AnnotationShareWith], namespace)
}

// NameIn returns KIND/NAME, and adds the key's namespace if that is not the reader's.
func (k Key) NameIn(namespace string) string {
	if k.Namespace != namespace {
		return k.Kind + "/" + k.Name + " in " + k.Namespace
	}
	return k.Kind + "/" + k.Name
}

// Identity returns what the object's stack is tagged with in the given cluster.
func (o *Object) Identity(cluster string) stack.Identity {
	return stack.Identity{Cluster: cluster, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
}

// StackName is the pinned name of the object's stack, else the one that it would get.
func (o *Object) StackName(cluster string) string {
	if o.Status.Target != nil {
		return o.Status.Target.StackName
	}
	// An object of aws-service-operator comes with a stack ID and nothing else.
	if _, name, ok := stack.ParseID(o.Status.StackID); ok {
		return name
	}
	if o.Options.Name != "" {
		return o.Options.Name
	}
	return o.Identity(cluster).StackName()
}

// Deleting reports whether the object waits for its finalizers.
func (o *Object) Deleting() bool { return o.DeletionTimestamp != nil }

// Fields decodes the spec into a fresh map, which is nil if there is no spec.
func (o *Object) Fields() (map[string]any, error) {
	var fields map[string]any
	if len(o.Spec) == 0 {
		return fields, nil
	}
	if err := kjson.Unmarshal(o.Spec, &fields); err != nil {
		return nil, fmt.Errorf("decode the spec of %s: %w", o.Key(), err)
	}
	return fields, nil
}

// Ready reports whether the object is Ready at its present generation.
func (o *Object) Ready() bool {
	return o.Status.ObservedGeneration == o.Generation && meta.IsStatusConditionTrue(o.Status.Conditions, v1alpha1.ConditionReady)
}

// ReadyReason returns the reason of the Ready condition, or "".
func (o *Object) ReadyReason() string { return ReadyReasonOf(&o.Status) }

// ReadyReasonOf is ReadyReason for a status that no object holds yet.
func ReadyReasonOf(status *v1alpha1.ObjectStatus) string {
	return cmp.Or(meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady), &metav1.Condition{}).Reason
}

// Outdated reports whether the stack runs an older template than the operator would send.
func (o *Object) Outdated() bool {
	return meta.IsStatusConditionTrue(o.Status.Conditions, v1alpha1.ConditionOutdated)
}
