package controller

import (
	"context"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
)

// The priorities of passes. A person's edit goes first. Finishing what has begun goes before beginning more,
// so that a burst of creates delays no object that is nearly Ready.
const (
	priorityEdit       = 100
	priorityNews       = 50
	priorityNew        = 0
	priorityBackground = -100
)

const (
	firstBackoff = 250 * time.Millisecond
	lastBackoff  = 30 * time.Second
	// drainTime is how long a pass may go on after a shutdown has begun, to record a call that it has made.
	drainTime = 10 * time.Second
)

// queue is a priority queue with a controller-runtime controller behind it. It takes keys before it runs.
type queue struct {
	name    string
	keys    priorityqueue.PriorityQueue[object.Key]
	workers int
	pass    func(context.Context, object.Key) (Result, error)
}

func newQueue(name string, workers int, scale stack.TimeScale, pass func(context.Context, object.Key) (Result, error)) *queue {
	return &queue{name: name, workers: workers, pass: pass, keys: priorityqueue.New(name, func(o *priorityqueue.Opts[object.Key]) {
		o.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[object.Key](scale.Of(firstBackoff), scale.Of(lastBackoff))
	})}
}

func (q *queue) add(key object.Key, priority int) {
	q.keys.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, key)
}

// run works until ctx ends and the passes under way have finished.
func (q *queue) run(ctx context.Context) error {
	log := logr.FromContextOrDiscard(ctx)
	c, err := ctrl.NewTypedUnmanaged(q.name, ctrl.TypedOptions[object.Key]{
		Reconciler:              reconcile.TypedFunc[object.Key](q.reconcile),
		MaxConcurrentReconciles: q.workers,
		SkipNameValidation:      new(true),
		NewQueue: func(string, workqueue.TypedRateLimiter[object.Key]) workqueue.TypedRateLimitingInterface[object.Key] {
			return q.keys
		},
		LogConstructor: func(key *object.Key) logr.Logger {
			if key == nil {
				return log.V(1).WithValues("queue", q.name)
			}
			return log.WithValues("kind", key.Kind, "namespace", key.Namespace, "name", key.Name)
		},
	})
	if err != nil {
		return fmt.Errorf("build queue %s: %w", q.name, err)
	}
	return c.Start(ctx)
}

func (q *queue) reconcile(ctx context.Context, key object.Key) (reconcile.Result, error) {
	draining, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(drainTime, cancel) })()
	result, err := q.pass(draining, key)
	priority := priorityNews
	if result.Background {
		priority = priorityBackground
	}
	return reconcile.Result{RequeueAfter: result.After, Priority: &priority}, err
}
