package resource

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"

	"k8s.io/utils/clock"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/schedule"
)

// A new listing shows a deletion and a creation as one change, in which the generation may stay the same.
func TestAnObjectThatIsMadeAgainWakesThoseThatLeaveItsCycle(t *testing.T) {
	f := newFixture(t, "")
	reader := func(name, source string) (object.Key, *object.Object) {
		obj, err := object.Decode(fmt.Appendf(nil, `{"kind": "Database", "metadata": {"namespace": "shop", "name": %q, "uid": %q, "generation": 1},
			"spec": {"stack": {"valuesFrom": [{"targetPath": "size", "configMapKeyRef": {"name": %q, "key": "size"}}]}}}`, name, name+source, source))
		f.check(err)
		return obj.Key(), obj
	}
	synctest.Test(t, func(t *testing.T) {
		var woken sync.Map
		s := &schedule.Scheduler{Clock: clock.RealClock{}}
		c := NewController(f.Reconciler, s, 1, func(_ context.Context, key object.Key) (schedule.Result, error) {
			woken.Store(key.Name, true)
			return schedule.Result{}, nil
		})
		c.ObjectChanged(reader("a", "c"))
		c.ObjectChanged(reader("c", "b"))
		c.ObjectChanged(reader("b", "a"))
		ctx, stop := context.WithCancel(t.Context())
		s.Start(ctx)
		defer func() { stop(); s.Wait() }()

		c.ObjectChanged(reader("a", "b"))
		synctest.Wait()
		if _, ok := woken.Load("c"); !ok {
			t.Error("c has left the cycle, and was not woken")
		}
	})
}
