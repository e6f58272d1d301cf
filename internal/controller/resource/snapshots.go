package resource

import (
	"context"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/stack"
)

// checkSnapshots refuses a snapshot that the namespace may not restore. One that the stack has already started from
// is not judged again, since it may be gone by now, and its permission too.
func (r *Reconciler) checkSnapshots(ctx context.Context, in request, want desired, done result) error {
	targets, err := want.object.Values.Targets(in.obj.Name, in.obj.Namespace, r.Cluster)
	if err != nil {
		return stack.Invalid(err)
	}
	for _, t := range targets {
		restored := done.stack != nil && done.stack.Parameters[t.Field.Parameter] == t.Value
		if !t.Field.Reach.IsSnapshot() || restored || in.policy.MayImport(t.Value) {
			continue
		}
		readTags := done.client.DBSnapshotTags
		if t.Field.Reach == model.ReachDBClusterSnapshot {
			readTags = done.client.DBClusterSnapshotTags
		}
		tags, err := readTags(ctx, t.Value)
		if err != nil {
			return err
		}
		if err := in.policy.CheckSnapshot(t, tags); err != nil {
			in.markRetryHandled(done.status)
			return err
		}
	}
	return nil
}
