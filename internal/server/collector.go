package server

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/aws-operator/aws-operator/internal/metrics"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// objectCollector counts objects at each scrape, so that the gauge cannot drift from the cache.
type objectCollector struct{ objects func() []*object.Object }

func (objectCollector) Describe(out chan<- *prometheus.Desc) { out <- metrics.Objects }

func (c objectCollector) Collect(out chan<- prometheus.Metric) {
	counts := map[[4]string]float64{}
	for _, obj := range c.objects() {
		if len(obj.Status.Conditions) == 0 {
			counts[[4]string{obj.Kind, v1alpha1.ConditionReady, "Unknown", ""}]++
		}
		for _, condition := range obj.Status.Conditions {
			counts[[4]string{obj.Kind, condition.Type, string(condition.Status), condition.Reason}]++
		}
	}
	for labels, count := range counts {
		out <- prometheus.MustNewConstMetric(metrics.Objects, prometheus.GaugeValue, count, labels[:]...)
	}
}
