package doctor

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/kube"
	"github.com/aws-operator/aws-operator/internal/registry"
	"github.com/aws-operator/aws-operator/models"
)

const applyLaterCRDs = "kubectl apply --server-side --field-manager=" + kube.LaterFieldManager + " -f charts/aws-operator/later-crds"

// neededCRDs leaves out each later kind that yields to a user's, or that nobody was asked to install.
func (c *cluster) neededCRDs(claims registry.Claims) []*apiextensionsv1.CustomResourceDefinition {
	return slices.DeleteFunc(slices.Clone(c.crds), func(want *apiextensionsv1.CustomResourceDefinition) bool {
		names := want.Spec.Names
		if !models.IsLater(names.Plural) {
			return false
		}
		installed := slices.ContainsFunc(claims.CRDs, func(have *metav1.PartialObjectMetadata) bool { return have.Name == want.Name })
		return !installed && !c.Server.InstallCRDs || claims.Holder(registry.Names{Name: names.Kind, Plural: names.Plural, ShortNames: names.ShortNames}) != ""
	})
}
