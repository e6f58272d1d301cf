// Package controller runs the one reconciler that serves every kind, and turns ModelDefinitions into served kinds.
package controller

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/nodegroup"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/internal/values"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Store reads and writes objects. A write fails with a conflict unless obj is the latest version.
type Store interface {
	Cached(object.Key) *object.Object
	// Stale reports whether the cache of a whole kind cannot be trusted.
	Stale(kind string) bool
	Serves(*object.Object) bool
	Live(context.Context, object.Key) (*object.Object, error)
	WriteStatus(ctx context.Context, obj *object.Object, status *v1alpha1.ObjectStatus) (*object.Object, error)
	SetFinalizer(ctx context.Context, obj *object.Object, present bool) (*object.Object, error)
	KindTerminating(ctx context.Context, kind string) (bool, error)
}

// Namespaces reads the annotations of namespaces.
type Namespaces interface {
	CachedNamespace(name string) (map[string]string, bool)
	Namespace(ctx context.Context, name string) (map[string]string, error)
}

// Notifier is the part of notify.Hub that a pass needs.
type Notifier interface {
	Use(*cloud.Client)
	Topics(ctx context.Context, client *cloud.Client, current []string) []string
	TopicRefused(ctx context.Context, client *cloud.Client, sent []string, cause error) bool
	Listening(*cloud.Client) bool
}

// Recorder writes Kubernetes Events.
type Recorder interface {
	Stack(*object.Object, stack.Event)
	Event(obj *object.Object, warning bool, reason, message string)
}

// Publisher keeps an object's ConfigMap, Secret and Service.
type Publisher interface {
	Sync(ctx context.Context, owner *object.Object, wanted []model.Publication) error
}

// Policy is what the administrator decides for all objects.
type Policy struct {
	Cluster       string
	DefaultTags   map[string]string
	Bucket        string
	AllowAdoption bool
	// StackRole is the service role of stacks that the operator runs as itself, unless their namespace names one.
	StackRole     string
	DriftInterval time.Duration
	// RolloutOutdated is how many outdated stacks are updated at a time.
	RolloutOutdated int
	TimeScale       stack.TimeScale
}

// Reconciler brings one object's stack in line with its spec, one step a pass.
type Reconciler struct {
	Policy
	Store      Store
	Namespaces Namespaces
	Cloud      *cloud.Provider
	Resolver   *values.Resolver
	Notifier   Notifier
	Recorder   Recorder
	Publisher  Publisher
	Sizes      *nodegroup.Monitor
	Now        func() time.Time
	// Wake asks for a pass of an object.
	Wake func(object.Key)

	memory   memory
	scrubber values.Scrubber
	rollout  rollout
	recipes  recipes
}

// Result says when an object needs its next pass, if no event brings one sooner.
type Result struct {
	// After is zero for never.
	After time.Duration
	// Background is true if only a periodic check is due then.
	Background bool
}

// Reconcile makes one pass. An error means that the pass is to be repeated with backoff.
func (r *Reconciler) Reconcile(ctx context.Context, key object.Key) (Result, error) {
	defer r.memory.lock(key)()
	obj, err := r.load(ctx, key)
	if err != nil {
		return Result{}, err
	}
	if obj == nil || !r.Store.Serves(obj) || obj.Deleting() && !slices.Contains(obj.Finalizers, v1alpha1.Finalizer) {
		r.forget(key)
		return Result{}, nil
	}
	p := r.newPass(obj)
	return p.report(ctx, p.run(ctx))
}

// load goes past the cache while that is known to be behind.
func (r *Reconciler) load(ctx context.Context, key object.Key) (*object.Object, error) {
	if r.Store.Stale(key.Kind) {
		return r.Store.Live(ctx, key)
	}
	obj, newest := r.Store.Cached(key), r.memory.newest(key)
	if obj == nil || newest == "" {
		return obj, nil
	}
	if order, err := resourceversion.CompareResourceVersion(obj.ResourceVersion, newest); err == nil && order >= 0 {
		return obj, nil
	}
	obj, err := r.Store.Live(ctx, key)
	if obj != nil {
		r.memory.saw(key, obj.ResourceVersion)
	}
	return obj, err
}

func (r *Reconciler) forget(key object.Key) {
	r.memory.forget(key)
	r.scrubber.Forget(key)
	r.Resolver.Dependencies.Set(key, nil)
	r.Sizes.Forget(key)
	r.noteRollout(key, nil, false)
}

// MarkDirty makes the object's next pass read its stack, and asks for that pass.
func (r *Reconciler) MarkDirty(key object.Key, news *stack.Event) {
	mark := mark{dirty: true}
	if news != nil {
		mark.token, mark.at = news.Token, news.Time
	}
	r.memory.mark(key, mark)
	r.Wake(key)
}

// Dirty reports whether a read of the object's stack is due or under way.
func (r *Reconciler) Dirty(key object.Key) bool { return r.memory.dirty(key) }

// RecordStackEvent turns a notification into an Event, without the object's secrets.
func (r *Reconciler) RecordStackEvent(obj *object.Object, e stack.Event) {
	// A late message can repeat a secret that neither spec nor status speaks of any more. Its time is put back,
	// so that one from the very moment at which the old secret left the stack counts as earlier.
	e.Reason = r.reason(obj, &obj.Status, e.Reason, e.Time.Add(-time.Millisecond), takesSecrets(r.Resolver.Model(obj.Kind)))
	r.Recorder.Stack(obj, e)
}
