package controller

import (
	"maps"
	"slices"
	"time"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/internal/values"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// This file decides what may be shown of AWS's words. Only secrets that this process has read can be scrubbed,
// and a stack can hold earlier ones.

// remember tells the scrubber the secrets behind inputs, also under the stamps that status has them with.
func (p *pass) remember(inputs string) {
	names := []string{inputs}
	if applied := p.status.Applied; applied != nil {
		names = append(names, applied.Inputs)
	}
	if attempt := p.status.Attempt; attempt != nil {
		names = append(names, attempt.Inputs)
	}
	for _, name := range names {
		if stack.SameChoices(name, inputs) {
			p.scrubber.Remember(p.obj.Key(), name, p.resolved.Secrets)
		}
	}
}

// vouch notes when status first proves that the stack holds no secrets but the current ones. Any that it gets
// from then on pass through this process.
func (p *pass) vouch() {
	current := func(inputs string) bool {
		return !stack.HoldsSecrets(inputs) || stack.SameChoices(inputs, p.want.Inputs)
	}
	switch attempt, applied := p.status.Attempt, p.status.Applied; {
	case attempt != nil && !current(attempt.Inputs):
	case attempt != nil && attempt.Operation == v1alpha1.OperationCreate && p.status.StackID != "" && attempt.StartedAt != nil:
		p.memory.vouch(p.obj, attempt.StartedAt.Time)
	case applied != nil && applied.Digest != "" && current(applied.Inputs) &&
		(attempt == nil || attempt.Operation == v1alpha1.OperationUpdate || attempt.Operation == v1alpha1.OperationPlan):
		p.memory.vouch(p.obj, p.Now())
	}
}

// safe makes text from AWS fit for status and logs.
func (p *pass) safe(text string) string {
	return stack.Clip(p.scrubber.Scrub(p.obj.Key(), text), maxReason)
}

// safeReason is safe for what a resource said, which may repeat secrets older than the current ones.
func (p *pass) safeReason(text string) string {
	p.vouch()
	return stack.Clip(p.reason(p.obj, p.status, text, p.Now(), false), maxReason)
}

// reason scrubs what a resource said at some time, or withholds it if the stack may have held other secrets then.
// secretive says to expect secrets even if the spec names none.
func (r *Reconciler) reason(obj *object.Object, status *v1alpha1.ObjectStatus, text string, at time.Time, secretive bool) string {
	secretive = secretive || status.HeldSecrets ||
		slices.ContainsFunc(obj.Options.ValuesFrom, func(from v1alpha1.ValueFrom) bool { return from.SecretKeyRef != nil })
	if since := r.memory.vouched(obj); secretive && !stack.StockReason(text) && (since.IsZero() || at.Before(since)) {
		return values.Withheld
	}
	return r.scrubber.Reason(obj.Key(), status, text)
}

func takesSecrets(m *model.Model) (takes bool) {
	if m != nil {
		m.Spec.Walk(func(f *model.Field) { takes = takes || f.Secret })
	}
	return takes
}

// mayShowValues reports whether neither side of a plan can hold a secret.
func (p *pass) mayShowValues() bool {
	applied := p.status.Applied
	if stack.HoldsSecrets(p.want.Inputs) || applied != nil && stack.HoldsSecrets(applied.Inputs) {
		return false
	}
	known := applied != nil && applied.Digest != "" && applied.StackVersion == p.live.Version
	return known || !masksParameters(p.live)
}

// noteFoundSecrets marks a stack with NoEcho parameters that status has no record of sending to.
func (p *pass) noteFoundSecrets(live *stack.Stack) {
	found := p.status.StackID == "" || p.status.Attempt == nil && p.status.Applied == nil
	if found && masksParameters(live) {
		p.status.HeldSecrets = true
	}
}

func masksParameters(live *stack.Stack) bool {
	return slices.Contains(slices.Collect(maps.Values(live.Parameters)), "****")
}
