package definition

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/digest"
	"github.com/aws-operator/aws-operator/internal/kube"
	"github.com/aws-operator/aws-operator/internal/model/crd"
	"github.com/aws-operator/aws-operator/internal/registry"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// checksum covers all that can make a definition and its CRD disagree. It is status.checked.
func (r *Reconciler) checksum(definition, have metav1.Object, served string) string {
	return digest.Of(r.Build, served, fmt.Sprintln(definition.GetUID(), definition.GetGeneration(), have.GetUID(), have.GetGeneration()),
		have.GetAnnotations()[kube.AnnotationKind], crd.WhyPaused(have))
}

// isChecked reports whether a definition is served as it was when last checked, which spares a restart from compiling
// every model and applying every CRD.
func (r *Reconciler) isChecked(definition metav1.Object, status *v1alpha1.ModelDefinitionStatus) bool {
	have, e := r.registryCRD(definition.GetName()), r.Registry.ByPlural(definition.GetName())
	if have == nil || have.DeletionTimestamp != nil || e.Kind == nil || e.Source != status.Served {
		return false
	}
	sum := r.checksum(definition, have, status.Served)
	return (status.Checked == sum || r.recordOf(e.Plural).checked == sum) &&
		// Who has a later kind's names depends on other objects too.
		!slices.ContainsFunc(r.Registry.Later(), func(later *registry.Kind) bool { return later.Overlaps(e.Names) })
}

func (r *Reconciler) markChecked(definition, have metav1.Object, status *v1alpha1.ModelDefinitionStatus) {
	status.Checked = r.checksum(definition, have, status.Served)
	r.recordOf(definition.GetName()).checked = status.Checked
}
