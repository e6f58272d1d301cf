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
	// lastEventsPause is how long a watch that is over waits for the Events that trail the status.
	lastEventsPause = time.Second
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
	f, err := s.newFeed(ctx)
	if err != nil {
		return err
	}
	w := &watcher{feed: f, out: out, wait: o.Wait}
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
	case !o.Wait, v.State == StateDeleted, w.over() && v.State == StateReady:
		return nil
	case w.over():
		return stateError("%s is %s", s, v.headline())
	default:
		return stateError("stopped waiting for %s, which is %s", s, v.headline())
	}
}

// watcher draws a feed.
type watcher struct {
	*feed
	out  *screen.Screen
	wait bool
	// lost is why the feed is disconnected.
	lost  error
	shown *View
}

// follow draws each change until the watch is over or ctx ends.
func (w *watcher) follow(ctx context.Context) error {
	defer w.disconnect()
	// Each tick moves the clocks on, and mends a broken watch.
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	var batch, lastCall <-chan time.Time
	err := w.refresh(ctx)
	for err == nil {
		switch {
		case !w.over():
			lastCall = nil
		case !w.eventsTrail():
			return nil
		case lastCall == nil:
			lastCall = time.After(lastEventsPause)
		}
		select {
		case change := <-changes(w.objectWatch):
			err = w.apply(ctx, change)
		case change := <-changes(w.eventWatch):
			err = w.apply(ctx, change)
		case <-tick.C:
			err = w.refresh(ctx)
			continue
		case <-batch:
			batch, err = nil, w.show(false)
			continue
		case <-lastCall:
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

func (w *watcher) refresh(ctx context.Context) error {
	if w.objectWatch == nil || w.lost != nil {
		w.lost = w.connect(ctx)
	}
	switch {
	case ctx.Err() != nil:
		w.lost, w.eventsErr = nil, nil
		return nil
	case apierrors.IsForbidden(w.lost), apierrors.IsUnauthorized(w.lost):
		return w.lost
	}
	return w.show(false)
}

func (w *watcher) over() bool {
	if w.gone || !w.wait {
		return w.gone
	}
	// Just after approve or retry, status still tells of the state that they end.
	notes, status := w.obj.Annotations, &w.obj.Status
	switch state, _, _ := stateOf(w.obj); state {
	case StateAwaitingApproval:
		return status.Plan == nil || notes[v1alpha1.AnnotationApprove] != status.Plan.ID
	case StateReady:
		return !w.obj.Deleting() && !retryPending(w.obj)
	case StateStalled:
		// A retry changes nothing about the other causes, and stays unanswered until they are mended.
		return !retryPending(w.obj) || len(w.nextSteps(w.obj, w.view(&w.facts))) == 0
	default:
		return state == StateSuspended
	}
}

// eventsTrail reports whether an operation's first Event has come and its last has not.
func (w *watcher) eventsTrail() bool {
	return w.eventWatch != nil && w.view(&w.facts).Stack.unfinished()
}

func (w *watcher) show(final bool) error {
	v, before, now := w.view(&w.facts), w.shown, time.Now()
	if w.lost != nil {
		v.Notes = append(v.Notes, "This may be out of date. Trying again to "+stack.Sentence(w.lost.Error()))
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
	return w.out.Print(v.news(before, now))
}
