package cli

import (
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/aws-operator/aws-operator/internal/object"
)

// objectWatcher keeps the snapshot of one object current.
type objectWatcher struct {
	*subject
	snapshot
	objectWatch, eventWatch watch.Interface
}

func (s *subject) newObjectWatcher(ctx context.Context) (*objectWatcher, error) {
	obj, err := s.get(ctx)
	if err != nil {
		return nil, err
	}
	f := &objectWatcher{subject: s, snapshot: snapshot{events: map[string]stackEvent{}}}
	f.setObject(ctx, obj)
	f.listEvents(ctx)
	return f, nil
}

func (f *objectWatcher) setObject(ctx context.Context, obj *object.Object) {
	if old := f.obj; old == nil || old.Generation != obj.Generation || (old.Status.Target == nil) != (obj.Status.Target == nil) ||
		!maps.Equal(old.Status.Resolved, obj.Status.Resolved) {
		f.expected = f.derive(ctx, obj)
	}
	f.obj = obj
}

// ownEvents selects by UID, which leaves out the Events of an earlier object of the same name.
func (f *objectWatcher) ownEvents(version string) metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("involvedObject.uid", string(f.obj.UID)).String(), ResourceVersion: version}
}

// listEvents returns the version to watch from. The object alone still makes a view, so a failure is only noted.
func (f *objectWatcher) listEvents(ctx context.Context) (version string) {
	list, err := f.clients.Core.Events(f.namespace).List(ctx, f.ownEvents(""))
	if f.eventsErr = err; err != nil {
		return ""
	}
	for i := range list.Items {
		f.addEvent(&list.Items[i])
	}
	return list.ResourceVersion
}

func (f *objectWatcher) addEvent(event *corev1.Event) {
	if e, ok := parseEvent(event); ok {
		f.events[e.ID] = e
	}
}

// connect reads everything afresh and opens the watches, unless the object is gone.
func (f *objectWatcher) connect(ctx context.Context) error {
	f.disconnect()
	named := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", f.name).String()}
	list, err := f.api().List(ctx, named)
	switch {
	case apierrors.IsNotFound(err), err == nil && (len(list.Items) == 0 || list.Items[0].GetUID() != f.obj.UID):
		f.gone = true
		f.listEvents(ctx)
		return nil
	case err != nil:
		return fmt.Errorf("watch %s: %w", f.subject, err)
	}
	if err := f.apply(ctx, watch.Event{Type: watch.Modified, Object: &list.Items[0]}); err != nil {
		return err
	}
	named.ResourceVersion = list.GetResourceVersion()
	objects, err := f.api().Watch(ctx, named)
	if err != nil {
		return fmt.Errorf("watch %s: %w", f.subject, err)
	}
	f.objectWatch = objects
	if version := f.listEvents(ctx); f.eventsErr == nil {
		var events watch.Interface
		if events, f.eventsErr = f.clients.Core.Events(f.namespace).Watch(ctx, f.ownEvents(version)); f.eventsErr == nil {
			f.eventWatch = events
		}
	}
	if apierrors.IsForbidden(f.eventsErr) {
		return nil
	}
	return f.eventsErr
}

func (f *objectWatcher) disconnect() {
	for _, w := range []watch.Interface{f.objectWatch, f.eventWatch} {
		if w != nil {
			w.Stop()
		}
	}
	f.objectWatch, f.eventWatch = nil, nil
}

// resultChan returns a watch's channel; without a watch, one that never delivers.
func resultChan(w watch.Interface) <-chan watch.Event {
	if w == nil {
		return nil
	}
	return w.ResultChan()
}

// apply takes in what a watch delivered. An error or a closed channel ends the watches.
func (f *objectWatcher) apply(ctx context.Context, change watch.Event) error {
	switch item := change.Object.(type) {
	case *corev1.Event:
		f.addEvent(item)
	case *unstructured.Unstructured:
		if change.Type == watch.Error {
			f.disconnect()
		} else if item.GetUID() == f.obj.UID {
			obj, err := object.FromUnstructured(item)
			if err != nil {
				return err
			}
			f.setObject(ctx, obj)
			f.gone = change.Type == watch.Deleted
		}
	default:
		f.disconnect()
	}
	return nil
}
