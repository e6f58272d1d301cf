package campaign

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"

	"github.com/aws-operator/aws-operator/internal/controller/resource"
	"github.com/aws-operator/aws-operator/internal/notify"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/policy"
	"github.com/aws-operator/aws-operator/internal/registry"
	"github.com/aws-operator/aws-operator/internal/schedule"
)

const syncPeriod = 10 * time.Minute

// operator is one life of the operator's process: the real reconciler, triggers, index, scheduler and notifier,
// on the world's clock.
type operator struct {
	w          *world
	ctx        context.Context
	cancel     context.CancelFunc
	clock      *simClock
	reconciler *resource.Reconciler
	controller *resource.Controller
	// reconciled holds the keys that have had a reconcile.
	reconciled map[object.Key]bool
}

func startOperator(w *world) *operator {
	o := &operator{w: w, clock: &simClock{w: w}, reconciled: map[object.Key]bool{}}
	o.ctx, o.cancel = context.WithCancel(logr.NewContext(context.Background(), funcr.New(o.log, funcr.Options{Verbosity: 9})))
	kinds, scheduler := editions[w.edition], &schedule.Scheduler{Clock: o.clock}
	r := &resource.Reconciler{
		Options: resource.Options{Flags: policy.Flags{Cluster: clusterName, Region: regions[0], AllowAdoption: true, DefaultTags: w.defaultTags}},
		Clock:   o.clock, Kinds: kinds, Index: registry.NewIndex(kinds, object.Scope{Cluster: clusterName}), Cloud: newProvider(wire{w}),
		Store: w.cluster, Sources: w.cluster, Recorder: w.cluster, Publisher: w.cluster, Guardrails: w.cluster,
	}
	r.Notifier = notify.NewStackWatcher(o.ctx, notify.Options{Cluster: clusterName, Events: !w.polling, Given: w.mail.channel, SyncPeriod: syncPeriod}, scheduler, r.Index, r)
	o.reconciler, o.controller = r, resource.NewController(r, scheduler, 1, o.reconcile)
	for _, obj := range w.cluster.all() {
		o.controller.ObjectChanged(obj.Key(), obj)
	}
	o.controller.Resume()
	scheduler.Start(o.ctx)
	o.controller.AddAll()
	return o
}

func (o *operator) log(_, line string) {
	if o.ctx.Err() == nil {
		o.w.checkSecrecy("the log", line)
		if strings.Contains(line, "Observed a panic") {
			o.w.abort(line)
		}
	}
}

// work does all that is due now.
func (o *operator) work() {
	for busy := true; busy && o.w.aborted == nil; busy = o.clock.step() {
		o.w.cluster.deliver(o.changed)
	}
}

func (o *operator) changed(next change, before rails) {
	switch next.key {
	case secretKey:
		o.controller.SourceChanged(next.key)
	case namespaceKey:
		o.controller.NamespaceChanged(namespace)
	case guardrailsKey:
		concerned := slices.Concat(before, next.guardrails).compiled()
		o.controller.GuardrailsChanged(func(kind string, labels map[string]string) bool { return len(concerned.Matching(kind, labels)) > 0 })
	default:
		o.controller.ObjectChanged(next.key, next.obj)
	}
}

func (o *operator) reconcile(ctx context.Context, key object.Key) (schedule.Result, error) {
	o.w.beginReconcile(o.w.subjectOf(key))
	result, err := o.reconciler.Reconcile(ctx, key)
	o.w.endReconcile(err)
	o.reconciled[key] = true
	return result, err
}

func (o *operator) stop() {
	o.cancel()
	o.clock.stop()
}
