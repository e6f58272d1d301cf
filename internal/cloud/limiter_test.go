package cloud

import (
	"testing"
	"time"

	"k8s.io/utils/clock"

	"github.com/aws-operator/aws-operator/internal/stack"
)

func TestTheLimiterCutsOnceForABurstOfThrottlesAndClimbsBack(t *testing.T) {
	l := newLimiter(stack.Location{}, 20, clock.RealClock{})
	sent := time.Now()
	for range 8 {
		l.throttled(sent)
	}
	if got := l.bucket.Limit(); got != 20*rateCut {
		t.Fatalf("the rate is %v after one burst", got)
	}
	for range 100 {
		l.throttled(time.Now().Add(time.Hour))
	}
	if got := l.bucket.Limit(); got != rateFloor {
		t.Fatalf("the rate is %v after lasting throttling", got)
	}
	for range 2000 {
		l.passed()
	}
	if got := l.bucket.Limit(); got != 20 {
		t.Fatalf("the rate is %v after recovery", got)
	}
}
