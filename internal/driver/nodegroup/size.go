package nodegroup

import (
	"context"
	"fmt"
	"strconv"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/driver"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

const (
	pathDesired = "autoScalingGroup.desiredCapacity"
	outputGroup = "autoScalingGroupName"
)

func (s spec) number(path string) *int32 {
	n, err := strconv.ParseInt(s.Values.Text(path), 10, 32)
	if err != nil {
		return nil
	}
	return new(int32(n))
}

// Created leaves the spec's size to be set once the group exists.
func (nodeGroups) Created() *v1alpha1.Live { return &v1alpha1.Live{} }

// BlocksRepair holds a repair that would change the group's size by putting the spec's bounds back.
func (nodeGroups) BlocksRepair(obj driver.Object, live *v1alpha1.Live) string {
	s := spec{obj.Resolved}
	least, most := s.number("autoScalingGroup.minSize"), s.number("autoScalingGroup.maxSize")
	if live != nil && (least != nil && live.DesiredCapacity < *least || most != nil && live.DesiredCapacity > *most) {
		return "A repair would resize the group, so it waits. Widen spec.autoScalingGroup.minSize and maxSize."
	}
	return ""
}

// Sync applies a changed desired capacity once. A size outside the group's bounds comes back as a *stack.Problem.
func (d nodeGroups) Sync(ctx context.Context, obj driver.Object, status *v1alpha1.ObjectStatus, stackChanged bool) (*v1alpha1.Live, error) {
	name, live := status.Outputs[outputGroup], status.Live.DeepCopy()
	if name == "" || live == nil {
		return live, nil
	}
	want := spec{obj.Resolved}.number(pathDesired)
	if want == nil {
		live.Requested = nil
	}
	pending := want != nil && (live.Requested == nil || *live.Requested != *want)
	group, known := d.track(obj.Key, obj.AWS, name)
	// An operation can move the group's bounds, and the size with them.
	if pending || stackChanged {
		groups, err := obj.AWS.DescribeGroups(ctx, []string{name})
		if err != nil {
			return live, err
		}
		if group, known = groups[name]; !known && pending {
			return live, lookupFailed(false, "Auto Scaling group %s does not exist, so its size cannot be set. Set spec.stack.drift to Repair to bring it back.", name)
		}
	}
	var err error
	if pending {
		if err = setSize(ctx, obj, name, group, *want); err == nil {
			live.Requested, group.Desired = want, *want
		}
	}
	if known {
		live.DesiredCapacity, live.InService = group.Desired, group.InService
	}
	if known && (pending || stackChanged) {
		d.record(obj.Key, group)
	}
	return live, err
}

func setSize(ctx context.Context, obj driver.Object, name string, group cloud.Group, size int32) error {
	switch {
	case size < group.Min || size > group.Max:
		return &stack.Problem{Reason: v1alpha1.ReasonSizeOutOfBounds, Stalled: true, Message: fmt.Sprintf(
			"The desired capacity %d is outside the group's bounds of %d to %d, so the group stays at %d. "+
				"Widen spec.autoScalingGroup.minSize and maxSize, or choose a size within them.", size, group.Min, group.Max, group.Desired)}
	case size == group.Desired:
		return nil
	}
	client, err := obj.Writer(ctx)
	if err != nil {
		return err
	}
	return client.SetDesiredCapacity(ctx, name, size)
}
