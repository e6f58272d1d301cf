package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// These have the names that controller-runtime gives its controllers' metrics, so that stock dashboards work.
var (
	byController = []string{"controller"}

	queueDepth = factory.NewGaugeVec(prometheus.GaugeOpts{Name: "workqueue_depth", Help: "Keys that wait for a worker."}, []string{"name", "controller"})
	workers    = factory.NewGaugeVec(prometheus.GaugeOpts{Name: "controller_runtime_active_workers", Help: "Reconciles under way."}, byController)
	failures   = factory.NewCounterVec(prometheus.CounterOpts{Name: "controller_runtime_reconcile_errors_total", Help: "Reconciles that failed."}, byController)
	reconciles = factory.NewCounterVec(prometheus.CounterOpts{Name: "controller_runtime_reconcile_total", Help: "Reconciles by result."}, []string{"controller", "result"})
	durations  = factory.NewHistogramVec(prometheus.HistogramOpts{
		Name: "controller_runtime_reconcile_time_seconds", Help: "Length of reconciles.", Buckets: latency,
	}, byController)
)

// Queue names a work queue. The empty name records nothing.
type Queue string

// Waiting adds to the number of keys that wait for a worker.
func (q Queue) Waiting(delta float64) {
	if q != "" {
		queueDepth.WithLabelValues(string(q), string(q)).Add(delta)
	}
}

// Started records the start of a reconcile.
func (q Queue) Started() {
	if q != "" {
		workers.WithLabelValues(string(q)).Inc()
	}
}

// Finished records its end.
func (q Queue) Finished(took time.Duration, requeued bool, err error) {
	if q == "" {
		return
	}
	result := "success"
	if failed := failures.WithLabelValues(string(q)); err != nil {
		result = "error"
		failed.Inc()
	} else if requeued {
		result = "requeue_after"
	}
	workers.WithLabelValues(string(q)).Dec()
	reconciles.WithLabelValues(string(q), result).Inc()
	durations.WithLabelValues(string(q)).Observe(took.Seconds())
}
