package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/aws-operator/aws-operator/internal/kube"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/compat"
	"github.com/aws-operator/aws-operator/internal/model/crd"
	"github.com/aws-operator/aws-operator/internal/model/parse"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

const (
	// registerPoll is the wait for the API server to serve a new CRD, and removalPoll for the last object to go.
	registerPoll = 200 * time.Millisecond
	removalPoll  = 2 * time.Second
)

// definitions turns each ModelDefinition into a CRD, and records the model to serve in its status.
type definitions struct {
	clients *kube.Clients
	catalog *catalog
}

func (d *definitions) reconcile(ctx context.Context, key object.Key) (Result, error) {
	u := kube.Cached[*unstructured.Unstructured](d.catalog.definitions, "", key.Name)
	if u == nil {
		return Result{}, nil
	}
	status, err := statusOf[v1alpha1.ModelDefinitionStatus](u)
	if err != nil {
		return Result{}, err
	}
	held := slices.Contains(u.GetFinalizers(), v1alpha1.Finalizer)
	before := status.DeepCopy()
	var decision stack.Decision
	switch {
	case u.GetDeletionTimestamp() != nil && !held:
		return Result{}, nil
	case u.GetDeletionTimestamp() != nil:
		if decision, err = d.remove(ctx, u, status); err == nil && decision.Action == stack.RemoveFinalizer {
			return afterWrite(kube.PatchFinalizer(ctx, d.clients, kube.PluralDefinitions, u, false), 0)
		}
	case !held:
		// The write brings the next pass.
		return afterWrite(kube.PatchFinalizer(ctx, d.clients, kube.PluralDefinitions, u, true), 0)
	default:
		decision, err = d.serve(ctx, u, status)
	}
	if err != nil {
		decision = stack.Decision{Reason: v1alpha1.ReasonKubernetesError, Message: stack.Sentence(err.Error()) + " Trying again."}
	}
	status.ObservedGeneration = u.GetGeneration()
	conditions{&status.Conditions, u.GetGeneration(), time.Now()}.health(decision)
	if !equality.Semantic.DeepEqual(before, status) {
		err = errors.Join(err, kube.PatchStatus(ctx, d.clients, kube.PluralDefinitions, u, status))
	}
	return afterWrite(err, decision.Wait)
}

// remove lets a definition go once its kind has no objects. The CRD stays: the operator deletes none.
func (d *definitions) remove(ctx context.Context, u *unstructured.Unstructured, status *v1alpha1.ModelDefinitionStatus) (stack.Decision, error) {
	if status.Served == "" {
		return stack.Decision{Action: stack.RemoveFinalizer}, nil
	}
	left, err := d.clients.AnyObject(ctx, u.GetName())
	if err != nil || left == "" {
		return stack.Decision{Action: stack.RemoveFinalizer}, err
	}
	return stack.Decision{Reason: v1alpha1.ReasonInUse, Wait: removalPoll, Message: fmt.Sprintf(
		"The kind %s is served until its last object is deleted; %s is one of them. List them with: kubectl get -A %s",
		status.Kind, left, kube.CRDName(u.GetName()))}, nil
}

// serve puts the spec's model into service, or else keeps the last good one there.
func (d *definitions) serve(ctx context.Context, u *unstructured.Unstructured, status *v1alpha1.ModelDefinitionStatus) (stack.Decision, error) {
	source, err := yaml.Marshal(map[string]any{
		"apiVersion": object.APIVersion, "kind": model.KindModelDefinition, "metadata": map[string]string{"name": u.GetName()}, "spec": u.Object["spec"],
	})
	if err != nil {
		return stack.Decision{}, fmt.Errorf("encode the model: %w", err)
	}
	// A served model that no longer loads has nothing left to be compatible with.
	served, _ := parse.LoadTrusted(u.GetName(), []byte(status.Served))
	next, problem := served, (*stack.Problem)(nil)
	if served == nil || string(source) != status.Served {
		next, problem = d.admit(u.GetName(), source, served)
	}
	if problem == nil {
		if problem, err = d.register(ctx, next); err != nil {
			return stack.Decision{}, err
		}
	}
	switch {
	case problem == nil:
	case problem.Stalled && served != nil:
		// Its CRD may have been deleted meanwhile.
		problem.Message += " The last good model stays in service."
		return problem.Decision(), d.clients.ApplyCRD(ctx, crd.For(served))
	default:
		return problem.Decision(), nil
	}
	status.Kind, status.Served = next.Kind, string(source)
	if d.catalog.entry(u.GetName()).source != status.Served || !d.catalog.objects.Watching(next.Kind) {
		return registering(next.Kind).Decision(), nil
	}
	return stack.Decision{Health: stack.Ready, Reason: v1alpha1.ReasonServed, Message: "The kind " + next.Kind + " is served."}, nil
}

func (d *definitions) admit(name string, source []byte, served *model.Model) (*model.Model, *stack.Problem) {
	next, err := parse.Load(name, source)
	if err != nil {
		return nil, refusal(v1alpha1.ReasonInvalidModel, byPath(source, err))
	}
	if err := d.catalog.conflict(next); err != nil {
		problem := refusal(v1alpha1.ReasonNameConflict, err)
		problem.Recheck = time.Minute
		return nil, problem
	}
	if served != nil {
		if err := compat.Check(served, next); err != nil {
			return nil, refusal(v1alpha1.ReasonIncompatibleModel, err)
		}
	}
	return next, nil
}

// register applies a model's CRD. It returns a problem until the API server serves it.
func (d *definitions) register(ctx context.Context, m *model.Model) (*stack.Problem, error) {
	if err := d.clients.ApplyCRD(ctx, crd.For(m)); apierrors.IsInvalid(err) {
		return refusal(v1alpha1.ReasonInvalidModel, err), nil
	} else if err != nil {
		return nil, err
	}
	crd, err := d.clients.CRD(ctx, m.Plural)
	switch {
	case err != nil:
		return nil, err
	case crd != nil && apihelpers.IsCRDConditionFalse(crd, apiextensionsv1.NamesAccepted):
		return refusal(v1alpha1.ReasonNameConflict, errors.New(apihelpers.FindCRDCondition(crd, apiextensionsv1.NamesAccepted).Message)), nil
	case crd == nil || crd.DeletionTimestamp != nil || !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established):
		return registering(m.Kind), nil
	}
	return nil, nil
}

func refusal(reason string, err error) *stack.Problem {
	return &stack.Problem{Reason: reason, Stalled: true, Message: stack.Sentence(err.Error())}
}

func registering(kind string) *stack.Problem {
	return &stack.Problem{Reason: v1alpha1.ReasonRegistering, Recheck: registerPoll, Message: "Waiting for the API server to serve the kind " + kind + "."}
}

func statusOf[S any](u *unstructured.Unstructured) (*S, error) {
	status := new(S)
	fields, _ := u.Object["status"].(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, status); err != nil {
		return nil, fmt.Errorf("decode the status of %s: %w", u.GetName(), err)
	}
	return status, nil
}

// afterWrite is the result of a pass that ended in a write. Losing to a newer version is no error.
func afterWrite(err error, wait time.Duration) (Result, error) {
	switch {
	case overtaken(err):
		return Result{After: conflictPause}, nil
	case err != nil:
		return Result{}, err
	}
	return Result{After: wait}, nil
}
