package emit

import (
	"fmt"
	"strings"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/template"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Example prints an object of the model's kind, with the defaults that it relies on as comments.
func Example(m *model.Model) ([]byte, error) {
	spec := m.ExampleSpec()
	text, err := manifest(m, spec)
	if err != nil {
		return nil, err
	}
	var defaults strings.Builder
	for _, f := range m.Spec.Fields {
		if _, shown := spec[f.Name]; !shown && f.Inline() && f.Default != nil {
			fmt.Fprintf(&defaults, "  # %s: %s\n", f.Name, template.JSONOf(f.Default))
		}
	}
	if defaults.Len() > 0 {
		// Braces would be in the way of a line that is uncommented.
		text = strings.Replace(text, "\nspec: {}\n", "\nspec:\n", 1) + "  # Defaults:\n" + defaults.String()
	}
	return []byte(yamlNotice + "# Copy this file, and put your own values in.\n" + text), nil
}

func manifest(m *model.Model, spec map[string]any) (string, error) {
	node, err := template.FromValue(spec)
	if err != nil {
		return "", fmt.Errorf("the example of %s: %w", m.Kind, err)
	}
	metadata, object := &template.Node{Kind: template.Map}, &template.Node{Kind: template.Map}
	metadata.Add("name", template.NewString("example"))
	object.Add("apiVersion", template.NewString(v1alpha1.SchemeGroupVersion.String()))
	object.Add("kind", template.NewString(m.Kind))
	object.Add("metadata", metadata)
	object.Add("spec", node)
	text, err := object.YAML()
	if err != nil {
		return "", fmt.Errorf("the example of %s: %w", m.Kind, err)
	}
	return string(text), nil
}
