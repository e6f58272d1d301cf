package resource

import (
	"cmp"
	"context"
	"fmt"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/stack"
)

// checkSnapshots refuses a snapshot that the namespace may not restore, and a change of it, which would replace the
// database. One that the stack has started from is not judged again, since it may be gone by now, and its permission too.
func checkSnapshots(ctx context.Context, in request, want desired, done result) error {
	for _, f := range in.model.Spec.Find(func(f *model.Field) bool { return f.Reach.IsSnapshot() }) {
		id, isSent := want.output.Parameters[f.Parameter]
		if done.stack != nil && isSent {
			if was, declared := done.stack.Parameters[f.Parameter]; declared && was != id {
				return stack.Invalid(fmt.Errorf("spec.%s is %q, but the stack has %q, and a change would replace the database. "+
					"Put that back, or restore into a new object", f.Path, id, was))
			} else if declared {
				continue
			}
		}
		// The template may read the field with CEL, and so have no such parameter.
		if id = cmp.Or(id, want.object.Values.Text(f.Path)); id == "" || in.policy.MayImport(id) {
			continue
		}
		readTags := done.client.DBSnapshotTags
		if f.Reach == model.ReachDBClusterSnapshot {
			readTags = done.client.DBClusterSnapshotTags
		}
		tags, err := readTags(ctx, id)
		if err != nil {
			return err
		}
		if err := in.policy.CheckSnapshot(f.Path, id, tags); err != nil {
			in.markRetryHandled(done.status)
			return err
		}
	}
	return nil
}
