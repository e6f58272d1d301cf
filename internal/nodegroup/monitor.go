package nodegroup

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/object"
)

// Monitor reads the sizes of all node groups in batches, and reports those that changed.
type Monitor struct {
	changed func(object.Key)
	soon    chan struct{}

	mu      sync.Mutex
	groups  map[object.Key]*tracked
	reading map[*cloud.Client]bool
}

// tracked is replaced, never changed, so that a slow batch can tell that its reading is out of date.
type tracked struct {
	client *cloud.Client
	name   string
	size   cloud.Group
	known  bool
}

// NewMonitor returns a monitor that calls changed with each object whose group has another size.
func NewMonitor(changed func(object.Key)) *Monitor {
	return &Monitor{changed: changed, soon: make(chan struct{}, 1), groups: map[object.Key]*tracked{}, reading: map[*cloud.Client]bool{}}
}

// Forget stops reading an object's group.
func (m *Monitor) Forget(key object.Key) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.groups, key)
}

func (m *Monitor) track(key object.Key, client *cloud.Client, name string) (cloud.Group, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if t := m.groups[key]; t != nil && t.client == client && t.name == name {
		return t.size, t.known
	}
	m.groups[key] = &tracked{client: client, name: name}
	m.hurry()
	return cloud.Group{}, false
}

func (m *Monitor) record(key object.Key, size cloud.Group) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if t := m.groups[key]; t != nil {
		m.groups[key] = &tracked{client: t.client, name: t.name, size: size, known: true}
	}
	if size.InService != size.Desired {
		m.hurry()
	}
}

func (m *Monitor) hurry() {
	select {
	case m.soon <- struct{}{}:
	default:
	}
}

// Run reads all groups at each period, and once more shortly after a group is new or resized.
func (m *Monitor) Run(ctx context.Context, period time.Duration) {
	var readers sync.WaitGroup
	defer readers.Wait()
	due := time.Now().Add(period)
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.soon:
			if early := time.Now().Add(period / 12); early.Before(due) {
				due = early
			}
		case <-time.After(time.Until(due)):
			due = time.Now().Add(period)
			// Each client reads on its own, so that one account's outage holds up no other.
			for client, batch := range m.claim() {
				readers.Go(func() { m.read(ctx, client, batch) })
			}
		}
	}
}

// claim groups what is tracked by client, leaving out clients whose last read has not ended.
func (m *Monitor) claim() map[*cloud.Client]map[object.Key]*tracked {
	m.mu.Lock()
	defer m.mu.Unlock()
	batches := map[*cloud.Client]map[object.Key]*tracked{}
	for key, t := range m.groups {
		if !m.reading[t.client] {
			m.reading[t.client], batches[t.client] = true, map[object.Key]*tracked{}
		}
		if batch := batches[t.client]; batch != nil {
			batch[key] = t
		}
	}
	return batches
}

func (m *Monitor) read(ctx context.Context, client *cloud.Client, batch map[object.Key]*tracked) {
	names := make([]string, 0, len(batch))
	for _, t := range batch {
		names = append(names, t.name)
	}
	sizes, err := client.DescribeGroups(ctx, names)
	if err != nil && ctx.Err() == nil {
		logr.FromContextOrDiscard(ctx).Error(err, "Cannot read the sizes of node groups", "location", client.At.String())
	}
	var changed []object.Key
	m.mu.Lock()
	delete(m.reading, client)
	for key, t := range batch {
		if size, ok := sizes[t.name]; ok && m.groups[key] == t && (!t.known || size != t.size) {
			m.groups[key] = &tracked{client: client, name: t.name, size: size, known: true}
			changed = append(changed, key)
		}
	}
	m.mu.Unlock()
	for _, key := range changed {
		m.changed(key)
	}
}
