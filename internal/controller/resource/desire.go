package resource

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"strings"

	"github.com/aws-operator/aws-operator/internal/digest"
	"github.com/aws-operator/aws-operator/internal/driver"
	"github.com/aws-operator/aws-operator/internal/guardrail"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/registry"
	"github.com/aws-operator/aws-operator/internal/render"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// desired is what the object asks for. An input that is missing or wrong blocks changes to the stack, but not
// watching it, so it is a part of this value and not the stage's error.
type desired struct {
	stack.Desired
	// object is nil until the inputs are resolved, and output until they are rendered.
	object *driver.Object
	output *render.Output
	// builtFrom is what output was rendered from, besides filled.
	builtFrom *render.Resolved
	// filled is the driver's part of the output, and running what status.resolved is to hold until that is applied.
	filled  driver.Filled
	running map[string]string
	// transient is a failure to read an input that another try may cure.
	transient error
	// lacksParameters is true if the problem is that the template needs more parameters.
	lacksParameters bool
	// toGenerate is set if Secrets are missing that the spec asks to be generated.
	toGenerate *render.MissingSecretsError
}

// intent is what the object asks for, short of its inputs.
func (in request) intent() desired {
	want := desired{Desired: stack.Desired{
		Policy: in.policy.Policy, UID: in.obj.UID, Deleting: in.obj.Deleting(), KindTerminating: in.kindTerminating, Stateful: in.stateful(),
	}}
	if want.Deleting {
		want.Deletion.Since = in.obj.DeletionTimestamp.Time
	}
	return want
}

// desire resolves the spec's inputs and renders them.
func (r *Reconciler) desire(ctx context.Context, in request, at target) desired {
	want := in.intent()
	if want.running = at.status.Resolved; want.Deleting {
		return r.desireDeletion(ctx, in, want)
	}
	resolved, err := r.resolve(ctx, in)
	if err != nil {
		return r.withInputError(in, at, want, err)
	}
	want.FirstCreateWaits = r.waitForDependencies(resolved.Spec)
	want.object = &driver.Object{
		Key: in.obj.Key(), UID: in.obj.UID, Resolved: resolved, Status: at.status, ApprovesAll: want.Approval == v1alpha1.ApprovalAlways, AWS: at.client,
	}
	if want = r.render(ctx, in, at, want); want.Violation != nil || r.RolloutOutdated == 0 {
		return want
	}
	if d := r.decide(in, want, stack.Recorded(at.status), want.realigned(in, at.status)); d.Outdated && d.Health == stack.Ready {
		want.RollOut = r.rollout.admit(in.obj.Key(), r.RolloutOutdated)
	} else if !want.Suspend && needsSlotAgain(in.obj) {
		want.LostSlot = !r.rollout.admit(in.obj.Key(), r.RolloutOutdated)
	}
	return want
}

func (r *Reconciler) resolve(ctx context.Context, in request) (*render.Resolved, error) {
	if in.model == nil {
		return nil, in.modelProblem
	}
	spec, err := render.Parse(in.obj, in.model.Model, r.Index.Scope.DefaultNamespace)
	if err != nil {
		return nil, err
	}
	if err := r.checkCycle(ctx, in.obj.Key(), spec); err != nil {
		r.forgetGone(in)
		return nil, err
	}
	live := r.liveSource()
	live.Isolated = in.policy.Guardrails.Isolates() != ""
	var source render.Source = live
	if r.previewing() {
		source = render.Forecast{Live: live, MayChange: r.mayChange}
	}
	resolved, err := render.Resolve(ctx, spec, source, r.Cluster)
	if err != nil {
		r.forgetGone(in)
		return nil, err
	}
	return resolved, cmp.Or(in.policy.CheckReserved(in.obj, resolved.Values, guardrail.Unknown{Fields: resolved.MadeUp()}), r.waitForGone(in, resolved.Gone))
}

func (r *Reconciler) liveSource() render.Live {
	return render.Live{
		Cluster: r.Sources, Object: r.Index.Get, Dependents: r.Index.Dependents,
		Serves: func(kind string) bool { return r.Kinds.Get(kind).State == registry.Serving },
		Model: func(kind string) *model.Model {
			if m, _ := r.Kinds.Get(kind).Model(); m != nil {
				return m.Model
			}
			return nil
		},
	}
}

func (r *Reconciler) checkCycle(ctx context.Context, key object.Key, spec *render.Spec) error {
	cycle := r.Index.Cycle(key, spec.Sources())
	var steps []string
	for i, step := range cycle {
		// Somebody else's ConfigMap or Secret that only has the same name is not fed by the next object.
		if step.Kind == object.KindConfigMap || step.Kind == object.KindSecret {
			if feeds, err := r.Publisher.MayWrite(ctx, cycle[i+1], step); err != nil || !feeds {
				return err
			}
		}
		steps = append(steps, step.NameIn(key.Namespace))
	}
	if steps == nil {
		return nil
	}
	return &stack.Problem{Reason: v1alpha1.ReasonReferenceCycle, Stalled: true,
		Message: "These objects wait for each other in a cycle: " + strings.Join(steps, " → ") + ". Remove one of the references."}
}

// render returns want with what would be sent, and what the Guardrails say to it. They judge a spec that does not
// render too, as a driver may act on it.
func (r *Reconciler) render(ctx context.Context, in request, at target, want desired) desired {
	want = r.build(ctx, in, at, want)
	subject := guardrail.Subject{
		Object: in.obj, Region: at.status.Target.Region, Tenant: in.policy.Tenant(), Values: want.object.Values, Override: want.object.Override,
	}
	subject.Unknown.Fields = want.object.MadeUp()
	if want.output != nil {
		subject.Content, subject.Values = &want.output.Content, subject.Values.WithPrevious(want.output.Previous)
	}
	if want.Violation = in.policy.Guardrails.Check(subject); want.Violation != nil {
		want.Violation = r.explain(in, at.status, want.Violation)
	}
	return want
}

