package offline

import (
	"encoding/json"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubeyaml "sigs.k8s.io/yaml"
)

// checkApplySize warns of an object that client-side kubectl apply cannot copy into its annotation. It is for objects
// of any kind, since a ConfigMap may hold a template.
func (r *run) checkApplySize(doc Document) {
	const limit = validation.TotalAnnotationSizeLimitB
	if doc.Text("apiVersion") == "" || doc.Text("kind") == "" || maxJSONSize(doc.Node) < limit/2 {
		return
	}
	fields, err := doc.decode()
	if err != nil {
		return // The checks of its kind report that, if it is ours.
	}
	if size := appliedAnnotationsSize(fields, r.Namespace); size > limit {
		r.warnings = append(r.warnings, doc.Errorf("", "use kubectl apply --server-side",
			"%s: kubectl apply would copy it into %d bytes of annotations, and Kubernetes takes %d", doc.subject(), size, limit))
	}
}

// NeedsServerSide reports whether a manifest is too large for client-side kubectl apply. namespace is the one that
// kubectl would fill in.
func NeedsServerSide(manifest []byte, namespace string) bool {
	var fields map[string]any
	return kubeyaml.Unmarshal(manifest, &fields) == nil && appliedAnnotationsSize(fields, namespace) > validation.TotalAnnotationSizeLimitB
}

// appliedAnnotationsSize is the size of an object's annotations once client-side kubectl apply has added its copy of
// the object. It changes fields into that copy.
func appliedAnnotationsSize(fields map[string]any, namespace string) int {
	u := unstructured.Unstructured{Object: fields}
	annotations := map[string]string{}
	size := len(corev1.LastAppliedConfigAnnotation)
	for key, value := range u.GetAnnotations() {
		if key != corev1.LastAppliedConfigAnnotation {
			annotations[key], size = value, size+len(key)+len(value)
		}
	}
	u.SetAnnotations(annotations)
	if u.GetNamespace() == "" {
		u.SetNamespace(namespace)
	}
	copied, _ := json.Marshal(fields) // It has just been read from JSON.
	return size + len(copied) + len("\n")
}

// maxJSONSize is a quick upper bound of a node's size as JSON, in which a character may take six bytes.
func maxJSONSize(n *yaml.Node) int {
	n = resolve(n)
	size := 6*len(n.Value) + len(`null,`)
	for _, inner := range n.Content {
		size += maxJSONSize(inner)
	}
	return size
}
