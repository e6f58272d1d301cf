package crd

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// AnnotationKind on a CRD names its kind, so that its objects can be deleted after their model is gone.
const AnnotationKind = v1alpha1.GroupName + "/kind"

// annotationBuiltin tells the CRD of a built-in kind that came after the first release from a user's of the same
// name, by metadata alone.
const annotationBuiltin = v1alpha1.GroupName + "/builtin"

// ForLater is For with that mark.
func ForLater(m *model.Model) *apiextensionsv1.CustomResourceDefinition {
	crd := For(m)
	crd.Annotations = map[string]string{annotationBuiltin: m.Kind}
	return crd
}

// HasLaterMark reports whether a CRD was made by ForLater or Guardrail.
func HasLaterMark(crd metav1.Object) bool { return crd.GetAnnotations()[annotationBuiltin] != "" }

// ClearMarks prepares a user's CRD to be applied over a built-in one. Left out, the marks of another field manager would stay.
func ClearMarks(crd *apiextensionsv1.CustomResourceDefinition) {
	crd.Annotations = map[string]string{annotationBuiltin: "", annotationPaused: ""}
}
