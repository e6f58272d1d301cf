package codegen

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/randfill"

	"github.com/aws-operator/aws-operator/internal/model/crd"
	"github.com/aws-operator/aws-operator/models"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// goKinds returns an empty Go object for each built-in CRD.
func goKinds(t *testing.T) map[*apiextensionsv1.CustomResourceDefinition]runtime.Object {
	t.Helper()
	scheme, crds := runtime.NewScheme(), append(crd.Support(), crd.Guardrail())
	all, err := models.Builtin()
	if err == nil {
		err = v1alpha1.AddToScheme(scheme)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range all {
		crds = append(crds, crd.For(m))
	}
	objects := map[*apiextensionsv1.CustomResourceDefinition]runtime.Object{}
	for _, crd := range crds {
		if objects[crd], err = scheme.New(v1alpha1.SchemeGroupVersion.WithKind(crd.Spec.Names.Kind)); err != nil {
			t.Fatalf("%v; run make generate", err)
		}
	}
	return objects
}

// A field that Go lacks would be erased by a client that reads an object and writes it back.
func TestTheGoTypesHaveEveryFieldOfTheCRDs(t *testing.T) {
	var compare func(path string, schema apiextensionsv1.JSONSchemaProps, goType reflect.Type)
	compare = func(path string, schema apiextensionsv1.JSONSchemaProps, goType reflect.Type) {
		switch goType.Kind() {
		case reflect.Pointer:
			compare(path, schema, goType.Elem())
		case reflect.Slice:
			if schema.Items != nil {
				compare(path+"[]", *schema.Items.Schema, goType.Elem())
			}
		case reflect.Struct:
			members := map[string]reflect.Type{}
			for _, member := range reflect.VisibleFields(goType) {
				name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
				if _, taken := members[name]; !taken || len(member.Index) == 1 {
					members[name] = member.Type
				}
			}
			for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
				if members[name] == nil {
					t.Errorf("%s.%s is not in %s", path, name, goType)
				} else {
					compare(path+"."+name, schema.Properties[name], members[name])
				}
			}
		}
	}
	for crd, object := range goKinds(t) {
		compare(crd.Spec.Names.Kind, *crd.Spec.Versions[0].Schema.OpenAPIV3Schema, reflect.TypeOf(object))
	}
}

func TestACopySharesNothingWithItsOriginal(t *testing.T) {
	filler := randfill.NewWithSeed(1).NilChance(0).NumElements(1, 2).Funcs(
		func(raw *runtime.RawExtension, _ randfill.Continue) { raw.Raw = []byte(`"a"`) })
	for crd, object := range goKinds(t) {
		filler.Fill(object)
		reflect.ValueOf(object).Elem().FieldByName("ManagedFields").SetZero()
		copied := object.DeepCopyObject()
		if diff := cmp.Diff(object, copied); diff != "" {
			t.Errorf("%s: the copy differs:\n%s", crd.Name, diff)
		}
		before, err := json.Marshal(copied)
		if err != nil {
			t.Fatal(err)
		}
		erase(reflect.ValueOf(object))
		if after, _ := json.Marshal(copied); !bytes.Equal(before, after) {
			t.Errorf("%s: erasing the original changed the copy:\n%s", crd.Name, cmp.Diff(string(before), string(after)))
		}
	}
}

// erase zeroes everything that can be reached from a value, in place.
func erase(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		erase(v.Elem())
	case reflect.Struct:
		for member, value := range v.Fields() {
			if member.IsExported() {
				erase(value)
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			erase(v.Index(i))
		}
	case reflect.Map:
		for _, key := range v.MapKeys() {
			erase(v.MapIndex(key))
		}
		v.Clear()
	}
	if v.CanSet() {
		v.SetZero()
	}
}
