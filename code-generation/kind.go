package codegen

import (
	"strings"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/aws-operator/aws-operator/code-generation/derive"
	"github.com/aws-operator/aws-operator/internal/cli/offline"
	"github.com/aws-operator/aws-operator/internal/model"
)

// DefaultKind names the kind of a resource type after the type's last part. Where Kubernetes or a built-in kind
// has that name, it adds the parts before: LogGroup, but ECSService and AWSS3Bucket.
func DefaultKind(typeName string) string {
	parts, kind := strings.Split(typeName, "::"), ""
	for i := len(parts) - 1; i >= 0; i-- {
		kind = model.Capitalize(parts[i]) + kind

		if !inKubernetes(kind) && !offline.TakenByBuiltin(kind, derive.Plural(kind)) {
			break
		}
	}
	return kind
}

func inKubernetes(kind string) bool {
	for known := range scheme.Scheme.AllKnownTypes() {
		if known.Kind == kind || known.Kind == kind+"s" {
			return true
		}
	}
	return false
}