// build returns want with the template, its parameters and their digest.
func (r *Reconciler) build(ctx context.Context, in request, at target, want desired) desired {
	filled, err := in.driver.Fill(ctx, *want.object)
	if err != nil {
		return r.withInputError(in, at, want, err)
	}
	// A fresh read seldom changes what the driver fills in.
	built := want.output != nil && want.builtFrom == want.object.Resolved && reflect.DeepEqual(filled.Filled, want.filled.Filled)
	want.filled, want.running = filled, filled.Running
	valuesHash := want.object.ValuesHash(filled.Filled)
	in.secrets.Remember(valuesHash, want.object.Secrets())
	if !built {
		if want.output, err = want.object.Build(filled.Filled, in.policy.Tags); err != nil {
			return r.withInputError(in, at, want, err)
		}
		want.builtFrom, want.ReadsSSM = want.object.Resolved, want.output.ReadsSSM()
	}
	want.Digest, want.Inputs = want.output.Digest, digest.WithTemplate(valuesHash, in.model.TemplateHash())
	// Only a plan's approval needs it.
	want.ContentHash = ""
	if r.previewing() || at.status.Attempt != nil && at.status.Attempt.ChangeSet != "" {
		want.ContentHash = want.object.ContentHash(want.output)
	}
	want.Problem, want.transient, want.lacksParameters, want.Imports = nil, nil, false, len(want.output.Imports) > 0
	return r.withOrigin(in, want).withFirstStep(in)
}

// withInputError returns want with the reason why nothing can be sent.
func (r *Reconciler) withInputError(in request, at target, want desired, err error) desired {
	want.Digest, want.Inputs, want.output, want.transient = "", "", nil, nil
	want.lacksParameters = errors.As(err, new(*model.MissingParametersError))
	want.toGenerate, _ = errors.AsType[*render.MissingSecretsError](err)
	if want.Problem = r.explain(in, at.status, err); !errors.As(err, new(*stack.Problem)) {
		want.transient = err
	}
	return want
}

// refill renders again once a fresh read has told the driver what the stack runs.
func (r *Reconciler) refill(ctx context.Context, in request, at target, want desired, seen observation) (desired, observation) {
	if seen.fresh && want.Deleting && seen.stack != nil && seen.stack.Owner == stack.Ours && seen.status.Live == nil {
		if resolved, live := in.driver.FoundDeleting(seen.stack); live != nil {
			seen.status = seen.status.DeepCopy()
			seen.status.Resolved, seen.status.Live = resolved, live
		}
	}
	if !seen.fresh || want.object == nil || in.model.Driver == "" {
		return want, seen
	}
	obj := *want.object
	seen.status = seen.status.DeepCopy()
	if seen.stack == nil && onlyFound(seen.status) {
		// What the driver took from that stack must not pass to a new one.
		seen.status.Resolved, seen.status.PendingResolved = nil, nil
		in.driver.Forget(obj.Key)
	}
	obj.Status, want.running = seen.status, seen.status.Resolved
	if seen.stack != nil && seen.status.StackID != "" {
		if obj.Stack = seen.stack; seen.status.Live == nil {
			want.running, seen.status.Live = in.driver.Found(obj)
			seen.status.Resolved = want.running
		}
		if seen.stack.Status == stack.RollbackComplete && onlyFound(seen.status) {
			// Values taken from a stack whose create failed must not pass to its replacement.
			want.running, seen.status.Resolved, seen.status.PendingResolved = nil, nil, nil
		}
	}
	want.object = &obj
	want = r.render(ctx, in, at, want)
	if !reflect.DeepEqual(seen.status.Resolved, want.running) {
		// The driver's object keeps the status that it was filled from.
		seen.status = seen.status.DeepCopy()
		seen.status.Resolved = want.running
	}
	return want, seen
}

// onlyFound reports whether status names a stack that the object has neither created nor updated.
func onlyFound(status *v1alpha1.ObjectStatus) bool {
	a := status.Attempt
	creating := a != nil && (a.Operation == v1alpha1.OperationCreate || a.Operation == v1alpha1.OperationClear)
	return status.StackID != "" && status.Applied == nil && !creating
}

// withRequests adds the requests that status has not yet marked as done, and what else it holds against the spec.
func (want desired) withRequests(in request, status *v1alpha1.ObjectStatus) stack.Desired {
	d, drift := want.Desired, status.Drift
	d.Retry, d.Cancel = in.retryPending(status), in.cancelPending(status)
	d.RecreateLost = d.Retry && in.recreateLost
	d.Repair = in.policy.RepairDrift && drift != nil && len(drift.Resources) > 0 && want.repairBlocker(in, status) == ""
	d.RepairDue = d.Repair && !drift.RepairTried
	// Like a Guardrail, these stop changes, and no rollback or tidying up.
	d.Violation = cmp.Or(d.Violation, want.filled.Hold, want.stepProblem(in, status), want.waitForPeers(status), in.waitForDefinition(status))
	return d
}

func (want desired) repairBlocker(in request, status *v1alpha1.ObjectStatus) string {
	if want.object == nil {
		return ""
	}
	return in.driver.BlocksRepair(*want.object, status)
}
