package nodegroup

import (
	"context"
	"fmt"
	"time"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/driver"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

const pathDesired = "autoScalingGroup.desiredCapacity"

// nextStep is the wait after a status that could not be written. One that was written is followed up at once.
const nextStep = 250 * time.Millisecond

// Created leaves the spec's size to be set once the group exists.
func (*nodeGroups) Created() *v1alpha1.Live { return &v1alpha1.Live{} }

// BlocksRepair holds a repair that would change the group's size by putting the spec's bounds back.
func (*nodeGroups) BlocksRepair(obj driver.Object, status *v1alpha1.ObjectStatus) string {
	live, least, most := status.Live, obj.Number("autoScalingGroup.minSize"), obj.Number("autoScalingGroup.maxSize")
	if live != nil && !live.Missing && (least != nil && live.DesiredCapacity < *least || most != nil && live.DesiredCapacity > *most) {
		return "A repair would resize the group, so it waits. Widen spec.autoScalingGroup.minSize and maxSize."
	}
	return ""
}

// Sync applies a changed desired capacity once. What keeps it from that comes back as a *stack.Problem.
func (d *nodeGroups) Sync(ctx context.Context, obj driver.Object, stackChanged bool) (*v1alpha1.Live, error) {
	live := obj.Status.Live.DeepCopy()
	at, ok := targetOf(obj.AWS, obj.Status)
	if !ok {
		return live, nil
	}
	if at.name == "" {
		// Serve ran before the stack was begun, and the stack now waits for the join hook: only a reading wakes the object.
		d.monitor.track(obj.Key, at)
		return live, nil
	}
	if stackChanged {
		// An operation can move the group's bounds, or make the group again.
		d.monitor.amend(obj.Key, func(r *reading) { r.stale = true })
	}
	seen, want := d.monitor.track(obj.Key, at), obj.Number(pathDesired)
	switch {
	case live.Missing && (stackChanged || seen.stale):
		return live, waitForReading(seen)
	case live.Missing:
		return live, &stack.Problem{Reason: v1alpha1.ReasonGroupMissing, Stalled: true, Message: groupMissing(at.name)}
	case want == nil:
		live.Requested = nil
		return live, nil
	case live.Requested != nil && *live.Requested == *want:
		return live, nil
	case !seen.current() || seen.group == nil || seen.group.ARN != live.GroupARN:
		return live, waitForReading(seen)
	}
	if err := d.setSize(ctx, obj, seen, live, *want); err != nil {
		return live, err
	}
	live.Requested, live.DesiredCapacity = want, *want
	return live, nil
}

func groupMissing(name string) string {
	return "Auto Scaling group " + name + " was deleted outside CloudFormation. Set spec.stack.drift to Repair to bring it back."
}

// waitForReading needs no timer, as the monitor wakes the object.
func waitForReading(seen reading) error {
	if seen.err != nil {
		return seen.err
	}
	return &stack.Problem{Reason: v1alpha1.ReasonUpdating, Message: "The group's size is set after the next read of Auto Scaling."}
}

func (d *nodeGroups) setSize(ctx context.Context, obj driver.Object, seen reading, live *v1alpha1.Live, size int32) error {
	group := *seen.group
	switch {
	case size < group.Min || size > group.Max:
		return &stack.Problem{Reason: v1alpha1.ReasonSizeOutOfBounds, Stalled: true, Message: fmt.Sprintf(
			"The desired capacity %d is outside the group's bounds of %d to %d, so the group stays at %d. "+
				"Widen spec.autoScalingGroup.minSize and maxSize, or choose a size within them.", size, group.Min, group.Max, group.Desired)}
	case size == group.Desired && d.Scheduler.Clock.Since(seen.at) < d.monitor.fast:
		// After an older reading, an autoscaler may have moved it.
		return nil
	}
	// This comes first, so that an edit which a Guardrail refuses can be undone without any resize.
	client, err := obj.Writer(ctx)
	if err != nil {
		return err
	}
	if live.Requested != nil {
		// The last size must leave status before the call. If the call's record were lost, undoing the edit would do nothing.
		live.Requested = nil
		return &stack.Problem{Reason: v1alpha1.ReasonUpdating, Recheck: nextStep, Message: fmt.Sprintf("Setting the group's size to %d.", size)}
	}
	if err := client.SetDesiredCapacity(ctx, group.Name, size); err != nil {
		return err
	}
	group.Desired = size
	d.monitor.amend(obj.Key, func(r *reading) { r.group = &group })
	return nil
}

// withGroup returns status.live with what a reading says of the group itself. group is nil if it is missing.
func withGroup(live *v1alpha1.Live, group *cloud.Group) *v1alpha1.Live {
	if group == nil {
		// A group that is made again starts at minSize, so the spec's size is due once more.
		return &v1alpha1.Live{Missing: true}
	}
	next := live.DeepCopy()
	if live.GroupARN != "" && live.GroupARN != group.ARN {
		next.Requested = nil
	}
	next.GroupARN, next.Missing, next.DesiredCapacity = group.ARN, false, group.Desired
	next.InService = group.Count(func(i cloud.Instance) bool { return i.State == cloud.InService })
	next.UpToDate = new(group.Count(func(i cloud.Instance) bool { return !i.Leaving() && !i.Outdated }))
	return next
}
