package definition

import (
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/aws-operator/aws-operator/internal/digest"
	"github.com/aws-operator/aws-operator/internal/kube"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/compat"
	"github.com/aws-operator/aws-operator/internal/model/crd"
	"github.com/aws-operator/aws-operator/internal/model/parse"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/registry"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// serve puts the spec's model into service, or else keeps the last good one there. Each change of the CRD or of
// the kind's state brings another reconcile, so it polls only while objects stand in the way.
func (r *Reconciler) serve(ctx context.Context, u *unstructured.Unstructured, status *v1alpha1.ModelDefinitionStatus) (stack.Decision, error) {
	plural := u.GetName()
	status.Checked = ""
	source, err := yaml.Marshal(map[string]any{
		"apiVersion": object.APIVersion, "kind": model.KindModelDefinition, "metadata": map[string]string{"name": plural}, "spec": u.Object["spec"],
	})
	if err != nil {
		return stack.Decision{}, fmt.Errorf("encode the model: %w", err)
	}
	// A served model that no longer loads has nothing left to be compatible with.
	served, _ := parse.LoadTrusted(plural, []byte(status.Served))
	next, problem := served, (*stack.Problem)(nil)
	if served == nil || string(source) != status.Served {
		next, problem = r.admit(u, source)
	}
	var pausedFor string
	if problem == nil && served != nil && served != next {
		pausedFor, problem, err = r.evolve(ctx, u, compat.Version{Model: served, Source: []byte(status.Served)}, compat.Version{Model: next, Source: source})
	}
	var applied metav1.Object
	if problem == nil && err == nil {
		applied, problem, err = r.register(ctx, next, pausedFor)
	}
	if err != nil {
		return stack.Decision{}, err
	}
	if problem != nil {
		if problem.Stalled && served != nil && served != next {
			// Its CRD may have been deleted or paused meanwhile.
			problem.Message += " The last good model stays in service."
			_, _, err = r.register(ctx, served, "")
		}
		return problem.Decision(), err
	}
	status.Kind, status.Served = next.Kind, string(source)
	if pausedFor == "" {
		r.markChecked(u, applied, status)
	}
	return r.stateOf(plural, status), nil
}

// stateOf describes a kind whose CRD is in order.
func (r *Reconciler) stateOf(plural string, status *v1alpha1.ModelDefinitionStatus) stack.Decision {
	switch e := r.Registry.ByPlural(plural); {
	case e.Kind == nil || e.Source != status.Served || e.State == registry.Installing:
		return registering(status.Kind).Decision()
	case e.State == registry.Failed:
		return stack.Decision{Reason: v1alpha1.ReasonKubernetesError, Message: stack.Sentence("The kind " + status.Kind + " is out of service: " + e.Cause)}
	}
	return stack.Decision{Health: stack.Ready, Reason: v1alpha1.ReasonServed, Message: "The kind " + status.Kind + " is served."}
}

func (r *Reconciler) admit(u *unstructured.Unstructured, source []byte) (*model.Model, *stack.Problem) {
	if stored, _ := json.Marshal([]any{u.Object["spec"], string(source)}); len(stored) > object.MaxSize {
		return nil, stack.Refusal(v1alpha1.ReasonObjectTooLarge, fmt.Errorf(
			"with its copy in status the model takes %d bytes, and an object may take %d. Shorten the template, or split the kind in two", len(stored), object.MaxSize))
	}
	load, sum := parse.Load, digest.Of(string(source))
	if r.recordOf(u.GetName()).admitted == sum {
		load = parse.LoadTrusted
	}
	next, err := load(u.GetName(), source)
	if err != nil {
		return nil, stack.Refusal(v1alpha1.ReasonInvalidModel, byPath(source, err))
	}
	r.recordOf(u.GetName()).admitted = sum
	return next, nil
}

// claimNames returns a problem unless the model may have its names.
func (r *Reconciler) claimNames(ctx context.Context, m *model.Model) (*stack.Problem, error) {
	if conflict := r.Registry.LastingConflict(registry.NamesOf(m), true); conflict != nil {
		return stack.Refusal(v1alpha1.ReasonNameConflict, fmt.Errorf("%w. Choose another kind, plural or short name", conflict)), nil
	}
	for _, kind := range r.Registry.Later() {
		if kind.Overlaps(registry.NamesOf(m)) {
			if problem, err := r.takeOver(ctx, m, kind); problem != nil || err != nil {
				return problem, err
			}
		}
	}
	return nil, nil
}

// register applies a model's CRD, paused if there is a reason. It returns a problem until the API server serves it,
// and then the CRD.
func (r *Reconciler) register(ctx context.Context, m *model.Model, pausedFor string) (metav1.Object, *stack.Problem, error) {
	if problem, err := r.claimNames(ctx, m); problem != nil || err != nil {
		return nil, problem, err
	}
	if have := r.registryCRD(m.Plural); have != nil && have.DeletionTimestamp != nil {
		return nil, &stack.Problem{Reason: v1alpha1.ReasonRegistering, Message: fmt.Sprintf(
			"The CRD %s is being deleted, and is made again once it is gone. If that lasts, look for objects with another controller's finalizer.", have.Name)}, nil
	}
	want := crd.For(m)
	if pausedFor != "" {
		crd.Pause(want, pausedFor)
	}
	have, err := r.Clients.ApplyAndReadCRD(ctx, want)
	switch refused := kube.NamesRefused(have); {
	case apierrors.IsInvalid(err):
		return nil, stack.Refusal(v1alpha1.ReasonInvalidModel, err), nil
	case err != nil:
		return nil, nil, err
	case refused != nil:
		return nil, stack.Refusal(v1alpha1.ReasonNameConflict, refused), nil
	case !apihelpers.IsCRDConditionTrue(have, apiextensionsv1.Established):
		return nil, registering(m.Kind), nil
	}
	return have, nil, nil
}

func registering(kind string) *stack.Problem {
	return &stack.Problem{Reason: v1alpha1.ReasonRegistering, Message: "Waiting for the API server to serve the kind " + kind + "."}
}
