package world

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// APIVersion is the apiVersion of the operator's kinds. A manifest given to Apply may leave it out.
const APIVersion = v1alpha1.GroupName + "/" + v1alpha1.Version

// Create applies an object of one of the operator's kinds. The spec is YAML, and may be empty.
func (w *World) Create(kind, name, spec string) *Object {
	w.t.Helper()
	manifest := fmt.Sprintf("kind: %s\nmetadata: {name: %q}\n", kind, name)
	if spec != "" {
		manifest += "spec:\n  " + strings.ReplaceAll(dedent(spec), "\n", "\n  ")
	}
	return w.Apply(manifest)
}

// Apply applies a manifest of one object, server-side, refusing unknown fields as kubectl does.
// Tabs that indent all of its lines are removed, so a manifest can be indented like the code around it.
func (w *World) Apply(manifest string) *Object {
	w.t.Helper()
	objects := w.ApplyAll(manifest)
	if len(objects) != 1 {
		w.t.Fatalf("the manifest holds %d objects; use ApplyAll", len(objects))
	}
	return objects[0]
}

// ApplyAll applies a manifest of any number of objects.
func (w *World) ApplyAll(manifest string) []*Object {
	w.t.Helper()
	objects, err := w.TryApply(manifest)
	w.must(err)
	return objects
}

// ApplyFile applies a file, given by its path in the checkout.
func (w *World) ApplyFile(path string) []*Object {
	w.t.Helper()
	manifest, err := os.ReadFile(w.Path(path))
	w.must(err)
	return w.ApplyAll(string(manifest))
}

// TryApply is ApplyAll for a manifest that may be refused. It stops at the first error.
func (w *World) TryApply(manifest string) ([]*Object, error) {
	var objects []*Object
	documents := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(dedent(manifest))))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return objects, err
		}
		u := &unstructured.Unstructured{}
		if err := utilyaml.UnmarshalStrict(document, &u.Object); err != nil {
			return objects, fmt.Errorf("parse the manifest: %w", err)
		}
		if len(u.Object) == 0 {
			continue
		}
		object, err := w.apply(u)
		if err != nil {
			return objects, fmt.Errorf("apply %s %s: %w", u.GetKind(), u.GetName(), err)
		}
		objects = append(objects, object)
	}
}

func (w *World) apply(u *unstructured.Unstructured) (*Object, error) {
	if u.GetAPIVersion() == "" {
		u.SetAPIVersion(APIVersion)
	}
	namespaced, err := w.Client.IsObjectNamespaced(u)
	if err != nil {
		return nil, err
	}
	if namespaced && u.GetNamespace() == "" {
		u.SetNamespace(w.Namespace)
	}
	body, err := u.MarshalJSON()
	if err != nil {
		return nil, err
	}
	err = w.Client.Patch(w.ctx(), u, client.RawPatch(types.ApplyPatchType, body), client.FieldOwner("test"), client.ForceOwnership, strict)
	if err != nil {
		return nil, err
	}
	object := w.ObjectAt(u.GroupVersionKind(), u.GetNamespace(), u.GetName())
	object.appliedVersion = u.GetResourceVersion()
	return object, nil
}

const strict = client.FieldValidation("Strict")

// Object returns a handle on an object of one of the operator's kinds in the world's namespace, existing or not.
func (w *World) Object(kind, name string) *Object {
	return w.ObjectAt(schema.FromAPIVersionAndKind(APIVersion, kind), w.Namespace, name)
}

// ObjectAt returns a handle on any object.
func (w *World) ObjectAt(kind schema.GroupVersionKind, namespace, name string) *Object {
	for _, o := range w.objects {
		if o.kind == kind && o.Namespace == namespace && o.Name == name {
			return o
		}
	}
	o := &Object{Namespace: namespace, Name: name, kind: kind, w: w}
	w.objects = append(w.objects, o)
	return o
}

// dedent removes the tabs that start the first line with any text from every line.
func dedent(text string) string {
	text = strings.TrimRight(strings.TrimLeft(text, "\n"), "\t")
	margin := text[:len(text)-len(strings.TrimLeft(text, "\t"))]
	return strings.ReplaceAll(strings.TrimPrefix(text, margin), "\n"+margin, "\n")
}

func mergePatch(text string) (client.Patch, error) {
	body, err := yaml.YAMLToJSONStrict([]byte(dedent(text)))
	return client.RawPatch(types.MergePatchType, body), err
}
