package world

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Events returns the Events about any object of this kind and name, in the order in which they were last written.
func (o *Object) Events() []corev1.Event {
	o.w.t.Helper()
	events, err := o.w.events(o.Namespace, client.MatchingFields{"involvedObject.kind": o.kind.Kind, "involvedObject.name": o.Name})
	o.w.must(err)
	return events
}

// WaitEvent waits for an Event with that reason whose message holds the text. Either may be empty.
func (o *Object) WaitEvent(reason, text string) corev1.Event {
	o.w.t.Helper()
	var found corev1.Event
	o.w.Eventually(fmt.Sprintf("an Event %s %q about %s", reason, text, o), func() bool {
		for _, found = range o.Events() {
			if (reason == "" || found.Reason == reason) && strings.Contains(found.Message, text) {
				return true
			}
		}
		return false
	})
	return found
}

func (w *World) events(namespace string, options ...client.ListOption) ([]corev1.Event, error) {
	var list corev1.EventList
	err := w.Client.List(w.ctx(), &list, append(options, client.InNamespace(namespace))...)
	slices.SortFunc(list.Items, func(a, b corev1.Event) int {
		return cmp.Or(cmp.Compare(len(a.ResourceVersion), len(b.ResourceVersion)), cmp.Compare(a.ResourceVersion, b.ResourceVersion))
	})
	return list.Items, err
}
