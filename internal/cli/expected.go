package cli

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/aws-operator/aws-operator/internal/kube"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/parse"
	"github.com/aws-operator/aws-operator/internal/nodegroup"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/template"
	"github.com/aws-operator/aws-operator/models"
)

// derive returns the resources that the spec asks for, so that they can be shown before any Event names
// them. It is a courtesy: whatever cannot be read or decided is left out, and appears with its first Event.
func (s *subject) derive(ctx context.Context, obj *object.Object) []Resource {
	m := s.model(ctx)
	spec, err := obj.Fields()
	if m == nil || err != nil {
		return nil
	}
	override := ""
	if name, _ := spec["cloudFormationTemplateName"].(string); name != "" {
		namespace, _ := spec["cloudFormationTemplateNamespace"].(string)
		if override = s.override(ctx, namespace, name); override == "" {
			return nil
		}
	}
	return resourcesOf(m, obj, spec, override)
}

func (s *subject) model(ctx context.Context) *model.Model {
	source, err := models.Source(s.kind.Name)
	if err != nil {
		source = []byte(s.field(ctx, kube.PluralDefinitions, "", s.kind.Name, "status", "served"))
	}
	m, err := parse.LoadTrusted(s.kind.Name, source)
	if err != nil {
		return nil
	}
	return m
}

func (s *subject) override(ctx context.Context, namespace, name string) string {
	candidates := []string{namespace}
	if namespace == "" {
		candidates = []string{metav1.NamespaceDefault, s.namespace}
	}
	for _, namespace := range candidates {
		if body := s.field(ctx, kube.PluralTemplates, namespace, name, "data", "template"); body != "" {
			return body
		}
	}
	return ""
}

func (s *subject) field(ctx context.Context, plural, namespace, name string, path ...string) string {
	u, err := s.clients.Dynamic.Resource(kube.Resource(plural)).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return ""
	}
	text, _, _ := unstructured.NestedString(u.Object, path...)
	return text
}

func resourcesOf(m *model.Model, obj *object.Object, spec map[string]any, override string) []Resource {
	standIns, ok := standInsFor(m, obj, spec)
	if !ok {
		return nil
	}
	values, err := m.Merge(spec, standIns)
	if err == nil && m.Driver == parse.NodeGroup.Name {
		values, err = values.With(nodegroup.Filled(obj.Status.Resolved))
	}
	if err != nil {
		return nil
	}
	in := model.Input{Name: obj.Name, Namespace: obj.Namespace, Values: values, Override: override}
	if target := obj.Status.Target; target != nil {
		in.ClusterName = target.ClusterName
	}
	rendered, err := m.Render(in)
	if err != nil {
		return nil
	}
	parsed, err := template.Parse("template", []byte(rendered.Body))
	if err != nil {
		return nil
	}
	c := newConditions(parsed.Root, rendered.Parameters)
	for _, standIn := range standIns {
		delete(c.parameters, m.Parameter(standIn.Path))
	}
	var resources []Resource
	for _, entry := range parsed.Root.Get("Resources").Entries() {
		condition, kind := entry.Value.Get("Condition").Scalar(), entry.Value.Get("Type").Scalar()
		if kind != "" && (condition == "" || c.named(condition) == yes) {
			resources = append(resources, Resource{LogicalID: entry.Key, Type: kind})
		}
	}
	return resources
}

// standInsFor makes up the values that come from other objects, which the user may not be allowed to read.
func standInsFor(m *model.Model, obj *object.Object, spec map[string]any) (standIns []model.Value, ok bool) {
	references, err := m.References(spec)
	if err != nil {
		return nil, false
	}
	for i, from := range slices.Concat(references, obj.Options.ValuesFrom) {
		value := model.Value{Path: from.TargetPath, Text: "arn:" + from.TargetPath, Ref: i < len(references), Secret: from.SecretKeyRef != nil, StandIn: true}
		if f := m.Field(from.TargetPath); !value.Ref && f != nil && f.Type != model.String && f.Type != model.Any {
			sample, err := template.FromValue(f.Sample())
			// A value that is no parameter shapes the template itself.
			if err != nil || m.Parameter(from.TargetPath) == "" {
				return nil, false
			}
			value.Text = sample.JSON()
		}
		standIns = append(standIns, value)
	}
	return standIns, true
}
