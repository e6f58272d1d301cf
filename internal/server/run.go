package server

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/controller"
	"github.com/aws-operator/aws-operator/internal/controller/definition"
	"github.com/aws-operator/aws-operator/internal/controller/resource"
	"github.com/aws-operator/aws-operator/internal/kube"
	"github.com/aws-operator/aws-operator/internal/metrics"
	"github.com/aws-operator/aws-operator/internal/notify"
	"github.com/aws-operator/aws-operator/internal/registry"
	"github.com/aws-operator/aws-operator/internal/schedule"
	"github.com/aws-operator/aws-operator/internal/stack"
)

// shutdownTime fits a reconcile's drain and the last Events into a pod's default 30 s.
const shutdownTime = 25 * time.Second

// gcPercent is below Go's default of 100. The operator mostly waits, so it has more CPU time to spare than memory.
const gcPercent = 40

// Run serves until ctx ends.
func Run(ctx context.Context, o *Options, version string) error {
	if err := o.Validate(); err != nil {
		return err
	}
	log, err := newLogger(o)
	if err != nil {
		return err
	}
	ctx = logr.NewContext(ctx, log)
	// Nothing here reads a heap profile.
	runtime.MemProfileRate = 0
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	metrics.CountAPIRequests()
	held := &term{clock: clock.RealClock{}}
	setup, config, namespace, err := prepare(ctx, o, held)
	if ctx.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}
	log.Info("Starting aws-operator", "version", version, "cluster", o.ClusterName)
	setup.Build = buildOf(version)
	operator := controller.New(ctx, setup)

	stopProbes, err := listen(log, "--health-probe-bind-address", cmp.Or(o.ProbeAddress, "0"), probeHandler(operator.Ready))
	if err != nil {
		return err
	}
	defer stopProbes()
	// An empty address has always meant this port.
	stopMetrics, err := listen(log, "--metrics-bind-address", cmp.Or(o.MetricsAddress, ":8080"), metricsHandler(collector{operator.Kinds, operator.Index, operator.Guardrails}))
	if err != nil {
		return err
	}
	defer stopMetrics()

	// A standby watches too, so that its caches are warm.
	operator.Watch(ctx)
	lead := func(ctx context.Context) {
		go publishSettings(ctx, setup, namespace, o.LeaseName()+"-settings", version)
		operator.Lead(ctx)
	}
	if !o.LeaderElect {
		return untilShutdown(ctx, func() error { lead(ctx); return nil })
	}
	// The election's own writes must pass when the term has lapsed, or it could not be renewed.
	unguarded, err := kube.NewClients(config)
	if err != nil {
		return err
	}
	election, err := newElection(unguarded.Leases(namespace), o.LeaseName(), held)
	if err != nil {
		return err
	}
	return untilShutdown(ctx, func() error { return election.run(ctx, lead) })
}

// untilShutdown waits for run, but only for shutdownTime once ctx has ended.
func untilShutdown(ctx context.Context, run func() error) error {
	result := make(chan error, 1)
	go func() { result <- run() }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
	}
	logr.FromContextOrDiscard(ctx).Info("Stopping once the reconciles under way have finished")
	select {
	case err := <-result:
		return err
	case <-time.After(shutdownTime):
		return fmt.Errorf("work was still under way %s after the signal to stop", shutdownTime)
	}
}

// prepare makes the checks that each end in one line, the cheapest first, and installs the CRDs.
func prepare(ctx context.Context, o *Options, held *term) (s controller.Setup, config *rest.Config, namespace string, err error) {
	scale := stack.TimeScale(o.TimerScale)
	s = controller.Setup{
		Scheduler: &schedule.Scheduler{Clock: clock.RealClock{}, TimeScale: scale},
		Scope:     o.Scope(),
		Options: resource.Options{
			Flags: o.Policy(), Bucket: o.Bucket,
			DriftInterval: o.DriftInterval, RolloutOutdated: o.RolloutOutdated, TimeScale: scale,
		},
		Notify: notify.Options{
			Cluster: o.ClusterName, Instance: o.Instance(), Events: o.Events, SyncPeriod: o.SyncPeriod,
			Given: cloud.Channel{TopicARN: o.TopicARN, QueueURL: o.QueueURL},
		},
		Workers: o.Workers, InstallCRDs: o.InstallCRDs,
	}
	for _, step := range []func() error{
		func() (err error) { s.Kinds, err = registry.New(); return err },
		func() error { return checkKinds(s.Scope.Kinds, s.Kinds) },
		func() (err error) { s.Cloud, err = o.provider(ctx, held.check); return err },
		func() (err error) { config, namespace, err = o.Cluster(""); return err },
		func() (err error) { s.Clients, err = kube.NewClients(held.guard(config)); return err },
		func() error { return checkCluster(ctx, s.Clients, config.Host) },
		func() error { return checkAccount(ctx, s.Cloud) },
		func() (err error) {
			s.Unapplied, err = definition.Install(ctx, s.Clients, s.Kinds, s.Scope, o.InstallCRDs)
			return err
		},
	} {
		if err = step(); err != nil {
			return s, nil, "", err
		}
	}
	s.Options.Region = s.Cloud.Region()
	return s, config, namespace, nil
}
