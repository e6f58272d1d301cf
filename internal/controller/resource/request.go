package resource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws-operator/aws-operator/internal/driver"
	"github.com/aws-operator/aws-operator/internal/guardrail"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/policy"
	"github.com/aws-operator/aws-operator/internal/redact"
	"github.com/aws-operator/aws-operator/internal/registry"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// request is what a reconcile starts from.
type request struct {
	obj     *object.Object
	refresh refreshRequest
	// model is nil if the kind has none; modelProblem then says why.
	model        *registry.Compiled
	modelProblem *stack.Problem
	// kindWantedBy names a ModelDefinition that waits to replace the object's built-in kind.
	kindWantedBy string
	driver       driver.Driver
	policy       policy.Effective
	// policyErr says why the namespace or the Guardrails are missing from the policy. Only letting go of a stack works without.
	policyErr error
	// deletionProtection is what status.deletionProtection is to be.
	deletionProtection *v1alpha1.DeletionProtection
	secrets            *redact.Secrets
	// kindTerminating is true if the object is deleted because its CRD is.
	kindTerminating bool
	// recreateLost is true if a retry has come while status said StackLost.
	recreateLost bool
	// unstored is true in a preview of an edit, whose spec is ahead of its generation.
	unstored bool
}

// newRequest returns a request that is fit for reporting the error, too.
func (r *Reconciler) newRequest(ctx context.Context, obj *object.Object, refresh refreshRequest) (in request, err error) {
	in = request{obj: obj, refresh: refresh, driver: driver.Default{}, secrets: r.states.secretsOf(obj)}
	kind := r.Kinds.Get(obj.Kind)
	in.kindWantedBy = kind.WantedBy
	switch in.model, err = kind.Model(); {
	case err != nil:
		in.modelProblem = modelMissing("The model of the kind %s does not compile, so the stack is left as it is. Mend its ModelDefinition: %v", obj.Kind, err)
	case in.model == nil:
		in.modelProblem = modelMissing("No ModelDefinition defines the kind %s, so the stack is left as it is. Apply the model again.", obj.Kind)
	case in.model.Driver != "":
		in.driver = r.Drivers[in.model.Driver]
	}
	in.policy, in.deletionProtection, in.policyErr = r.resolvePolicy(ctx, obj, in.stateful())
	in.recreateLost = r.noteRecreateRequest(in)
	if obj.Observes {
		in.deletionProtection = nil
	}
	if in.policy.Taker, err = r.findTaker(ctx, obj); err != nil && obj.Deleting() && !in.policy.Retain {
		return in, err
	}
	if !obj.Deleting() {
		in.policy.Move, err = r.checkPredecessor(ctx, in)
		return in, err
	}
	// Deleting a CRD deletes its objects, and nobody means by that to delete every stack of the kind.
	in.kindTerminating, err = r.Store.KindTerminating(ctx, obj.Kind)
	return in, err
}

func (r *Reconciler) resolvePolicy(ctx context.Context, obj *object.Object, stateful bool) (policy.Effective, *v1alpha1.DeletionProtection, error) {
	var namespaceErr error
	namespace := r.Sources.CachedNamespace(obj.Namespace)
	// A pin is for good, so it must not rest on a cache that has yet to see the namespace's role.
	if namespace == nil || obj.Status.Target == nil || obj.StatusUnverified() {
		namespace, namespaceErr = r.Sources.Namespace(ctx, obj.Namespace)
	}
	guardrails, guardrailsErr := r.Guardrails.Current()
	notAllowed := errors.Is(guardrailsErr, guardrail.ErrNotAllowed)
	if notAllowed {
		guardrails = recordedGuardrails(&obj.Status)
	}
	effective := policy.Resolve(r.Flags, policy.ParseNamespace(namespace), obj).WithGuardrails(guardrails)
	// An override can put data into a kind that has none of its own.
	stateful = stateful || len(effective.Guardrails) > 0 && mayRunOverride(obj)
	protection := effective.DeletionProtection(obj, stateful, namespaceErr == nil && guardrailsErr == nil, r.Clock.Now(), r.TimeScale)
	if notAllowed {
		return effective, protection, namespaceErr
	}
	return effective, protection, cmp.Or(namespaceErr, guardrailsErr)
}

// recordedGuardrails stands in for those that status shows to have applied, so that a restart without the right to
// list them does not lift them.
func recordedGuardrails(status *v1alpha1.ObjectStatus) (set guardrail.Set) {
	names := slices.Clone(status.ViolatedGuardrails)
	if p := status.DeletionProtection; p != nil && p.ExpiresAt == nil {
		names = append(names, p.Guardrail)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		set = append(set, guardrail.Unlisted(name))
	}
	return set
}

func modelMissing(format string, args ...any) *stack.Problem {
	return &stack.Problem{Reason: v1alpha1.ReasonModelMissing, Stalled: true, Message: fmt.Sprintf(format, args...)}
}

// initialTarget is the target of an object for which nothing has been done yet.
func (in request) initialTarget() target {
	status := in.obj.Status.DeepCopy()
	status.AwaitedBy = in.policy.Taker
	if in.policy.SkipResources == "" && in.policy.RetainResources == "" {
		status.HandledResources = ""
	}
	return target{stored: in.obj, status: status}
}

// retryPending reports whether the retry annotation has a value that was not yet acted on.
func (in request) retryPending(status *v1alpha1.ObjectStatus) bool {
	return in.policy.RetryToken != "" && in.policy.RetryToken != status.HandledRetry
}

// bringDriftCheckForward is a part of what a retry does.
func (in request) bringDriftCheckForward(status *v1alpha1.ObjectStatus) {
	if in.retryPending(status) && status.Drift != nil {
		status.Drift.CheckedAt, status.Drift.RepairTried = nil, false
	}
}

func (in request) markRetryHandled(status *v1alpha1.ObjectStatus) {
	if in.retryPending(status) {
		status.HandledRetry = in.policy.RetryToken
	}
}

func (in request) cancelPending(status *v1alpha1.ObjectStatus) bool {
	return in.policy.CancelToken != "" && in.policy.CancelToken != status.HandledCancel
}

// useUpCancel keeps a cancel that finds no update running from cancelling a later one.
func (in request) useUpCancel(status *v1alpha1.ObjectStatus, live *stack.Stack) {
	if in.cancelPending(status) && !stack.UpdateRunning(live, status.Attempt) {
		status.HandledCancel = in.policy.CancelToken
	}
}

func (in request) mayAdopt(live *stack.Stack) bool {
	return live.Owner == stack.Unowned && in.policy.Adopt && in.policy.AdoptionAllowed && !in.policy.Move.Waits()
}

// stateful takes a kind without a model for one that holds data.
func (in request) stateful() bool { return in.model == nil || in.model.Stateful }

// conditions speaks for the generation that the reconcile began with, even if a later one has been read since.
func (in request) conditions(status *v1alpha1.ObjectStatus, now time.Time) object.Conditions {
	return object.Conditions{List: &status.Conditions, Generation: in.obj.Generation, Now: now}
}

// mayRunOverride also holds for a protected stack while an edit, which may have removed the override, is not applied.
func mayRunOverride(obj *object.Object) bool {
	fields, _ := obj.Fields()
	name, _ := fields[model.FieldTemplateName].(string)
	protection := obj.Status.DeletionProtection
	return name != "" || protection != nil && protection.ExpiresAt == nil && !obj.Ready()
}
