package resource

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/aws-operator/aws-operator/internal/driver"
	"github.com/aws-operator/aws-operator/internal/stack"
)

// serve lets the driver do what AWS waits for. It precedes the read of the stack, so that no failure there holds it up.
func (r *Reconciler) serve(ctx context.Context, in request, at target, want desired) target {
	pinned := at.status.Target
	if in.model == nil || in.model.Driver == "" || pinned == nil || at.client == nil && in.obj.StatusUnverified() {
		return at
	}
	// Neither a namespace nor Guardrails that cannot be read are a reason to let a hook time out.
	client := r.Cloud.Client(stack.LocationOf(pinned), pinned.RoleARN)
	obj := driver.Served{Stored: in.obj, Status: at.status, Notice: want.filled.Notice, AWS: client, Hooks: client}
	if want.object != nil {
		obj.Values = want.object.Values
	}
	report := in.driver.Serve(ctx, obj)
	at.status = at.status.DeepCopy()
	at.status.Live = report.Live
	if c := report.Condition; c.Status != "" {
		in.conditions(at.status, r.Clock.Now()).Set(c.Type, c.Status, c.Reason, clip(c.Message))
	} else {
		meta.RemoveStatusCondition(&at.status.Conditions, c.Type)
	}
	if report.CancelCause != "" && r.recorder(at.status).MarkHarmful(clip(report.CancelCause)) {
		// An earlier retry must not send the update again, even if an outsider cancels the update before the operator does.
		in.markRetryHandled(at.status)
	}
	for _, e := range report.Events {
		if e.Repeats {
			r.Recorder.Warn(in.obj, e.Reason, clip(e.Message))
		} else {
			r.Recorder.Event(in.obj, e.Warning, e.Reason, clip(e.Message))
		}
	}
	return at
}
