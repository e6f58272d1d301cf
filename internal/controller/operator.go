package controller

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/kube"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/nodegroup"
	"github.com/aws-operator/aws-operator/internal/notify"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/publish"
	"github.com/aws-operator/aws-operator/internal/values"
)

// Setup is what an Operator is made from.
type Setup struct {
	Clients          *kube.Clients
	Cloud            *cloud.Provider
	Models           []*model.Model
	Scope            kube.Scope
	Policy           Policy
	Notify           notify.Options
	DefaultNamespace string
	// Workers is how many passes run at once in one account and region.
	Workers int
}

// Operator wires the caches, queues and reconcilers together. Every replica watches; the leader acts.
type Operator struct {
	setup       Setup
	objects     *kube.Objects
	catalog     *catalog
	reconciler  *Reconciler
	lanes       *lanes
	hub         *notify.Hub
	recorder    *notify.Recorder
	definitions *queue
	templates   *queue
	// informers must have listed before the first pass. shared watches --default-namespace from outside and need not.
	informers, shared []cache.SharedIndexInformer
	synced            chan struct{}
}

// New builds an operator. It makes no call.
func New(s Setup) *Operator {
	o := &Operator{setup: s, recorder: notify.NewRecorder(s.Clients.Core), synced: make(chan struct{})}
	o.objects = kube.NewObjects(s.Clients, s.Scope, o.objectChanged)
	sources := kube.NewSources(s.Clients, s.Scope, o.sourceChanged)
	publisher, published := publish.New(s.Clients.Core, s.Scope.Namespace, func(owner object.Key) { o.lanes.add(owner, priorityNew) })

	watch := func(plural, namespace string) cache.SharedIndexInformer {
		return kube.NewInformer(s.Clients.Dynamic.Resource(kube.Resource(plural)).Namespace(namespace), &unstructured.Unstructured{}, kube.Selector{}, nil, nil)
	}
	o.catalog = &catalog{
		objects: o.objects, crds: kube.NewCRDInformer(s.Clients), definitions: watch(kube.PluralDefinitions, ""), changed: o.kindChanged,
		entries: map[string]catalogEntry{}, byKind: map[string]*model.Model{},
	}
	for _, m := range s.Models {
		o.catalog.set(m.Plural, catalogEntry{model: m})
	}
	o.definitions = newQueue(kube.PluralDefinitions, 1, s.Policy.TimeScale, (&definitions{s.Clients, o.catalog}).reconcile)

	overrides := watch(kube.PluralTemplates, s.Scope.Namespace)
	o.templates = newQueue(kube.PluralTemplates, 1, s.Policy.TimeScale, (&templates{s.Clients, overrides, s.Scope, s.Cloud, s.Policy.Bucket}).reconcile)
	kube.OnChange(overrides, o.templateChanged)
	if s.Scope.Namespace != "" && s.Scope.Namespace != s.DefaultNamespace {
		o.shared = append(o.shared, watch(kube.PluralTemplates, s.DefaultNamespace))
		kube.OnChange(o.shared[0], o.templateChanged)
	}
	o.informers = append(append(sources.Informers(), published...), o.catalog.crds, o.catalog.definitions, overrides)

	o.hub = &notify.Hub{Options: s.Notify, Fleet: o.objects}
	o.reconciler = &Reconciler{
		Policy: s.Policy, Store: o.objects, Namespaces: sources, Cloud: s.Cloud, Notifier: o.hub, Recorder: o.recorder, Publisher: publisher,
		Resolver: &values.Resolver{Sources: sources, Object: o.objects.Cached, Model: o.catalog.model, DefaultNamespace: s.DefaultNamespace},
		Sizes:    nodegroup.NewMonitor(func(key object.Key) { o.lanes.add(key, priorityNew) }),
		Now:      time.Now,
		Wake:     func(key object.Key) { o.lanes.add(key, priorityNews) },
	}
	o.hub.Marker, o.hub.Record = o.reconciler, o.reconciler.RecordStackEvent
	o.lanes = &lanes{reconciler: o.reconciler, workers: s.Workers}
	return o
}

