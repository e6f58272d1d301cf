package campaign

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/aws-operator/aws-operator/internal/controller/resource"
	"github.com/aws-operator/aws-operator/internal/driver"
	"github.com/aws-operator/aws-operator/internal/driver/drivers"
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
	// startedBehind is true until a cache that lagged at the start has caught up, and deposed once another process may have the lease.
	startedBehind, deposed bool
}

func startOperator(w *world) *operator {
	o := &operator{w: w, clock: &simClock{w: w}, reconciled: map[object.Key]bool{}, startedBehind: slices.ContainsFunc(w.cluster.unseen, func(c change) bool { return c.obj != nil })}
	for _, s := range w.subjects {
		s.beganUnseen = s.beganUnseen || s.rolling && o.startedBehind
	}
	o.ctx, o.cancel = context.WithCancel(logr.NewContext(context.Background(), funcr.New(o.log, funcr.Options{Verbosity: 9})))
	kinds, scheduler := editions[w.edition], &schedule.Scheduler{Clock: o.clock}
	r := &resource.Reconciler{
		Options: resource.Options{
			Flags:         policy.Flags{Cluster: clusterName, Region: regions[0], AllowAdoption: true, DefaultTags: w.defaultTags, ServiceRole: w.serviceRole},
			DriftInterval: driftInterval, RolloutOutdated: w.slots,
		},
		Clock: o.clock, Kinds: kinds, Index: registry.NewIndex(kinds, object.Scope{Cluster: clusterName}), Cloud: newProvider(wire{w}, cloudClock{w: w}, o.leading),
		Store: w.cluster, Sources: w.cluster, Recorder: w.cluster, Publisher: w.cluster, Guardrails: w.cluster,
	}
	r.Notifier = notify.NewStackWatcher(o.ctx, notify.Options{Cluster: clusterName, Events: !w.polling, Given: w.mail.channel, SyncPeriod: syncPeriod}, scheduler, r.Index, r)
	o.reconciler, o.controller = r, resource.NewController(r, scheduler, 1, o.reconcile)
	if w.nodes != nil {
		w.nodes.changed, r.Drivers = nil, map[string]driver.Driver{}
		env := driver.Env{Scheduler: scheduler, SyncPeriod: syncPeriod, Cluster: clusterName, Nodes: w.nodes, CRD: noCRD, Wake: r.Wake}
		for name, d := range drivers.ByName {
			r.Drivers[name] = d.New(env)
		}
	}
	for _, obj := range w.cluster.all() {
		o.controller.ObjectChanged(obj.Key(), obj)
	}
	o.controller.Resume()
	scheduler.Start(o.ctx)
	o.controller.AddAll()
	return o
}

func noCRD(context.Context, string) (*apiextensionsv1.CustomResourceDefinition, error) {
	return nil, nil
}

func (o *operator) leading() error {
	if o.deposed {
		return errNotLeading
	}
	return nil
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
	for busy := true; busy && o.w.aborted == nil && !o.deposed; busy = o.clock.step() {
		o.w.cluster.deliver(o.changed)
	}
	o.startedBehind = o.startedBehind && len(o.w.cluster.unseen) > 0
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
	if o.w.countReconcile(); !o.deposed {
		o.w.beginReconcile(o.w.subjectOf(key))
	}
	result, err := o.reconciler.Reconcile(ctx, key)
	if !o.deposed {
		o.w.endReconcile(err)
	}
	o.reconciled[key] = true
	return result, err
}

func (o *operator) stop() {
	o.cancel()
	o.clock.stop()
}
