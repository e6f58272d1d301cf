package resource

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/render"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/internal/template"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// dependentsGrace lets the deletions of one kubectl command or one prune all arrive, in whichever order.
const dependentsGrace = 10 * time.Second

// desireDeletion is desire for a deleting object. It must work when its inputs and its model are gone.
func (r *Reconciler) desireDeletion(ctx context.Context, in request, want desired) desired {
	d := &want.Deletion
	if in.protection != nil {
		d.Guardrail = in.protection.Guardrail
	}
	d.GraceEnds = d.Since.Add(r.TimeScale.Of(dependentsGrace))
	for _, dependent := range r.Index.Dependents(in.obj.Key()) {
		if dependent.Deleting() && !slices.Contains(dependent.Finalizers, v1alpha1.Finalizer) {
			// It has let go of its stack.
			continue
		}
		name := dependent.Kind + "/" + dependent.Name
		switch d.Dependents = append(d.Dependents, name); {
		case !dependent.Deleting() && !in.policy.NamespaceTerminating:
			d.Staying = append(d.Staying, name)
		case !r.Index.DependsOn(in.obj.Key(), dependent.Key()):
			d.Leaving = append(d.Leaving, name)
		}
	}
	for _, key := range r.Index.Dependencies(in.obj.Key()) {
		if used := r.Index.Get(key); used != nil && used.Deleting() && used.Options.DeletionPolicy != v1alpha1.DeletionRetain {
			d.Uses = append(d.Uses, key.Kind+"/"+key.Name)
		}
	}
	d.Uses = slices.Compact(slices.Sorted(slices.Values(d.Uses)))
	if in.model != nil {
		d.Protections, want.transient = render.Protections(ctx, in.obj, in.model.Model, r.liveSource())
	}
	return want
}

// showDeletionPlan puts into status what deleting the stack would do.
func showDeletionPlan(ctx context.Context, client *cloud.Client, want desired, id string, status *v1alpha1.ObjectStatus) error {
	if !showsPlan(status, id) {
		status.Plan = nil
		resources, err := client.StackResources(ctx, status.StackID)
		if err != nil {
			return err
		}
		body, err := client.StackTemplate(ctx, status.StackID)
		if err != nil {
			return err
		}
		// A template that cannot be read leaves each resource's fate unknown.
		root, _ := template.ParseNode("the stack", []byte(body), "the template", "")
		declared := root.Get("Resources").Index()
		for i, resource := range resources {
			resources[i].Action, resources[i].PolicyAction = "Remove", template.DeletionPolicy(declared[resource.LogicalID])
		}
		status.Plan = stack.NewDeletionPlan(id, resources)
	}
	status.Plan.Dependents = want.Deletion.ShownDependents()
	return nil
}

func showsPlan(status *v1alpha1.ObjectStatus, id string) bool {
	return status.Plan != nil && status.Plan.ID == id
}

// keepOutputs publishes again what a foreground deletion has had collected, since the stack may yet be kept.
func (r *Reconciler) keepOutputs(ctx context.Context, in request, done result) result {
	held := done.decision.Action == stack.AwaitApproval || done.decision.Reason == v1alpha1.ReasonDeletionProtected
	if !held || in.policy.NamespaceTerminating || slices.Contains(done.stored.Finalizers, metav1.FinalizerDeleteDependents) {
		return done
	}
	// What is wrong with spec.stack.publish has been reported before, and must not hide the plan now.
	if wanted, ok, err := publications(in, done.status); ok && err == nil {
		return done.retrying(r.Publisher.CreateMissing(ctx, done.stored, wanted))
	}
	return done
}
