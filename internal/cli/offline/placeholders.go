package offline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/template"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// placeholder stands for a value that only a cluster or AWS has.
type placeholder struct {
	model.Value
	// label says where the value would come from.
	label string
}

func labelOf(from v1alpha1.ValueFrom) string {
	switch {
	case from.OutputRef != nil:
		return fmt.Sprintf("<output %s of %s/%s>", from.OutputRef.Output, from.OutputRef.Kind, from.OutputRef.Name)
	case from.SecretKeyRef != nil:
		return fmt.Sprintf("<key %s of Secret/%s>", from.SecretKeyRef.Key, from.SecretKeyRef.Name)
	default:
		return fmt.Sprintf("<key %s of ConfigMap/%s>", from.ConfigMapKeyRef.Key, from.ConfigMapKeyRef.Name)
	}
}

// placeholdersOf returns one for each reference, each entry of valuesFrom and each field that the driver would look up.
func placeholdersOf(m *model.Model, spec map[string]any, valuesFrom []v1alpha1.ValueFrom) ([]placeholder, error) {
	references, err := m.References(spec)
	if err != nil {
		return nil, err
	}
	var all []placeholder
	for _, from := range references {
		label := labelOf(from)
		all = append(all, placeholder{model.Value{Path: from.TargetPath, Text: label, Ref: true, StandIn: true}, label})
	}
	for _, from := range valuesFrom {
		label := labelOf(from)
		value := model.Value{Path: from.TargetPath, Text: standIn(m.Field(from.TargetPath), label), Secret: from.SecretKeyRef != nil, StandIn: true}
		all = append(all, placeholder{value, label})
	}
	if m.Driver == "" {
		return all, nil
	}
	known, err := m.Merge(spec, valuesOf(all))
	if err != nil {
		return nil, err
	}
	m.Spec.Walk(func(f *model.Field) {
		if f.Driver == model.DriverFills && known.Text(f.Path) == "" {
			label := "<" + f.Path + " looked up in AWS>"
			all = append(all, placeholder{model.Value{Path: f.Path, Text: standIn(f, label), StandIn: true}, label})
		}
	})
	return all, nil
}

func valuesOf(placeholders []placeholder) []model.Value {
	values := make([]model.Value, len(placeholders))
	for i, p := range placeholders {
		values[i] = p.Value
	}
	return values
}

// standIn returns the label if the field holds text, and otherwise a sample of the field's type.
func standIn(f *model.Field, label string) string {
	switch {
	case f == nil: // Merge says what is wrong with the path.
		return label
	case f.Ref != nil || f.Items != nil && f.Items.Ref != nil:
		return "arn:" + label
	case f.Type == model.String || f.Type == model.Any:
		return label
	case f.Items != nil && f.Items.Type == model.String && (f.MinItems == nil || *f.MinItems <= 1):
		return label
	}
	sample, err := template.FromValue(f.Sample())
	if err != nil {
		return label
	}
	if f.Items != nil && f.Items.Type == model.String {
		for i, item := range sample.Items {
			item.Text = fmt.Sprintf("%s[%d]", label, i)
		}
	}
	return sample.JSON()
}

// checkOutputs warns about an outputRef that names an output which its kind does not have.
// It is no error, as the other object may run a template of its own.
func (r *run) checkOutputs(doc Document, valuesFrom []v1alpha1.ValueFrom) {
	for i, from := range valuesFrom {
		if from.OutputRef == nil {
			continue
		}
		path, ref := fmt.Sprintf("spec.stack.valuesFrom[%d].outputRef", i), from.OutputRef
		k, known := r.kinds.byName[ref.Kind]
		if hint := r.kinds.hint(ref.Kind); !known && strings.HasPrefix(hint, "did you mean") {
			r.warnings = append(r.warnings, doc.Errorf(path+".kind", hint, "%s: no kind %s is known", doc.subject(), ref.Kind))
		}
		if k == nil || k.model == nil {
			continue
		}
		var names []string
		for _, output := range k.model.DeclaredOutputs {
			names = append(names, output.Name)
		}
		if len(names) > 0 && !slices.Contains(names, ref.Output) {
			r.warnings = append(r.warnings, doc.Errorf(path+".output", template.Suggest(ref.Output, names),
				"%s: the kind %s declares no output %s", doc.subject(), ref.Kind, ref.Output))
		}
	}
}
