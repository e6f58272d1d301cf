// Package crd writes the CustomResourceDefinition of a model, and checks it and runs its rules as an API server would.
package crd

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/template"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

type (
	props  = apiextensionsv1.JSONSchemaProps
	rule   = apiextensionsv1.ValidationRule
	column = apiextensionsv1.CustomResourceColumnDefinition
)

var (
	readyColumn  = column{Name: "Ready", Type: "string", JSONPath: `.status.conditions[?(@.type=="Ready")].status`}
	reasonColumn = column{Name: "Reason", Type: "string", JSONPath: `.status.conditions[?(@.type=="Ready")].reason`, Priority: 1}
	statusColumn = column{Name: "Status", Type: "string", JSONPath: ".status.resourceStatus"}
	ageColumn    = column{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"}
)

// For returns a new copy of the kind's CustomResourceDefinition.
func For(m *model.Model) *apiextensionsv1.CustomResourceDefinition {
	root := objectSchema(m, true)
	root.Properties["status"] = statusSchema(m)
	if broken := ruleAgainstDefaults(m); broken != "" {
		// An API server refuses a default that breaks a rule, so such a kind needs a spec instead.
		spec := root.Properties["spec"]
		spec.Default = nil
		root.Properties["spec"] = spec
		root.XValidations = append(root.XValidations, rule{Rule: "has(self.spec)", Message: broken, FieldPath: ".spec"})
	}
	columns := append([]column{readyColumn, statusColumn}, m.DriverSpec.Columns...)
	columns = append(columns, ageColumn, reasonColumn, column{Name: "Stack", Type: "string", JSONPath: ".status.target.stackName", Priority: 1})
	crd := newCRD(m.Kind, m.Plural, m.ShortNames, root, columns)
	crd.Spec.Versions[0].Subresources.Scale = m.DriverSpec.Scale
	return crd.DeepCopy()
}

func newCRD(kind, plural string, shortNames []string, root props, columns []column) *apiextensionsv1.CustomResourceDefinition {
	root.Properties["apiVersion"] = props{Type: "string", Description: "The group and version of the object's schema."}
	root.Properties["kind"] = props{Type: "string", Description: "The object's kind."}
	root.Properties["metadata"] = props{Type: "object"}
	return &apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + v1alpha1.GroupName},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: v1alpha1.GroupName,
			Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{
				Kind: kind, ListKind: kind + "List", Plural: plural, Singular: strings.ToLower(kind),
				ShortNames: shortNames, Categories: []string{"aws"},
			},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: v1alpha1.Version, Served: true, Storage: true,
				Schema:                   &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &root},
				Subresources:             &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
				AdditionalPrinterColumns: columns,
			}},
		},
	}
}

// Support returns the CRDs of the kinds that run no stack: ModelDefinition and CloudFormationTemplate.
func Support() []*apiextensionsv1.CustomResourceDefinition {
	return []*apiextensionsv1.CustomResourceDefinition{modelDefinitionCRD(), cloudFormationTemplateCRD()}
}

// modelDefinitionCRD prunes nothing from a model, so that the compiler sees and reports every mistake.
func modelDefinitionCRD() *apiextensionsv1.CustomResourceDefinition {
	text := func(description string) props { return props{Type: "string", Description: description} }
	open := func(description string) props {
		return props{Type: "object", Description: description, XPreserveUnknownFields: new(true)}
	}
	spec := open("The model.")
	spec.Required = []string{"kind"}
	spec.Properties = map[string]props{
		"kind":               text("The name of the kind to serve."),
		"description":        text("What the kind is for."),
		"shortNames":         {Description: "A list of short names for kubectl.", XPreserveUnknownFields: new(true)},
		"stateful":           flagSchema("The stack holds data, so destructive changes wait for approval."),
		"fields":             open("The fields of the kind's spec, by name."),
		"rules":              listOf(open(""), "CEL checks across fields."),
		"template":           text("The CloudFormation template in YAML or JSON, as a string."),
		"parameters":         open("Parameters that CEL computes, by name."),
		"overrideParameters": open("Parameters that CEL computes for override templates alone."),
		"outputAliases":      open("Other names under which an override template may give each output."),
		"keepOnDelete":       open("The resources that outlive the stack, although an edit can remove them."),
		"publish":            open("The ConfigMap, Secret and Service that each object's outputs go to."),
	}
	root := props{
		Type: "object", Required: []string{"spec"},
		Description: "Defines a kind whose objects each run a CloudFormation stack. The object's name is the kind's plural.",
		Properties:  map[string]props{"spec": spec, "status": statusOf[v1alpha1.ModelDefinitionStatus]()},
	}
	message := column{Name: "Message", Type: "string", JSONPath: `.status.conditions[?(@.type=="Ready")].message`, Priority: 1}
	status := column{Name: "Status", Type: "string", JSONPath: reasonColumn.JSONPath}
	columns := []column{{Name: "Kind", Type: "string", JSONPath: ".spec.kind"}, readyColumn, status, ageColumn, message}
	crd := newCRD(model.KindModelDefinition, "modeldefinitions", nil, root, columns)
	crd.Spec.Scope = apiextensionsv1.ClusterScoped
	// Otherwise "kubectl delete aws --all" in one namespace would take the cluster's kinds too.
	crd.Spec.Names.Categories = nil
	return crd
}

func cloudFormationTemplateCRD() *apiextensionsv1.CustomResourceDefinition {
	root := props{
		Type: "object", Required: []string{"data"},
		Description: "A CloudFormation template that other objects name in spec.cloudFormationTemplateName.",
		Properties: map[string]props{
			"data": {Type: "object", Description: "The template.", Required: []string{"template"}, Properties: map[string]props{
				"key":      {Type: "string", MaxLength: new(int64(512)), Description: "The template's file name in the operator's bucket."},
				"template": {Type: "string", MinLength: new(int64(1)), Description: "The template in YAML or JSON, as a string."},
			}},
			"status": statusOf[v1alpha1.CloudFormationTemplateStatus](),
		},
	}
	shortNames := []string{"cft", "cfts", "cfn", "cfns", "cloudformation"}
	return newCRD(model.KindCloudFormationTemplate, "cloudformationtemplates", shortNames, root, []column{readyColumn, statusColumn, ageColumn, reasonColumn})
}

func listOf(items props, description string) props {
	return props{Type: "array", Description: description, Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &items}}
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
