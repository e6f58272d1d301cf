package nodegroup

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/schedule"
)

// monitor reads the sizes of all node groups in batches, and reports those that changed.
type monitor struct {
	changed func(object.Key)
	period  time.Duration
	readers *schedule.Queue[cloud.Reader]

	mu     sync.Mutex
	groups map[object.Key]*tracked
}

// tracked is replaced, never changed, so that a slow batch can tell that its reading is out of date.
type tracked struct {
	aws   cloud.Reader
	name  string
	size  cloud.Group
	known bool
}

// Forget stops reading an object's group.
func (m *monitor) Forget(key object.Key) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.groups, key)
}

func (m *monitor) track(key object.Key, aws cloud.Reader, name string) (cloud.Group, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if t := m.groups[key]; t != nil && t.aws == aws && t.name == name {
		return t.size, t.known
	}
	m.groups[key] = &tracked{aws: aws, name: name}
	m.readSoon(aws)
	return cloud.Group{}, false
}

func (m *monitor) record(key object.Key, size cloud.Group) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if t := m.groups[key]; t != nil {
		m.groups[key] = &tracked{aws: t.aws, name: t.name, size: size, known: true}
		if size.InService != size.Desired {
			m.readSoon(t.aws)
		}
	}
}

func (m *monitor) readSoon(aws cloud.Reader) { m.readers.AddAfter(aws, m.period/12, schedule.Normal) }

// read describes one client's groups, at each period for as long as it has any.
func (m *monitor) read(ctx context.Context, aws cloud.Reader) (schedule.Result, error) {
	m.mu.Lock()
	batch := maps.Clone(m.groups)
	m.mu.Unlock()
	var names []string
	for _, t := range batch {
		if t.aws == aws {
			names = append(names, t.name)
		}
	}
	if len(names) == 0 {
		return schedule.Result{}, nil
	}
	sizes, err := aws.DescribeGroups(ctx, names)
	if err != nil {
		logr.FromContextOrDiscard(ctx).Error(err, "Cannot read the sizes of node groups", "groups", names)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for key, t := range batch {
		if size, ok := sizes[t.name]; ok && t.aws == aws && m.groups[key] == t && (!t.known || size != t.size) {
			m.groups[key] = &tracked{aws: aws, name: t.name, size: size, known: true}
			m.changed(key)
		}
	}
	return schedule.Result{After: m.period}, nil
}
