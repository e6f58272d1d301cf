package emit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/template"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Reference prints a kind's reference page. sharedPage is the link to the page of the fields that all kinds
// have; without one, the reader is sent to kubectl explain.
func Reference(m *model.Model, sharedPage string) ([]byte, error) {
	t, err := m.Template()
	if err != nil {
		return nil, err
	}
	example, err := manifest(m, m.ExampleSpec())
	if err != nil {
		return nil, err
	}
	p := newPage(m.Kind)
	p.paragraph(sentence(m.Description))
	p.paragraph(summary(m))
	p.yaml(example)

	p.table("## Fields", []string{"Field", "Type", "Default", "Description"}, fieldRows(m.Spec))
	if sharedPage != "" {
		p.paragraph("Every kind also has [`spec.stack` and the same status](" + sharedPage + ").")
	} else {
		p.paragraph("Every kind also has `spec.stack`: see `kubectl explain " + m.Plural + ".spec.stack`.")
	}
	p.table("## Rules", []string{"On", "An object is refused with"}, ruleRows(m.Spec))
	p.table("## Outputs", []string{"In `status.outputs`", "Description"}, outputRows(m))
	p.table("## Published\n\nThese take the object's name, unless `spec.stack.publish` says otherwise.",
		[]string{"Object", "Holds"}, publishRows(m.Publish))
	if t != nil {
		p.table("## Resources\n\nThe template has these when lists and maps are left empty.",
			[]string{"Logical ID", "Type", "Condition", "On delete"}, resourceRows(t))
		if capabilities := t.Capabilities(); len(capabilities) > 0 {
			p.paragraph("The stack is given " + codeList(capabilities) + ".")
		}
	}
	return []byte(p.String()), nil
}

func summary(m *model.Model) string {
	text := fmt.Sprintf("API version `%s`; to kubectl, %s.",
		v1alpha1.SchemeGroupVersion, codeList(append([]string{m.Plural}, m.ShortNames...)))
	if m.Stateful {
		text += " It is stateful: a change that would remove or replace a resource waits for approval."
	}
	return text
}

func ruleRows(spec *model.Field) (rows [][]string) {
	spec.Walk(func(f *model.Field) {
		for _, rule := range f.Rules {
			on := strings.TrimSuffix("spec."+f.Path, ".") + rule.FieldPath
			if rule.Scope == model.ScopeObject {
				on = "the object"
			} else {
				on = code(on)
			}
			rows = append(rows, []string{on, cmp.Or(prose(rule.Message), "failed rule: "+code(rule.Rule))})
		}
	})
	return rows
}

func outputRows(m *model.Model) (rows [][]string) {
	for _, output := range m.DeclaredOutputs {
		text := sentence(output.Description)
		if output.Conditional {
			text = strings.TrimSpace(text + " Not always present.")
		}
		rows = append(rows, []string{code(output.Name), text})
	}
	return rows
}

func publishRows(publish model.Publish) (rows [][]string) {
	if publish.ConfigMap != nil {
		rows = append(rows, []string{"ConfigMap", publishedKeys(publish.ConfigMap)})
	}
	if publish.Secret != nil {
		rows = append(rows, []string{"Secret", publishedKeys(publish.Secret)})
	}
	if service := publish.Service; service != nil {
		text := "host from " + codeList(service.Host)
		if len(service.Port) > 0 {
			text += "; port from " + codeList(service.Port)
		}
		rows = append(rows, []string{"ExternalName Service", text})
	}
	return rows
}

func publishedKeys(data *model.PublishData) string {
	var keys []string
	if data.AllOutputs {
		keys = append(keys, "every output")
	}
	for _, key := range slices.Sorted(maps.Keys(data.Keys)) {
		if source := data.Keys[key]; source != key {
			keys = append(keys, code(key)+" (from "+code(source)+")")
		} else {
			keys = append(keys, code(key))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(data.Literals)) {
		keys = append(keys, code(key+": "+data.Literals[key]))
	}
	return strings.Join(keys, ", ")
}

func resourceRows(t *template.Template) (rows [][]string) {
	for _, resource := range t.Root.Get("Resources").Entries() {
		kind := resource.Value.Get("Type").Scalar()
		if kind == "" {
			rows = append(rows, []string{code(resource.Key), "made by a transform", "", ""})
			continue
		}
		policy := resource.Value.Get("DeletionPolicy")
		onDelete := prose(policy.Scalar())
		if policy.Is(template.Map) {
			onDelete = "depends on the fields"
		}
		rows = append(rows, []string{code(resource.Key), code(kind), prose(resource.Value.Get("Condition").Scalar()), onDelete})
	}
	return rows
}
