package crd

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

const annotationPaused = v1alpha1.GroupName + "/paused"

// Pause makes a kind's CRD refuse new objects and edits of specs, so that a listing of its objects stays true.
// Applying the CRD as it was ends that. why is any text but the empty one.
func Pause(crd *apiextensionsv1.CustomResourceDefinition, why string) {
	message := "a ModelDefinition is changing the kind " + crd.Spec.Names.Kind + "; try again once `kubectl get modeldefinitions` shows it Ready"
	root := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	// No object is created with a status.
	root.XValidations = append(root.XValidations, rule{Rule: "has(self.status)", Message: message}, rule{Rule: "self.spec == oldSelf.spec", Message: message})
	metav1.SetMetaDataAnnotation(&crd.ObjectMeta, annotationPaused, why)
}

// IsPaused reports whether a CRD was applied after Pause.
func IsPaused(crd metav1.Object) bool { return WhyPaused(crd) != "" }

// WhyPaused returns what Pause was given.
func WhyPaused(crd metav1.Object) string { return crd.GetAnnotations()[annotationPaused] }
