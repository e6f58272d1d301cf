package metrics

import "github.com/prometheus/client_golang/prometheus"

// Location is the series of one watched account and region.
type Location struct{ QueueUp, LastMessage, InFlight prometheus.Gauge }

// ForLocation starts a location's series. One that has no queue gets none about it.
func ForLocation(account, region string, hasQueue bool) Location {
	l := Location{InFlight: stacksInFlight.WithLabelValues(account, region)}
	if hasQueue {
		l.QueueUp, l.LastMessage = queueUp.WithLabelValues(account, region), lastMessage.WithLabelValues(account, region)
		l.LastMessage.SetToCurrentTime()
	}
	return l
}

// ForLimiter starts the series of a location's rate limiter.
func ForLimiter(account, region string) (rate prometheus.Gauge, throttled prometheus.Counter) {
	return rateLimit.WithLabelValues(account, region), throttles.WithLabelValues(account, region)
}

// ForgetLocation ends all of a location's series.
func ForgetLocation(account, region string) {
	for _, vec := range []*prometheus.MetricVec{stacksInFlight.MetricVec, queueUp.MetricVec, lastMessage.MetricVec, rateLimit.MetricVec, throttles.MetricVec} {
		vec.DeleteLabelValues(account, region)
	}
}
