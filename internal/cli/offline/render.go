package offline

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/internal/template"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// rendering is what CloudFormation would be sent for one object.
type rendering struct {
	stack.Identity
	*model.Rendered
	options      v1alpha1.StackOptions
	placeholders []placeholder
}

// reserved holds the fields that every spec has.
type reserved struct {
	Stack             v1alpha1.StackOptions `json:"stack"`
	TemplateName      string                `json:"cloudFormationTemplateName"`
	TemplateNamespace string                `json:"cloudFormationTemplateNamespace"`
}

// render takes an object that the API server would accept through the operator's own checks.
func (r *run) render(doc Document, m *model.Model, object *unstructured.Unstructured) error {
	spec, _ := object.Object["spec"].(map[string]any)
	var common reserved
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &common); err != nil {
		return doc.Errorf("spec", "", "%v", err)
	}
	valuesFrom := common.Stack.ValuesFrom
	r.checkOutputs(doc, valuesFrom)
	placeholders, err := placeholdersOf(m, spec, valuesFrom)
	if err != nil {
		return placeError(doc, valuesFrom, err)
	}
	if i := slices.IndexFunc(valuesFrom, func(from v1alpha1.ValueFrom) bool { return from.TargetPath == "template" }); m.Passthrough && i >= 0 {
		r.cannotRender(doc, fmt.Sprintf("spec.stack.valuesFrom[%d]", i), "put it in spec.template or a CloudFormationTemplate", "its template comes from valuesFrom")
		return nil
	}
	values, err := m.Merge(spec, valuesOf(placeholders))
	if err != nil {
		return placeError(doc, valuesFrom, err)
	}
	in := model.Input{Name: object.GetName(), Namespace: object.GetNamespace(), ClusterName: r.ClusterName, Values: values}
	if common.TemplateName != "" {
		if in.Override, err = r.override(doc, in.Namespace, common); in.Override == "" {
			return err
		}
	}
	rendered, err := m.Render(in)
	if err != nil {
		return placeError(doc, valuesFrom, err)
	}
	for _, p := range placeholders {
		if name := m.Parameter(p.Path); rendered.Parameters[name] != "" {
			rendered.Parameters[name] = p.label
		}
	}
	if size := len(rendered.Body); size > stack.MaxInlineBody {
		r.warnings = append(r.warnings, doc.Errorf("", "the operator needs --bucket",
			"%s: the template is %d bytes, and CloudFormation takes %d inline", doc.subject(), size, stack.MaxInlineBody))
	}
	id := stack.Identity{Cluster: r.ClusterName, Kind: m.Kind, Namespace: in.Namespace, Name: in.Name}
	r.rendered = append(r.rendered, &rendering{Identity: id, Rendered: rendered, options: common.Stack, placeholders: placeholders})
	return nil
}

// override returns the CloudFormationTemplate that a spec names, or "" if it is invalid or not among the inputs.
func (r *run) override(doc Document, own string, common reserved) (string, error) {
	namespaces, err := model.OverrideNamespaces(common.TemplateNamespace, own, r.DefaultNamespace)
	if err != nil {
		return "", doc.Errorf("spec.cloudFormationTemplateNamespace", "--default-namespace gives the operator's", "%v", err)
	}
	for _, namespace := range namespaces {
		if body, found := r.templates[namespace+"/"+common.TemplateName]; found {
			return body, nil
		}
	}
	r.cannotRender(doc, "spec.cloudFormationTemplateName", "give it with -f too",
		fmt.Sprintf("the CloudFormationTemplate %s/%s is not among the inputs", namespaces[0], common.TemplateName))
	return "", nil
}

func (r *run) cannotRender(doc Document, path, hint, why string) {
	r.unrendered = append(r.unrendered, doc.Errorf(path, hint, "%s is not rendered: %s", doc.subject(), why))
}

// placeError puts an error of the operator's at the field that it concerns.
func placeError(doc Document, valuesFrom []v1alpha1.ValueFrom, err error) error {
	mistake, ok := errors.AsType[*model.FieldError](err)
	if !ok {
		return doc.Errorf("spec", "", "%v", err)
	}
	path := model.JoinPath("spec", mistake.Path)
	if _, ok := errors.AsType[*template.Error](err); ok {
		return doc.inside(path, err)
	}
	if i := slices.IndexFunc(valuesFrom, func(from v1alpha1.ValueFrom) bool { return from.TargetPath == mistake.Path }); mistake.InValuesFrom && i >= 0 {
		path = fmt.Sprintf("spec.stack.valuesFrom[%d].targetPath", i)
	}
	return doc.Errorf(path, "", "%v", err)
}
