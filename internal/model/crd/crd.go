// Package crd writes the CustomResourceDefinition of a model, and checks it and runs its rules as an API server would.
package crd

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

type (
	props  = apiextensionsv1.JSONSchemaProps
	rule   = apiextensionsv1.ValidationRule
	column = apiextensionsv1.CustomResourceColumnDefinition
)

var (
	readyColumn   = column{Name: "Ready", Type: "string", JSONPath: `.status.conditions[?(@.type=="Ready")].status`}
	reasonColumn  = column{Name: "Reason", Type: "string", JSONPath: `.status.conditions[?(@.type=="Ready")].reason`, Priority: 1}
	messageColumn = column{Name: "Message", Type: "string", JSONPath: `.status.conditions[?(@.type=="Ready")].message`, Priority: 1}
	statusColumn  = column{Name: "Status", Type: "string", JSONPath: ".status.resourceStatus"}
	ageColumn     = column{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"}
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
