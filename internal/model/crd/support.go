package crd

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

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
	status := column{Name: "Status", Type: "string", JSONPath: reasonColumn.JSONPath}
	columns := []column{{Name: "Kind", Type: "string", JSONPath: ".spec.kind"}, readyColumn, status, ageColumn, messageColumn}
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
