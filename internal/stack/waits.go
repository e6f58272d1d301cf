package stack

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// TimeScale multiplies the operator's own waits, so that a run against the sandbox need not take hours. Zero means 1.
type TimeScale float64

// Of scales a wait.
func (s TimeScale) Of(d time.Duration) time.Duration {
	if s == 0 {
		return d
	}
	return time.Duration(float64(d) * float64(s))
}

// After returns the time at which a wait ends, rounded up, since status keeps whole seconds.
func (s TimeScale) After(now time.Time, d time.Duration) *metav1.Time {
	return &metav1.Time{Time: now.Add(s.Of(d) + time.Second - 1).Truncate(time.Second)}
}

// retryWaits holds the waits before the tries that follow a rollback. After the last, a person is needed.
var retryWaits = []time.Duration{30 * time.Second, 5 * time.Minute, 25 * time.Minute}

const (
	// slowRetry is the wait after a refusal that time alone may cure, such as a quota.
	slowRetry = time.Minute
	// startGrace is how long a stack may look untouched after CloudFormation accepted an update.
	startGrace = 5 * time.Minute
)

// deleteWait grows from 30 s to 5 min and never ends: what blocks a delete is often released much later.
func deleteWait(failures int32) time.Duration {
	return min(30*time.Second<<min(max(failures-1, 0), 4), 5*time.Minute)
}
