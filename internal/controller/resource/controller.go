package resource

import (
	"bytes"
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/policy"
	"github.com/aws-operator/aws-operator/internal/schedule"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Controller maps each change in the cluster to the reconciles that it calls for.
type Controller struct {
	*schedule.Queue[object.Key]
	reconciler *Reconciler
	// indexing keeps the changes of the index, and what is done about them, in order.
	indexing sync.Mutex
}

// NewController returns a controller that calls run, which is r.Reconcile or wraps it. Each account and region
// has workers of its own: if they were shared, one that throttles or hangs would soon hold them all.
func NewController(r *Reconciler, s *schedule.Scheduler, workers int, run func(context.Context, object.Key) (schedule.Result, error)) *Controller {
	c := &Controller{reconciler: r}
	c.Queue = schedule.NewQueue(s, schedule.Options[object.Key]{
		Name: "objects", Run: run, Workers: workers, Group: c.targetOf, LogFields: object.Key.LogFields,
	})
	r.Wake = func(key object.Key) { c.Add(key, schedule.Progress) }
	return c
}

// targetOf guesses an unpinned object's account and region from caches. A wrong guess costs nothing but fairness.
func (c *Controller) targetOf(key object.Key) string {
	r := c.reconciler
	region, role := r.Region, ""
	if obj := r.Index.Get(key); obj != nil && obj.Status.Target != nil {
		region, role = obj.Status.Target.Region, obj.Status.Target.RoleARN
	} else if obj != nil {
		p := policy.Resolve(r.Flags, policy.ParseNamespace(r.Sources.CachedNamespace(key.Namespace)), obj)
		region, role = p.Region, p.Role
	}
	account, _ := stack.RoleAccount(role)
	return account + "/" + region
}

// Resume learns the rollout's state from all objects. It must precede the scheduler's start, or a restart would
// forget that the rollout has halted.
func (c *Controller) Resume() {
	for _, obj := range c.served() {
		c.reconciler.noteRollout(obj.Key(), rolloutStateOf(obj, false))
	}
}

// AddAll asks for a reconcile of every object, once the scheduler runs.
func (c *Controller) AddAll() {
	for _, obj := range c.served() {
		c.Add(obj.Key(), firstPriority(obj))
	}
}

func (c *Controller) served() []*object.Object {
	return c.reconciler.Index.Select(c.reconciler.Index.Serves)
}

// ObjectChanged takes in an object's latest state, which is nil once it is gone.
func (c *Controller) ObjectChanged(key object.Key, after *object.Object) {
	c.indexing.Lock()
	defer c.indexing.Unlock()
	r := c.reconciler
	published, dependencies, shared := r.Index.Published(key), r.Index.Dependencies(key), r.Index.SharedSources(key)
	before := c.put(key, after)
	if before == nil && after != nil && c.Running() && r.Index.Serves(after) && rolloutStateOf(after, false) == haltingRollout {
		// Its kind was listed after Resume.
		r.noteRollout(key, haltingRollout)
	}
	switch {
	case after == nil:
		c.Add(key, schedule.Normal)
	case c.restored(before, after):
		r.Refresh(key, nil)
	case before == nil:
		c.Add(key, firstPriority(after))
	case !r.Index.Serves(before) && r.Index.Serves(after):
		// It comes from another shard, whose messages never reached this one.
		r.Refresh(key, nil)
	case after.Deleting() && !before.Deleting():
		// A namespace may be going, with thousands of objects; one edit elsewhere still goes first.
		c.Add(key, schedule.Normal)
	case edited(before, after):
		c.Add(key, schedule.Edit)
	case after.Deleting() && len(before.Finalizers) != len(after.Finalizers):
		// The garbage collector has finished a foreground deletion.
		c.Add(key, schedule.Normal)
	case statusLost(before, after), c.writtenByEarlierLeader(before, after), (before.Unreadable == nil) != (after.Unreadable == nil):
		c.Add(key, schedule.Normal)
	}
	if mattersToReaders(before, after) {
		for _, source := range slices.Concat([]object.Key{key}, published, r.Index.Published(key)) {
			c.SourceChanged(source)
		}
		c.wakePeers(key, slices.Concat(shared, r.Index.SharedSources(key)))
	}
	if before == nil || after == nil || before.Generation != after.Generation || len(before.Finalizers) != len(after.Finalizers) {
		c.wakeDeleting(slices.Concat(dependencies, r.Index.Dependencies(key)))
	}
	c.wakeForMove(before, after)
	r.Notifier.ObjectChanged(before, after)
}

func (c *Controller) put(key object.Key, after *object.Object) (before *object.Object) {
	if index := c.reconciler.Index; !mayChangeReferences(index.Get(key), after) {
		return index.Put(key, after)
	}
	return c.putAndWakeCycle(key, after)
}

// putAndWakeCycle updates the index, and wakes the objects of a cycle that this makes, changes or breaks. Readers alone
// would not pass the news on: one that reports another obstacle has nothing new to write.
func (c *Controller) putAndWakeCycle(key object.Key, after *object.Object) (before *object.Object) {
	index := c.reconciler.Index
	earlier := index.DependenciesIfInCycle(key)
	before = index.Put(key, after)
	for _, other := range append(earlier, index.DependenciesIfInCycle(key)...) {
		if obj := index.Get(other); obj != nil && other != key && index.Serves(obj) {
			c.Add(other, schedule.Progress)
		}
	}
	return before
}

// wakeForMove wakes the other side of a move: the objects that wait for one to go, and the one that is waited for.
func (c *Controller) wakeForMove(before, after *object.Object) {
	index := c.reconciler.Index
	if before != nil && after == nil {
		for _, obj := range slices.Concat(index.Takers(before.Key()), index.ByStack(before.StackName(index.Scope.Cluster))) {
			c.Add(obj.Key(), schedule.Progress)
		}
	}
	if before == nil || after == nil || before.Generation != after.Generation {
		c.wakePredecessor(before)
		c.wakePredecessor(after)
	}
}

func (c *Controller) wakePredecessor(obj *object.Object) {
	if obj == nil {
		return
	}
	if key, ok := obj.Predecessor(); ok && c.reconciler.Index.Get(key) != nil {
		c.Add(key, schedule.Progress)
	}
}

func (c *Controller) wakePeers(key object.Key, sources []object.Key) {
	for _, source := range sources {
		for _, peer := range c.reconciler.Index.Readers(source) {
			if peer.Key() != key && slices.Contains(c.reconciler.Index.SharedSources(peer.Key()), source) {
				c.Add(peer.Key(), schedule.Progress)
			}
		}
	}
}

// wakeDeleting wakes those of the objects whose deletion may be waiting for a dependent.
func (c *Controller) wakeDeleting(keys []object.Key) {
	for _, key := range keys {
		if obj := c.reconciler.Index.Get(key); obj != nil && obj.Deleting() {
			c.Add(key, schedule.Progress)
		}
	}
}

func firstPriority(obj *object.Object) schedule.Priority {
	switch {
	case obj.Ready():
		return schedule.Background
	case obj.Status.StackID != "":
		return schedule.Progress
	}
	return schedule.Normal
}

// specChanged compares the text too: the spec can change within a generation when its CRD does.
func specChanged(before, after *object.Object) bool {
	return before.UID != after.UID || before.Generation != after.Generation || !bytes.Equal(before.Spec, after.Spec)
}

// edited is false for the operator's own writes.
func edited(before, after *object.Object) bool {
	return specChanged(before, after) ||
		!maps.Equal(before.Annotations, after.Annotations) || before.Labels[v1alpha1.LabelShard] != after.Labels[v1alpha1.LabelShard] ||
		slices.Contains(before.Finalizers, v1alpha1.Finalizer) && !slices.Contains(after.Finalizers, v1alpha1.Finalizer)
}

// restored is true when an object comes to name a stack by somebody else's write, which the sweep at start has not covered.
func (c *Controller) restored(before, after *object.Object) bool {
	return after.Status.StackID != "" && (before == nil || before.UID != after.UID || stackIDReplaced(before, after)) &&
		c.Running() && c.reconciler.Index.Serves(after) && after.ResourceVersion != c.reconciler.states.get(after.Key()).newest
}

// stackIDReplaced is false for a create of the operator's own, which has an attempt and passes through having no ID.
func stackIDReplaced(before, after *object.Object) bool {
	was, is := before.Status, after.Status
	return was.StackID != is.StackID && (was.StackID != "" && is.StackID != "" || was.Attempt == nil && is.Attempt == nil)
}

// writtenByEarlierLeader is true for a status that an earlier process wrote, and that reached the cache after this one
// had started. It may tell of a step that nobody is taking.
func (c *Controller) writtenByEarlierLeader(before, after *object.Object) bool {
	return c.Running() && c.reconciler.Index.Serves(after) && c.reconciler.states.get(after.Key()).newest == "" && !reflect.DeepEqual(&before.Status, &after.Status)
}

// statusLost is true when somebody else has wiped the status, or put another in.
func statusLost(before, after *object.Object) bool {
	return before.Status.Target != nil && after.Status.Target == nil || after.StatusUnverified() && !before.StatusUnverified() || stackIDReplaced(before, after)
}

func mayChangeReferences(before, after *object.Object) bool {
	return before == nil || after == nil || specChanged(before, after) ||
		before.Annotations[v1alpha1.AnnotationShareWith] != after.Annotations[v1alpha1.AnnotationShareWith]
}

func mattersToReaders(before, after *object.Object) bool {
	return mayChangeReferences(before, after) || !maps.Equal(before.Status.Outputs, after.Status.Outputs) || before.Status.StackID != after.Status.StackID ||
		before.ReadyReason() != after.ReadyReason() || before.Ready() != after.Ready() || before.StatusUnverified() != after.StatusUnverified()
}

// SourceChanged wakes the objects that read an object, ConfigMap, Secret or template.
func (c *Controller) SourceChanged(source object.Key) {
	for _, reader := range c.reconciler.Index.Readers(source) {
		c.Add(reader.Key(), schedule.Progress)
	}
}

// NamespaceChanged wakes a namespace's objects.
func (c *Controller) NamespaceChanged(name string) {
	for _, obj := range c.reconciler.Index.Select(func(obj *object.Object) bool { return obj.Namespace == name }) {
		c.Add(obj.Key(), schedule.Normal)
		c.wakePredecessor(obj)
	}
}

// GuardrailsChanged wakes the objects that a changed Guardrail matches, or did.
func (c *Controller) GuardrailsChanged(concerns func(kind string, namespaceLabels map[string]string) bool) {
	for _, obj := range c.served() {
		if concerns(obj.Kind, policy.ParseNamespace(c.reconciler.Sources.CachedNamespace(obj.Namespace)).Labels) {
			c.Add(obj.Key(), schedule.Normal)
		}
	}
}

// KindChanged wakes a kind's objects. Under another model, their specs may read other sources.
func (c *Controller) KindChanged(kind string) {
	c.indexing.Lock()
	defer c.indexing.Unlock()
	for _, obj := range c.reconciler.Index.Select(func(obj *object.Object) bool { return obj.Kind == kind }) {
		c.putAndWakeCycle(obj.Key(), obj)
		c.Add(obj.Key(), schedule.Normal)
	}
}
