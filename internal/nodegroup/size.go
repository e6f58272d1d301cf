package nodegroup

import (
	"context"
	"fmt"
	"strconv"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

const (
	pathDesired = "autoScalingGroup.desiredCapacity"
	outputGroup = "autoScalingGroupName"
)

func (s Spec) number(path string) *int32 {
	n, err := strconv.ParseInt(s.Values.Text(path), 10, 32)
	if err != nil {
		return nil
	}
	return new(int32(n))
}

// Found is status.live for a group that was found, not created. The spec's size counts as acted on, since
// the autoscaler has had the last word since.
func Found(spec Spec) *v1alpha1.Live { return &v1alpha1.Live{Requested: spec.number(pathDesired)} }

// WouldResize reports whether putting the spec's bounds back would change the group's size.
func WouldResize(spec Spec, live *v1alpha1.Live) bool {
	least, most := spec.number("autoScalingGroup.minSize"), spec.number("autoScalingGroup.maxSize")
	return live != nil && (least != nil && live.DesiredCapacity < *least || most != nil && live.DesiredCapacity > *most)
}

// Resize applies a changed desired capacity once, and brings status.live up to date. reread asks for a fresh
// size, as after an update. A size outside the group's bounds comes back as a *stack.Problem.
func (m *Monitor) Resize(ctx context.Context, client *cloud.Client, key object.Key, spec Spec, status *v1alpha1.ObjectStatus, reread bool) error {
	name, live := status.Outputs[outputGroup], status.Live
	if name == "" || live == nil {
		return nil
	}
	want := spec.number(pathDesired)
	if want == nil {
		live.Requested = nil
	}
	pending := want != nil && (live.Requested == nil || *live.Requested != *want)
	group, known := m.track(key, client, name)
	if pending || reread {
		groups, err := client.DescribeGroups(ctx, []string{name})
		if err != nil {
			return err
		}
		if group, known = groups[name]; !known && pending {
			return lookupFailed(false, "Auto Scaling group %s does not exist, so its size cannot be set. Set spec.stack.drift to Repair to bring it back.", name)
		}
	}
	var err error
	if pending {
		if err = setSize(ctx, client, name, group, *want); err == nil {
			live.Requested, group.Desired = want, *want
		}
	}
	if known {
		live.DesiredCapacity, live.InService = group.Desired, group.InService
	}
	if known && (pending || reread) {
		m.record(key, group)
	}
	return err
}

func setSize(ctx context.Context, client *cloud.Client, name string, group cloud.Group, size int32) error {
	switch {
	case size < group.Min || size > group.Max:
		return &stack.Problem{Reason: v1alpha1.ReasonSizeOutOfBounds, Stalled: true, Message: fmt.Sprintf(
			"The desired capacity %d is outside the group's bounds of %d to %d, so the group stays at %d. "+
				"Widen spec.autoScalingGroup.minSize and maxSize, or choose a size within them.", size, group.Min, group.Max, group.Desired)}
	case size == group.Desired:
		return nil
	}
	return client.SetDesiredCapacity(ctx, name, size)
}
