package controller

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/parse"
	"github.com/aws-operator/aws-operator/internal/nodegroup"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/internal/values"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// maxTags is CloudFormation's limit for one stack.
const maxTags = 50

func (p *pass) modelMissing() *stack.Problem {
	return &stack.Problem{Reason: v1alpha1.ReasonModelMissing, Stalled: true, Message: fmt.Sprintf(
		"No ModelDefinition defines the kind %s, so the stack is left as it is. Apply the model again.", p.obj.Kind)}
}

// resolve fetches the spec's inputs.
func (p *pass) resolve(ctx context.Context) {
	if p.model == nil {
		p.want.Problem = p.modelMissing()
		return
	}
	var err error
	p.resolved, err = p.Resolver.Resolve(ctx, p.obj, p.model)
	p.block(err)
}

// block notes why nothing can be sent. The stack is still watched, so this does not end the pass.
func (p *pass) block(err error) {
	p.want.Problem, p.inputErr = nil, nil
	if err == nil {
		return
	}
	p.want.Digest, p.want.Inputs = "", ""
	if p.want.Problem = p.explain(err); !errors.As(err, new(*stack.Problem)) {
		p.inputErr = err
	}
}

// render works out what would be sent, and its digest.
func (p *pass) render(ctx context.Context) {
	if p.resolved != nil {
		p.block(p.build(ctx))
	}
}

func (p *pass) build(ctx context.Context) (err error) {
	in := model.Input{Name: p.obj.Name, Namespace: p.obj.Namespace, ClusterName: p.Cluster, Values: p.resolved.Values, Override: p.resolved.Override}
	choices := []string{in.Values.Fingerprint(), in.Override}
	if spec, ok := p.nodeGroup(); ok {
		pins, err := nodegroup.Fill(ctx, spec, p.status.Resolved, func(ctx context.Context) (nodegroup.Lookups, error) { return p.connect(ctx) })
		if err != nil {
			return err
		}
		p.status.Resolved = pins
		if in.Values, err = in.Values.With(nodegroup.Filled(pins)); err != nil {
			return values.Invalid(err)
		}
		choices = append(choices, nodegroup.Choices(spec, pins, in.Override != "")...)
	}
	inputs := stack.WithRecipe(stack.Inputs(p.obj.Options.Tags, p.resolved.SecretVersions, choices...), p.recipes.of(p.model))
	p.remember(inputs)
	if p.rendered, err = p.model.Render(in); err != nil {
		return values.Invalid(err)
	}
	p.content = stack.Content{
		Body: p.rendered.Body, URL: p.rendered.URL, Parameters: p.rendered.Parameters, Capabilities: p.rendered.Capabilities,
		Tags: p.want.Identity.Tags(p.DefaultTags, p.obj.Options.Tags),
	}
	if len(p.content.Tags) > maxTags {
		return values.Invalid(fmt.Errorf("with the operator's own, the stack would have %d tags, and CloudFormation takes %d. Remove some from spec.stack.tags",
			len(p.content.Tags), maxTags))
	}
	p.want.Digest, p.want.Inputs = p.content.Digest(p.rendered.SecretParameters, p.resolved.SecretVersions), inputs
	return nil
}

// recipes keeps the hash of each kind's template.
type recipes struct {
	mu     sync.Mutex
	byKind map[string]recipe
}

type recipe struct {
	model *model.Model
	hash  string
}

func (r *recipes) of(m *model.Model) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byKind == nil {
		r.byKind = map[string]recipe{}
	}
	if r.byKind[m.Kind].model != m {
		next := recipe{model: m}
		// A passthrough kind has no template, and a model that is served has rendered once.
		if t, err := m.Template(); err == nil && t != nil {
			next.hash = stack.Recipe(t.Root.JSON())
		}
		r.byKind[m.Kind] = next
	}
	return r.byKind[m.Kind].hash
}

// nodeGroup returns the object's values if its kind has the node group driver and its inputs are known.
func (p *pass) nodeGroup() (nodegroup.Spec, bool) {
	if p.resolved == nil || p.model.Driver != parse.NodeGroup.Name {
		return nodegroup.Spec{}, false
	}
	return nodegroup.Spec{Values: p.resolved.Values, DefaultCluster: p.Cluster}, true
}
