package cli

import (
	"context"
	"math"
	"reflect"
	"sort"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/aws-operator/aws-operator/internal/cli/screen"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

const (
	// batchPause gathers a burst of changes into one frame.
	batchPause = 50 * time.Millisecond
	// lateEventsWait is how long a finished watch waits for Events that come after the status.
	lateEventsWait = time.Second
)

// StatusOptions says how long status goes on.
type StatusOptions struct {
	// Watch goes on until the object is deleted.
	Watch bool
	// Wait goes on until the object is Ready or deleted, and fails if it needs a person first.
	Wait bool
	// Timeout ends either; zero means never.
	Timeout time.Duration
}

// Status shows an object's stack.
func (c *Connection) Status(ctx context.Context, out *screen.Screen, ref Reference, o StatusOptions) error {
	s, err := c.subject(ctx, ref)
	if err != nil {
		return err
	}
	f, err := s.newObjectWatcher(ctx)
	if err != nil {
		return err
	}
	w := &statusPrinter{objectWatcher: f, out: out, wait: o.Wait}
	if !o.Watch && !o.Wait {
		return w.show(true)
	}
	if o.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, o.Timeout)
		defer cancel()
	}
	if err := w.follow(ctx); err != nil {
		return err
	}
	if err := w.show(true); err != nil {
		return err
	}
	switch v := w.shown; {
	case !o.Wait, v.State == StateDeleted, w.finished() && v.State == StateReady:
		return nil
	case w.finished():
		return stateError("%s is %s", s, v.headline())
	default:
		return stateError("stopped waiting for %s, which is %s", s, v.headline())
	}
}

// statusPrinter prints what an objectWatcher sees.
type statusPrinter struct {
	*objectWatcher
	out  *screen.Screen
	wait bool
	// watchErr is why the watches cannot be opened.
	watchErr error
	shown    *View
}

// follow draws each change until the watch has finished or ctx ends.
func (w *statusPrinter) follow(ctx context.Context) error {
	defer w.disconnect()
	// Each tick moves the clocks on, and reopens a broken watch.
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	var batch, eventsDeadline <-chan time.Time
	err := w.refresh(ctx)
	for err == nil {
		switch {
		case !w.finished():
			eventsDeadline = nil
		case !w.eventsPending():
			return nil
		case eventsDeadline == nil:
			eventsDeadline = time.After(lateEventsWait)
		}
		select {
		case change := <-resultChan(w.objectWatch):
			err = w.apply(ctx, change)
		case change := <-resultChan(w.eventWatch):
			err = w.apply(ctx, change)
		case <-tick.C:
			err = w.refresh(ctx)
			continue
		case <-batch:
			batch, err = nil, w.show(false)
			continue
		case <-eventsDeadline:
			return nil
		case <-ctx.Done():
			return nil
		}
		if batch == nil {
			batch = time.After(batchPause)
		}
	}
	return err
}

func (w *statusPrinter) refresh(ctx context.Context) error {
	if w.objectWatch == nil || w.watchErr != nil {
		w.watchErr = w.connect(ctx)
	}
	switch {
	case ctx.Err() != nil:
		w.watchErr, w.eventsErr = nil, nil
		return nil
	case apierrors.IsForbidden(w.watchErr), apierrors.IsUnauthorized(w.watchErr):
		return w.watchErr
	}
	return w.show(false)
}

func (w *statusPrinter) finished() bool {
	if w.gone || !w.wait {
		return w.gone
	}
	// Just after approve or retry, status still tells of the state that they end.
	annotations, status := w.obj.Annotations, &w.obj.Status
	switch state, _, _ := stateOf(w.obj); state {
	case StateAwaitingApproval:
		return status.Plan == nil || annotations[v1alpha1.AnnotationApprove] != status.Plan.ID
	case StateReady:
		return !w.obj.Deleting() && !retryPending(w.obj)
	case StateStalled:
		// A retry changes nothing about the other causes, and stays unanswered until they are fixed.
		return !retryPending(w.obj) || len(w.retrySteps(w.obj, w.view(&w.snapshot))) == 0
	default:
		return state == StateSuspended
	}
}

// eventsPending reports whether an operation's first Event has come and its last has not.
func (w *statusPrinter) eventsPending() bool {
	return w.eventWatch != nil && w.view(&w.snapshot).Stack.unfinished()
}

func (w *statusPrinter) show(final bool) error {
	v, before, now := w.view(&w.snapshot), w.shown, time.Now()
	if w.watchErr != nil {
		v.Notes = append(v.Notes, "This may be out of date. Trying again to "+stack.Sentence(w.watchErr.Error()))
	}
	w.shown = v
	switch {
	case w.out.Live() && !final:
		most := sort.Search(len(v.Resources), func(n int) bool { return !w.out.Fits(v.lines(w.out, now, n+1)) })
		// The resources are what moves, so the outputs at the end are cut before the last of them are.
		return w.out.Redraw(v.lines(w.out, now, max(most, 5)))
	case before == nil, w.out.Live(), w.out.Structured() && !reflect.DeepEqual(before, v):
		return w.out.Show(v, v.lines(w.out, now, math.MaxInt))
	case w.out.Structured():
		return nil
	}
	return w.out.Print(v.changedLines(before, now))
}
