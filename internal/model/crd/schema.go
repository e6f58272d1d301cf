package crd

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/aws-operator/aws-operator/internal/template"
)

func textSchema(maxLength int64, pattern, description string) props {
	return props{Type: "string", MaxLength: &maxLength, Pattern: pattern, Description: description}
}

func nonEmpty(s props) props {
	s.MinLength = new(int64(1))
	return s
}

func flagSchema(description string) props { return props{Type: "boolean", Description: description} }

func choiceSchema[T ~string](description string, byDefault T, choices ...T) props {
	s := props{Type: "string", Description: description, Default: rawJSON(string(byDefault))}
	for _, choice := range choices {
		s.Enum = append(s.Enum, *rawJSON(string(choice)))
	}
	return s
}

func listOf(items props, description string) props {
	return props{Type: "array", Description: description, Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &items}}
}

func boundedList(maxItems int64, items props, description string) props {
	list := listOf(items, description)
	list.MaxItems = &maxItems
	return list
}

func mapOf(values props, description string) props {
	return props{Type: "object", Description: description, AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: &values}}
}

func rawJSON(value any) *apiextensionsv1.JSON {
	return &apiextensionsv1.JSON{Raw: []byte(template.JSONOf(value))}
}

func enumOf(values ...any) []apiextensionsv1.JSON {
	var members []apiextensionsv1.JSON
	for _, value := range values {
		members = append(members, *rawJSON(value))
	}
	return members
}
