// Package values fills a spec from other objects, ConfigMaps and Secrets, and remembers who depends on what
// so that a change wakes exactly those.
package values

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Sources reads ConfigMaps, Secrets and templates. A missing one is a NotFound error.
type Sources interface {
	ConfigMap(context.Context, object.Key) (*corev1.ConfigMap, error)
	Secret(context.Context, object.Key) (*corev1.Secret, error)
	Template(context.Context, object.Key) (string, error)
}

// Resolver resolves the inputs of objects.
type Resolver struct {
	Sources Sources
	// Object and Model return nil for what does not exist.
	Object func(object.Key) *object.Object
	Model  func(kind string) *model.Model
	// DefaultNamespace holds the templates that every namespace may use.
	DefaultNamespace string
	Dependencies     Dependencies
}

// Resolved is a spec with all its inputs.
type Resolved struct {
	Values *model.Values
	// Override is the body of the CloudFormationTemplate that the spec names.
	Override string
	// Secrets are the secret values; SecretVersions maps each one's path to its Secret's UID, version and key.
	Secrets        []string
	SecretVersions map[string]string
}

// input is one value to fetch.
type input struct {
	path   string
	source object.Key
	key    string
	isRef  bool
	// optional is true if the source may have its outputs and lack this one.
	optional bool
}

// Resolve reads an object's inputs. What is missing or wrong comes back as a *stack.Problem.
func (r *Resolver) Resolve(ctx context.Context, obj *object.Object, m *model.Model) (*Resolved, error) {
	fields, err := obj.Fields()
	if err != nil {
		return nil, err
	}
	inputs, err := inputsOf(obj, m, fields)
	if err != nil {
		return nil, Invalid(err)
	}
	templates, err := r.templateKeys(obj.Namespace, fields)
	if err != nil {
		return nil, Invalid(err)
	}
	// Noting the sources before reading them means that no change can fall between the two.
	sources := slices.Clone(templates)
	for _, in := range inputs {
		sources = append(sources, in.source)
	}
	r.Dependencies.Set(obj.Key(), sources)
	if cycle := r.cycle(obj, inputs); cycle != "" {
		return nil, &stack.Problem{Reason: v1alpha1.ReasonReferenceCycle, Stalled: true,
			Message: "These objects wait for each other in a cycle: " + cycle + ". Remove one of the references."}
	}

	f := fetch{Resolver: r, seen: map[object.Key]source{}, out: &Resolved{SecretVersions: map[string]string{}}}
	for _, in := range inputs {
		if err := f.value(ctx, in); err != nil {
			return nil, err
		}
	}
	if err := f.template(ctx, templates); err != nil {
		return nil, err
	}
	if len(f.missing) > 0 {
		return nil, &stack.Problem{Reason: v1alpha1.ReasonWaitingForInput, Message: "Waiting for " + strings.Join(f.missing, "; ") + "."}
	}
	if f.out.Values, err = m.Merge(fields, f.values); err != nil {
		problem := Invalid(err)
		// The spec does not show such a value, so its owner must be told where to look.
		for _, in := range inputs {
			if mistake, ok := errors.AsType[*model.FieldError](err); ok && mistake.Concerns(in.path) {
				problem.Message += fmt.Sprintf(" %s comes from %s of %s/%s.", in.path, in.key, in.source.Kind, in.source.Name)
			}
		}
		return nil, problem
	}
	return f.out, nil
}

// Invalid reports an input that only an edit can mend.
func Invalid(err error) *stack.Problem {
	return &stack.Problem{Reason: v1alpha1.ReasonInvalidInput, Stalled: true, Message: stack.Sentence(err.Error())}
}

func inputsOf(obj *object.Object, m *model.Model, fields map[string]any) ([]input, error) {
	var refs []v1alpha1.ValueFrom
	if m != nil {
		var err error
		if refs, err = m.References(fields); err != nil {
			return nil, err
		}
	}
	var inputs []input
	for i, from := range append(refs, obj.Options.ValuesFrom...) {
		in := input{path: from.TargetPath, isRef: i < len(refs), source: object.Key{Namespace: obj.Namespace}}
		in.optional = in.isRef && m.OptionalReference(in.path)
		switch {
		case from.OutputRef != nil:
			in.source.Kind, in.source.Name, in.key = from.OutputRef.Kind, from.OutputRef.Name, from.OutputRef.Output
			if in.source.Kind == object.KindSecret || in.source.Kind == object.KindConfigMap {
				return nil, fmt.Errorf("%s: a %s has no outputs; use secretKeyRef or configMapKeyRef", in.path, in.source.Kind)
			}
		case from.ConfigMapKeyRef != nil:
			in.source.Kind, in.source.Name, in.key = object.KindConfigMap, from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key
		case from.SecretKeyRef != nil:
			in.source.Kind, in.source.Name, in.key = object.KindSecret, from.SecretKeyRef.Name, from.SecretKeyRef.Key
		}
		if err := checkName(in.source.Name); err != nil {
			return nil, fmt.Errorf("%s: %w", in.path, err)
		}
		inputs = append(inputs, in)
	}
	return inputs, nil
}

func checkName(name string) error {
	if name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/%") {
		return fmt.Errorf("%q is not the name of an object in this namespace", name)
	}
	return nil
}

// templateKeys returns where the spec's CloudFormationTemplate may be, best first; nil if it names none.
func (r *Resolver) templateKeys(own string, fields map[string]any) ([]object.Key, error) {
	name, _ := fields["cloudFormationTemplateName"].(string)
	if name == "" {
		return nil, nil
	}
	if err := checkName(name); err != nil {
		return nil, fmt.Errorf("cloudFormationTemplateName: %w", err)
	}
	given, _ := fields["cloudFormationTemplateNamespace"].(string)
	namespaces, err := model.OverrideNamespaces(given, own, r.DefaultNamespace)
	var keys []object.Key
	for _, namespace := range namespaces {
		keys = append(keys, object.Key{Kind: object.KindTemplate, Namespace: namespace, Name: name})
	}
	return keys, err
}
