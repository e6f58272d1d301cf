package campaign

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/controller"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/nodegroup"
	"github.com/aws-operator/aws-operator/internal/notify"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/internal/values"
)

const syncPeriod = 10 * time.Minute

// operator is one life of the operator's process: the real Reconciler, and in place of the work queue and the
// hub, whose goroutines run on the real clock, their rules for when an object gets a pass.
type operator struct {
	w          *world
	ctx        context.Context
	reconciler *controller.Reconciler
	// due is the work queue, and failures each key's backoff.
	due      map[object.Key]time.Time
	failures map[object.Key]int
	// passed holds the keys that have had a pass.
	passed map[object.Key]bool
	// heard is when each stack in flight last gave a sign of life or was checked.
	heard  map[object.Key]time.Time
	sweeps []*sweep
}

type sweep struct {
	client *cloud.Client
	due    time.Time
}

func startOperator(w *world) *operator {
	log := funcr.New(func(_, line string) { w.checkSecrecy("the log", line) }, funcr.Options{Verbosity: 9})
	o := &operator{
		w: w, ctx: logr.NewContext(context.Background(), log),
		due: map[object.Key]time.Time{}, failures: map[object.Key]int{}, heard: map[object.Key]time.Time{}, passed: map[object.Key]bool{},
	}
	o.reconciler = &controller.Reconciler{
		Policy: controller.Policy{Cluster: clusterName, AllowAdoption: true, DefaultTags: w.defaultTags},
		Store:  w.cluster, Namespaces: w.cluster, Recorder: w.cluster, Publisher: w.cluster, Notifier: o,
		Cloud:    newProvider(wire{w}),
		Resolver: &values.Resolver{Sources: w.cluster, Object: w.cluster.Cached, Model: func(kind string) *model.Model { return editions[w.edition][kind] }},
		Sizes:    nodegroup.NewMonitor(o.wake),
		Now:      func() time.Time { return w.now },
		Wake:     o.wake,
	}
	for _, obj := range w.cluster.all() {
		o.wake(obj.Key())
	}
	return o
}

func (o *operator) wake(key object.Key) { o.wakeAfter(key, 0) }

func (o *operator) wakeAfter(key object.Key, wait time.Duration) {
	if at, queued := o.due[key]; !queued || at.After(o.w.now.Add(wait)) {
		o.due[key] = o.w.now.Add(wait)
	}
}

// changed follows the controller's triggers: the operator's own writes bring no pass.
func (o *operator) changed(key object.Key, before, after *object.Object) {
	switch {
	case key == secretKey:
		for _, reader := range o.reconciler.Resolver.Dependencies.Readers(key) {
			o.wake(reader)
		}
	case before == nil, after == nil, before.UID != after.UID, before.Generation != after.Generation,
		!maps.Equal(before.Annotations, after.Annotations),
		before.Status.Target != nil && after.Status.Target == nil,
		after.Status.StackID != before.Status.StackID && before.Status.Attempt == nil && after.Status.Attempt == nil:
		o.wake(key)
	}
}

// work does all that is due now.
func (o *operator) work() {
	for busy := true; busy; {
		busy = false
		o.w.cluster.deliver(o.changed)
		for _, body := range o.w.mail.take() {
			o.handle(body)
		}
		o.checkInFlight()
		for _, s := range o.sweeps {
			if !s.due.After(o.w.now) {
				o.sweep(s)
			}
		}
		for _, s := range o.w.subjects {
			if at, queued := o.due[s.key]; queued && !at.After(o.w.now) {
				busy = true
				o.reconcile(s)
			}
		}
	}
}

// next is when work has something to do that no change in AWS brings about.
func (o *operator) next(limit time.Time) time.Time {
	times := append(slices.Collect(maps.Values(o.due)), limit)
	for _, s := range o.sweeps {
		times = append(times, s.due)
	}
	for _, last := range o.heard {
		times = append(times, last.Add(o.patience()))
	}
	return slices.MinFunc(times, time.Time.Compare)
}

func (o *operator) reconcile(s *subject) {
	delete(o.due, s.key)
	o.w.beginPass(s)
	result, err := o.reconciler.Reconcile(o.ctx, s.key)
	o.w.endPass(err)
	o.passed[s.key] = true
	if err != nil {
		o.wakeAfter(s.key, min(250*time.Millisecond<<min(o.failures[s.key], 8), 30*time.Second))
		o.failures[s.key]++
		return
	}
	if delete(o.failures, s.key); result.After > 0 {
		o.wakeAfter(s.key, result.After)
	}
}

func (o *operator) handle(body string) {
	e := must(notify.Parse(body))
	at, name, _ := stack.ParseID(e.StackID)
	for _, obj := range o.w.cluster.all() {
		status := &obj.Status
		if obj.StackName(clusterName) != name || status.Target != nil && stack.LocationOf(status.Target) != at {
			continue
		}
		o.heard[obj.Key()] = o.w.now
		if e.OfStack && !e.Status.InProgress() {
			o.reconciler.MarkDirty(obj.Key(), &e)
		}
		ours := status.Attempt != nil && e.Token == status.Attempt.Token ||
			!status.NotOwned && (status.StackID == e.StackID || name == obj.Identity(clusterName).StackName())
		if ours && (e.OfStack || !e.Status.InProgress()) {
			o.reconciler.RecordStackEvent(obj, e)
		}
	}
}

func (o *operator) patience() time.Duration {
	if o.w.mail.topic == "" {
		return 5 * time.Second
	}
	return 30 * time.Second
}

func (o *operator) checkInFlight() {
	for _, s := range o.w.subjects {
		obj := o.w.cluster.cached[s.key]
		last, known := o.heard[s.key]
		switch {
		case obj == nil || obj.Status.Target == nil || !stack.InFlight(&obj.Status):
			delete(o.heard, s.key)
		case !known || o.reconciler.Dirty(s.key):
			o.heard[s.key] = o.w.now
		case o.w.now.Sub(last) >= o.patience():
			o.heard[s.key] = o.w.now
			o.reconciler.MarkDirty(s.key, nil)
		}
	}
}

func (o *operator) sweep(s *sweep) {
	listed := map[string]*stack.Stack{}
	if _, err := s.client.ListStacks(o.ctx, func(found *stack.Stack) { listed[found.Name] = found }); err != nil {
		s.due = o.w.now.Add(30 * time.Second)
		return
	}
	s.due = o.w.now.Add(syncPeriod)
	for _, obj := range o.w.cluster.all() {
		if target := obj.Status.Target; target != nil && stack.LocationOf(target) == s.client.At && stack.Differs(&obj.Status, listed[target.StackName]) {
			o.reconciler.MarkDirty(obj.Key(), nil)
		}
	}
}

func (o *operator) Use(client *cloud.Client) {
	if !slices.ContainsFunc(o.sweeps, func(s *sweep) bool { return s.client.At == client.At }) {
		o.sweeps = append(o.sweeps, &sweep{client, o.w.now})
	}
}

func (o *operator) Topics(_ context.Context, client *cloud.Client, _ []string) []string {
	if !o.Listening(client) {
		return nil
	}
	return []string{o.w.mail.topic}
}

func (o *operator) TopicRefused(context.Context, *cloud.Client, []string, error) bool { return false }

func (o *operator) Listening(client *cloud.Client) bool {
	return o.w.mail.topic != "" && client.At.Region == regions[0]
}
