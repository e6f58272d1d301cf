// Package schedule runs all of the operator's background work. Nothing in it sleeps: work starts and waits only
// through the clock's AfterFunc, so that a test's clock can play hours of it in a fixed order. That is why it does
// not use controller-runtime's queue, which takes no clock and keeps goroutines and metrics for each queue.
package schedule

import (
	"context"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/aws-operator/aws-operator/internal/stack"
)

// drainTime is how long a reconcile may go on after a shutdown has begun, to record a call that it has made.
const drainTime = 10 * time.Second

// Scheduler is what the queues of one process share. They drop what they are given until it starts.
type Scheduler struct {
	Clock     clock.WithDelayedExecution
	TimeScale stack.TimeScale

	// mu guards the queues too.
	mu sync.Mutex
	// ctx ends when no more work may start, and draining when the work under way must end.
	ctx, draining context.Context
	abort         context.CancelFunc
	workers       sync.WaitGroup
}

// Start lets the queues work until ctx ends.
func (s *Scheduler) Start(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ctx = ctx
	s.draining, s.abort = context.WithCancel(context.WithoutCancel(ctx))
}

// Wait returns once the context of Start has ended, and the work under way has finished.
func (s *Scheduler) Wait() {
	<-s.ctx.Done()
	defer s.abort()
	// No worker starts after this lock is taken, as the queues check the context under it.
	s.mu.Lock()
	timer := s.Clock.AfterFunc(drainTime, s.abort)
	s.mu.Unlock()
	s.workers.Wait()
	timer.Stop()
}

// Running reports whether the queues take work.
func (s *Scheduler) Running() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running()
}

func (s *Scheduler) running() bool { return s.ctx != nil && s.ctx.Err() == nil }
