package controller

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// maxMessage keeps a condition readable, and far below the API server's limit.
const maxMessage = 4096

// conditions edits a list of conditions on behalf of one generation.
type conditions struct {
	list       *[]metav1.Condition
	generation int64
	now        time.Time
}

func (c conditions) set(kind string, status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(c.list, metav1.Condition{
		Type: kind, Status: status, Reason: reason, Message: stack.Clip(message, maxMessage),
		ObservedGeneration: c.generation, LastTransitionTime: metav1.NewTime(c.now.Truncate(time.Second)),
	})
}

// flag keeps a condition only while it is true, as kstatus has it for the abnormal ones.
func (c conditions) flag(kind string, on bool, reason, message string) {
	if on {
		c.set(kind, metav1.ConditionTrue, reason, message)
	} else {
		meta.RemoveStatusCondition(c.list, kind)
	}
}

// health sets Ready, Reconciling and Stalled.
func (c conditions) health(d stack.Decision) {
	ready := metav1.ConditionFalse
	if d.Health == stack.Ready {
		ready = metav1.ConditionTrue
	}
	c.set(v1alpha1.ConditionReady, ready, d.Reason, d.Message)
	c.flag(v1alpha1.ConditionReconciling, d.Health == stack.Progressing, d.Reason, d.Message)
	c.flag(v1alpha1.ConditionStalled, d.Health == stack.Stalled, d.Reason, d.Message)
}

// conditions speaks for the generation that the pass began with, even if a later one has been read since.
func (p *pass) conditions() conditions {
	return conditions{&p.status.Conditions, p.generation, p.Now()}
}

// summarise derives the conditions from the decision.
func (p *pass) summarise() {
	p.status.ObservedGeneration = p.generation
	p.conditions().health(p.decision)

	reason := v1alpha1.ReasonTemplateChanged
	message := "The operator or the model has changed since the stack was last updated. " +
		"The next edit applies the new template, and so does: " + stack.RetryCommand(p.want.Identity)
	if p.decision.Purpose == v1alpha1.PurposeRollout {
		message = "The stack is being updated to the new template."
	} else if culprit := p.rollout.haltedBy(); culprit != "" {
		reason, message = v1alpha1.ReasonRolloutHalted, "The rollout has halted, because the update of "+culprit+" failed. Mend and retry that object."
	}
	p.conditions().flag(v1alpha1.ConditionOutdated, p.decision.Outdated, reason, message)
}

// The reasons that need no Event, as the stack's own tell their story, and those that need no Warning.
var (
	routine = map[string]bool{
		v1alpha1.ReasonApplied: true, v1alpha1.ReasonCreating: true, v1alpha1.ReasonUpdating: true,
		v1alpha1.ReasonPlanning: true, v1alpha1.ReasonRollingBack: true, v1alpha1.ReasonDeleting: true,
	}
	harmless = map[string]bool{
		v1alpha1.ReasonUpdatePending: true, v1alpha1.ReasonAwaitingApproval: true,
		v1alpha1.ReasonSuspended: true, v1alpha1.ReasonWaitingForInput: true,
	}
)

// announce logs and records what the written status says that the earlier one did not.
func (p *pass) announce(ctx context.Context) {
	if p.client != nil && p.status.ResourceStatus != p.first.ResourceStatus && p.status.StackID != "" && !p.Notifier.Listening(p.client) {
		// No message will tell of this.
		p.Recorder.Stack(p.obj, stack.Event{
			StackID: p.status.StackID, Status: stack.Status(p.status.ResourceStatus), Reason: p.status.ResourceStatusReason, OfStack: true, Time: p.Now(),
		})
	}
	changed := func(kind string) *metav1.Condition {
		before, after := meta.FindStatusCondition(p.first.Conditions, kind), meta.FindStatusCondition(p.status.Conditions, kind)
		if after != nil && before != nil && before.Reason == after.Reason {
			return nil
		}
		return after
	}
	if ready := changed(v1alpha1.ConditionReady); ready != nil {
		logr.FromContextOrDiscard(ctx).Info(ready.Message, "reason", ready.Reason)
		if !routine[ready.Reason] {
			p.Recorder.Event(p.obj, !harmless[ready.Reason], ready.Reason, ready.Message)
		}
	}
	if drifted := changed(v1alpha1.ConditionDrifted); drifted != nil && drifted.Status == metav1.ConditionTrue {
		p.Recorder.Event(p.obj, true, drifted.Reason, drifted.Message)
	}
}
