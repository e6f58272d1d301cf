package modeltest

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdvalidation "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	schemacel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

// APIServer runs the API server's own pruning, defaulting and validation for one CRD.
type APIServer struct {
	structural *schema.Structural
	openAPI    validation.SchemaValidator
	rules      *schemacel.Validator
	Name       string // of the object
}

// NewAPIServer fails the test if an API server would refuse the CRD.
func NewAPIServer(t *testing.T, crd *apiextensionsv1.CustomResourceDefinition) *APIServer {
	t.Helper()
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(crd)
	var internal apiextensions.CustomResourceDefinition
	if err := apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(crd, &internal, nil); err != nil {
		t.Fatal(err)
	}
	if errs := crdvalidation.ValidateCustomResourceDefinition(context.Background(), &internal); len(errs) > 0 {
		t.Fatal(errs)
	}
	structural, err := schema.NewStructural(internal.Spec.Validation.OpenAPIV3Schema)
	openAPI, _, err2 := validation.NewSchemaValidator(internal.Spec.Validation.OpenAPIV3Schema)
	if err := errors.Join(err, err2); err != nil {
		t.Fatal(err)
	}
	return &APIServer{structural, openAPI, schemacel.NewValidator(structural, true, celconfig.PerCallLimit), "demo"}
}

// Store returns an object as it would be stored, and the paths that were pruned.
func (a *APIServer) Store(given map[string]any) (map[string]any, []string) {
	stored := runtime.DeepCopyJSON(given)
	unknown := pruning.PruneWithOptions(stored, a.structural, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.PruneNonNullableNullsWithoutDefaults(stored, a.structural)
	defaulting.Default(stored, a.structural)
	return stored, unknown
}

func (a *APIServer) wrap(spec map[string]any) map[string]any {
	wrapped := map[string]any{"metadata": map[string]any{"name": a.Name}, "spec": nil}
	if spec != nil {
		wrapped["spec"] = spec
	}
	return wrapped
}

// Apply creates an object, or updates one if old is not nil.
func (a *APIServer) Apply(spec, old map[string]any) error {
	stored, unknown := a.Store(a.wrap(spec))
	if len(unknown) > 0 {
		return fmt.Errorf("unknown fields %v", unknown)
	}
	errs := append(validation.ValidateCustomResource(nil, stored, a.openAPI), listtype.ValidateListSetsAndMaps(nil, a.structural, stored)...)
	if len(errs) > 0 {
		return errs.ToAggregate()
	}
	var before any
	if old != nil {
		before, _ = a.Store(a.wrap(old))
	}
	errs, _ = a.rules.Validate(context.Background(), nil, a.structural, stored, before, celconfig.RuntimeCELCostBudget)
	return errs.ToAggregate()
}
