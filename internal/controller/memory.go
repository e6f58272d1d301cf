package controller

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/aws-operator/aws-operator/internal/object"
)

// mark says that an object's stack must be read.
type mark struct {
	dirty bool
	// token and at are those of the message that said the stack is at rest.
	token string
	at    time.Time
	// repeats counts the reads that did not show what was expected.
	repeats int
}

// memory is what the reconciler knows of objects between passes. Losing it costs calls, never correctness:
// the sweep at start finds whatever a lost mark stood for.
type memory struct {
	mu      sync.Mutex
	entries map[object.Key]*entry
}

type entry struct {
	mark mark
	// newest is the newest resource version seen outside the cache, or unknownVersion.
	newest string
	// vouched is since when every secret in the stack has been known, for the object with that UID.
	vouched time.Time
	uid     types.UID
	// reading is true while a pass that took a dirty mark runs.
	reading bool
	// busy is closed when the running pass ends.
	busy chan struct{}
}

func (m *memory) with(key object.Key, use func(*entry)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries = map[object.Key]*entry{}
	}
	e := m.entries[key]
	if e == nil {
		e = &entry{}
	}
	if use(e); *e == (entry{}) {
		delete(m.entries, key)
	} else {
		m.entries[key] = e
	}
}

// lock keeps two passes of one object apart, should it move from one lane to another.
func (m *memory) lock(key object.Key) (unlock func()) {
	mine := make(chan struct{})
	for {
		var busy chan struct{}
		m.with(key, func(e *entry) {
			if busy = e.busy; busy == nil {
				e.busy = mine
			}
		})
		if busy == nil {
			break
		}
		<-busy
	}
	return func() {
		m.with(key, func(e *entry) { e.busy, e.reading = nil, false })
		close(mine)
	}
}

// mark keeps the news of a pending mark unless it brings its own.
func (m *memory) mark(key object.Key, next mark) {
	m.with(key, func(e *entry) {
		if !e.mark.dirty || next.at.After(e.mark.at) {
			e.mark = next
		}
	})
}

func (m *memory) take(key object.Key) (taken mark) {
	m.with(key, func(e *entry) { taken, e.mark, e.reading = e.mark, mark{}, e.mark.dirty })
	return taken
}

func (m *memory) dirty(key object.Key) (dirty bool) {
	m.with(key, func(e *entry) { dirty = e.mark.dirty || e.reading })
	return dirty
}

// unknownVersion is newer than any that the cache has.
const unknownVersion = "unknown"

func (m *memory) saw(key object.Key, resourceVersion string) {
	m.with(key, func(e *entry) { e.newest = resourceVersion })
}

func (m *memory) newest(key object.Key) (resourceVersion string) {
	m.with(key, func(e *entry) { resourceVersion = e.newest })
	return resourceVersion
}

func (m *memory) vouch(obj *object.Object, since time.Time) {
	m.with(obj.Key(), func(e *entry) {
		if e.vouched.IsZero() || e.uid != obj.UID {
			e.vouched, e.uid = since, obj.UID
		}
	})
}

func (m *memory) vouched(obj *object.Object) (since time.Time) {
	m.with(obj.Key(), func(e *entry) {
		if e.uid == obj.UID {
			since = e.vouched
		}
	})
	return since
}

func (m *memory) forget(key object.Key) {
	m.with(key, func(e *entry) { *e = entry{reading: e.reading, busy: e.busy} })
}