// Watch fills the caches and keeps them current until ctx ends.
func (o *Operator) Watch(ctx context.Context) error {
	for _, informer := range append(o.shared, o.informers...) {
		go informer.RunWithContext(ctx)
	}
	var listed []cache.InformerSynced
	for _, informer := range o.informers {
		listed = append(listed, informer.HasSynced)
	}
	// Kinds are watched only once every model is known, or objects would briefly seem to have none.
	if await(ctx, listed...) && await(ctx, o.watchKinds(ctx)...) && await(ctx, o.objects.Synced) {
		close(o.synced)
	}
	<-ctx.Done()
	return nil
}

func await(ctx context.Context, conditions ...cache.InformerSynced) bool {
	for _, met := range conditions {
		if wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) { return met(), nil }) != nil {
			return false
		}
	}
	return true
}

// Ready fails until the caches are filled, and while the CRD of a selected built-in kind is missing.
func (o *Operator) Ready() error {
	select {
	case <-o.synced:
	default:
		return fmt.Errorf("the caches are not filled yet; the CRDs %s and %s must exist", kube.CRDName(kube.PluralDefinitions), kube.CRDName(kube.PluralTemplates))
	}
	for _, m := range o.setup.Models {
		if o.setup.Scope.ServesKind(m.Kind) && !o.objects.Watching(m.Kind) {
			return fmt.Errorf("the CRD %s is not served", kube.CRDName(m.Plural))
		}
	}
	return nil
}

// Lead reconciles until ctx ends, and returns when the passes under way have finished.
func (o *Operator) Lead(ctx context.Context) error {
	select {
	case <-o.synced:
	case <-ctx.Done():
		return nil
	}
	// Events outlive the passes and the pollers, which record them.
	recording, stopRecording := context.WithCancel(context.WithoutCancel(ctx))
	var recorder sync.WaitGroup
	recorder.Go(func() { o.recorder.Run(recording) })
	defer recorder.Wait()
	defer stopRecording()

	group, ctx := errgroup.WithContext(ctx)
	o.hub.Start(ctx)
	o.reconciler.Resume(o.objects.All())
	o.lanes.start(ctx)
	for _, obj := range o.objects.All() {
		o.lanes.add(obj.Key(), firstPriority(obj))
	}
	logr.FromContextOrDiscard(ctx).Info("Reconciling")

	for _, work := range []func(){
		o.hub.Wait, o.lanes.wait, func() { o.watchHome(ctx) },
		func() {
			o.reconciler.Sizes.Run(ctx, min(o.setup.Policy.TimeScale.Of(time.Minute), o.setup.Notify.SyncPeriod))
		},
	} {
		group.Go(func() error { work(); return nil })
	}
	group.Go(func() error { return o.templates.run(ctx) })
	if o.writesDefinitions() {
		group.Go(func() error { return o.definitions.run(ctx) })
	}
	return group.Wait()
}

// writesDefinitions is true for one instance only; the shards read what it has put into service.
func (o *Operator) writesDefinitions() bool {
	return o.setup.Scope.Shard == "" && o.setup.Scope.ServesKind(model.KindModelDefinition)
}

// watchHome sets up the default account and region before any object needs them.
func (o *Operator) watchHome(ctx context.Context) {
	// It ends with an error only when ctx does. Objects report the failure of the credentials themselves.
	_ = wait.PollUntilContextCancel(ctx, o.setup.Policy.TimeScale.Of(lastBackoff), true, func(ctx context.Context) (bool, error) {
		client, err := o.setup.Cloud.Own(ctx)
		if err == nil {
			o.hub.Use(client)
		}
		return err == nil, nil
	})
}

// Objects returns the objects that this instance serves.
func (o *Operator) Objects() []*object.Object { return o.objects.All() }
