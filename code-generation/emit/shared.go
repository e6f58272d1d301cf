package emit

import (
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/crd"
)

var schemaHeader = []string{"Field", "Type", "Description"}

// Index prints the table of contents of a folder of reference pages, each named after its kind in lower case.
func Index(models []*model.Model, support []*apiextensionsv1.CustomResourceDefinition, sharedPage string) []byte {
	row := func(kind string, shortNames []string, description string) []string {
		first, _, _ := strings.Cut(prose(description), ". ")
		return []string{"[" + kind + "](" + strings.ToLower(kind) + ".md)", codeList(shortNames), strings.TrimSuffix(first, ".")}
	}
	var stacks, others [][]string
	for _, m := range models {
		stacks = append(stacks, row(m.Kind, m.ShortNames, m.Description))
	}
	for _, crd := range support {
		others = append(others, row(crd.Spec.Names.Kind, crd.Spec.Names.ShortNames, rootSchema(crd).Description))
	}
	header := []string{"Kind", "Short names", "What it is"}
	p := newPage("Kinds")
	p.table("Each object of these kinds runs one stack. They all have [`spec.stack` and the same status]("+sharedPage+").", header, stacks)
	p.table("These run no stack.", header, others)
	return []byte(p.String())
}

// Shared prints the page of the fields that every kind has, as they are in one kind's CRD.
func Shared(m *model.Model) []byte {
	root := rootSchema(crd.For(m))
	spec, status := root.Properties["spec"], root.Properties["status"]
	maps.DeleteFunc(spec.Properties, func(name string, _ apiextensionsv1.JSONSchemaProps) bool {
		return !slices.Contains(model.ReservedFields, name)
	})
	for _, name := range []string{"outputs", "conditions"} {
		summarised := status.Properties[name]
		summarised.Properties, summarised.Items = nil, nil
		status.Properties[name] = summarised
	}
	p := newPage("Fields that every kind has")
	p.table("## Spec", schemaHeader, schemaRows("", spec))
	p.table("## Status", schemaHeader, schemaRows("", status))
	return []byte(p.String())
}

// SupportReference prints the reference page of a kind that has no model.
func SupportReference(crd *apiextensionsv1.CustomResourceDefinition) []byte {
	root := rootSchema(crd.DeepCopy())
	for _, name := range []string{"apiVersion", "kind", "metadata"} {
		delete(root.Properties, name)
	}
	p := newPage(crd.Spec.Names.Kind)
	p.paragraph(sentence(root.Description))
	p.paragraph(summary(&model.Model{Plural: crd.Spec.Names.Plural, ShortNames: crd.Spec.Names.ShortNames}) +
		" Its scope is " + code(string(crd.Spec.Scope)) + ".")
	p.table("## Fields", schemaHeader, schemaRows("", root))
	return []byte(p.String())
}

func rootSchema(crd *apiextensionsv1.CustomResourceDefinition) apiextensionsv1.JSONSchemaProps {
	return *crd.Spec.Versions[0].Schema.OpenAPIV3Schema
}

func schemaRows(prefix string, object apiextensionsv1.JSONSchemaProps) (rows [][]string) {
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		schema, path := object.Properties[name], prefix+name
		text := sentence(schema.Description)
		var choices []string
		for _, choice := range schema.Enum {
			if literal := string(choice.Raw); literal != `""` {
				choices = append(choices, literal)
			}
		}
		if len(choices) > 0 {
			text += " One of " + codeList(choices) + "."
		}
		if slices.Contains(object.Required, name) {
			text += " Required."
		}
		rows = append(rows, []string{code(path), schemaType(schema), strings.TrimSpace(text)})
		switch {
		case name == "conditions": // Their fields are the same all over Kubernetes.
		case schema.Items != nil:
			rows = append(rows, schemaRows(path+"[].", *schema.Items.Schema)...)
		default:
			rows = append(rows, schemaRows(path+".", schema)...)
		}
	}
	return rows
}

func schemaType(schema apiextensionsv1.JSONSchemaProps) string {
	switch {
	case schema.Items != nil:
		return "list of " + schemaType(*schema.Items.Schema)
	case schema.AdditionalProperties != nil && schema.AdditionalProperties.Schema != nil:
		return "map of " + schemaType(*schema.AdditionalProperties.Schema)
	case schema.Type == "array":
		return "list"
	case schema.Type == "":
		return "any"
	}
	return schema.Type
}
