package campaign

import (
	"context"
	"strings"
	"time"

	"github.com/aws-operator/aws-operator/internal/driver"
	"github.com/aws-operator/aws-operator/internal/sandbox"
)

const (
	// A Node is Ready bootTime after its launch, and its pod takes gracePeriod to stop.
	bootTime    = 20 * time.Second
	gracePeriod = 5 * time.Second
)

// nodes are the cluster's Nodes, each with one pod. They follow the sandbox's instances.
type nodes struct {
	w          *world
	byInstance map[string]*node
	// changed is the running operator's watch.
	changed func(instance string)
	// blockedUntil is when a PodDisruptionBudget stops refusing evictions.
	blockedUntil time.Time
}

type node struct {
	driver.Node
	instance sandbox.Instance
	// stackID is looked up once the drain hook holds the instance.
	stackID             string
	launched, evictedAt time.Time
	// held is how long the drain hook has held the instance while the operator could have answered.
	held time.Duration
}

func (n *node) hasPod(now time.Time) bool {
	return n.Ready && (n.evictedAt.IsZero() || now.Sub(n.evictedAt) < gracePeriod)
}

// follow runs after d has passed.
func (all *nodes) follow(d time.Duration) {
	w, next := all.w, map[string]*node{}
	for _, instance := range w.aws.Instances() {
		n := all.byInstance[instance.ID]
		if n == nil {
			n = &node{Node: driver.Node{Name: instance.ID}, launched: w.now}
		}
		next[instance.ID], n.instance = n, instance
		if !n.Ready && instance.ImageID != badImage && w.now.Sub(n.launched) >= bootTime && !strings.HasPrefix(instance.LifecycleState, "Terminating") {
			n.Ready = true
			all.announce(instance.ID)
		}
		if instance.ImageID == badImage && w.now.Sub(n.launched) >= joinTimeout {
			s := w.subjects[1]
			s.update.harmful = true
			// No cancel is sent while suspended, or at a former leader's update, but the update is not repeated either.
			if obj := w.cluster.stored[s.key]; obj != nil && obj.Options.Suspend || s.update.late {
				s.cancelAsked = true
			}
		}
		if instance.LifecycleState == "Terminating:Wait" {
			w.checkHookIsServed(n, d)
		}
	}
	all.byInstance = next
}

func (all *nodes) announce(instance string) {
	if all.w.operator != nil && all.changed != nil {
		all.changed(instance)
	}
}

func (*nodes) Denied(context.Context) ([]string, error) { return nil, nil }

func (all *nodes) Watch(changed func(string)) error {
	if !all.w.formerActs {
		all.changed = changed
	}
	return nil
}

func (all *nodes) Of(instance string) (driver.Node, bool) {
	if n := all.byInstance[instance]; n != nil && n.Ready {
		return n.Node, true
	}
	return driver.Node{}, false
}

func (all *nodes) Cordon(_ context.Context, name string, since time.Time) error {
	n, err := all.write("cordoning", name)
	if n != nil {
		all.w.require(n.instance.LifecycleState != "InService", drainsFirst, "%s is cordoned, though it stays", name)
		n.Cordoned, n.DrainingSince = true, since.Truncate(time.Second)
		all.announce(name)
	}
	return err
}

func (all *nodes) Evict(_ context.Context, name string) ([]driver.Pod, error) {
	n, err := all.write("evicting", name)
	switch {
	case n == nil || !n.hasPod(all.w.now):
		return nil, err
	case !n.evictedAt.IsZero():
	case all.w.now.Before(all.blockedUntil):
		return []driver.Pod{{Name: "shop/web", Refusal: "its budget allows no disruption"}}, nil
	default:
		all.w.require(n.Cordoned, drainsFirst, "the pod of %s is evicted before the cordon", name)
		n.evictedAt = all.w.now
	}
	return []driver.Pod{{Name: "shop/web"}}, nil
}

// write returns the Node to change; nil if the write fails or the Node has gone.
func (all *nodes) write(what, name string) (*node, error) {
	if err := all.w.reachWrite(what); err != nil {
		return nil, err
	}
	all.w.logf("    %s %s", what, name)
	return all.byInstance[name], nil
}
