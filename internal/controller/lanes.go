package controller

import (
	"cmp"
	"context"
	"sync"

	"github.com/go-logr/logr"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// lanes gives each account and region a queue and workers of its own. With shared workers, one account that
// throttles or hangs would soon hold them all.
type lanes struct {
	reconciler *Reconciler
	workers    int

	mu sync.Mutex
	// ctx is nil until this instance leads; keys that come before are dropped, as all are added then.
	ctx     context.Context
	queues  map[string]*queue
	running sync.WaitGroup
}

func (l *lanes) start(ctx context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ctx, l.queues = ctx, map[string]*queue{}
}

// wait returns once ctx has ended and every pass has finished.
func (l *lanes) wait() {
	<-l.ctx.Done()
	l.mu.Lock()
	l.queues = nil
	l.mu.Unlock()
	l.running.Wait()
}

func (l *lanes) add(key object.Key, priority int) {
	name := l.name(key)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queues == nil {
		return
	}
	q := l.queues[name]
	if q == nil {
		q = newQueue(name, l.workers, l.reconciler.TimeScale, l.reconciler.Reconcile)
		l.queues[name] = q
		l.running.Go(func() {
			if err := q.run(l.ctx); err != nil {
				logr.FromContextOrDiscard(l.ctx).Error(err, "A queue has stopped", "queue", name)
			}
		})
	}
	q.add(key, priority)
}

// name guesses an unpinned object's lane from caches. A wrong guess costs nothing but fairness.
func (l *lanes) name(key object.Key) string {
	region, role := l.reconciler.Cloud.Region(), ""
	if obj := l.reconciler.Store.Cached(key); obj != nil && obj.Status.Target != nil {
		region, role = obj.Status.Target.Region, obj.Status.Target.RoleARN
	} else if obj != nil {
		namespace, _ := l.reconciler.Namespaces.CachedNamespace(key.Namespace)
		role = namespace[v1alpha1.AnnotationRoleARN]
		if wanted := cmp.Or(obj.Options.Region, namespace[v1alpha1.AnnotationRegion]); stack.CheckRegion(wanted) == nil {
			region = wanted
		}
	}
	account, err := stack.RoleAccount(role)
	if err != nil {
		account = "own"
	}
	return account + "/" + region
}
