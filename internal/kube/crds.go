package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	modelcrd "github.com/aws-operator/aws-operator/internal/model/crd"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// The plurals of the two kinds that run no stack.
const (
	PluralDefinitions = "modeldefinitions"
	PluralTemplates   = "cloudformationtemplates"
)

const (
	// AnnotationKind is set by ApplyCRD.
	AnnotationKind = modelcrd.AnnotationKind
	// LaterFieldManager applies the CRDs that yield to a user's. Without force, it cannot change one of those.
	LaterFieldManager = FieldManager + "-builtin"
	crdPath           = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
)

var crdResource = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")

// CRDName returns the name of a kind's CRD.
func CRDName(plural string) string { return plural + "." + v1alpha1.GroupName }

// CRDPlural is the inverse of CRDName; ok is false for a CRD of another group.
func CRDPlural(name string) (plural string, ok bool) {
	plural, group, _ := strings.Cut(name, ".")
	return plural, group == v1alpha1.GroupName
}

// NewCRDInformer watches the metadata of all CRDs.
func NewCRDInformer(c *Clients) *Informer {
	return NewInformer("CustomResourceDefinition", c.Metadata.Resource(crdResource), &metav1.PartialObjectMetadata{}, Selector{}, nil, nil)
}

// CRD reads a CRD; nil if there is none.
func (c *Clients) CRD(ctx context.Context, plural string) (*apiextensionsv1.CustomResourceDefinition, error) {
	result := c.raw.Get().AbsPath(crdPath, CRDName(plural)).Do(ctx)
	if err := result.Error(); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read CRD %s: %w", CRDName(plural), err)
	}
	body, _ := result.Raw()
	crd := &apiextensionsv1.CustomResourceDefinition{}
	return crd, json.Unmarshal(body, crd)
}

// CRDs lists the metadata of all CRDs.
func (c *Clients) CRDs(ctx context.Context) ([]*metav1.PartialObjectMetadata, error) {
	list, err := c.Metadata.Resource(crdResource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list CRDs: %w", err)
	}
	return pointers(list.Items), nil
}

func pointers[T any](items []T) []*T {
	all := make([]*T, len(items))
	for i := range items {
		all[i] = &items[i]
	}
	return all
}

var errNamesRefused = errors.New("the API server refuses the names")

// NamesRefused says why the API server has not accepted a CRD's names; nil if it has, or there is no CRD.
func NamesRefused(crd *apiextensionsv1.CustomResourceDefinition) error {
	if crd == nil || !apihelpers.IsCRDConditionFalse(crd, apiextensionsv1.NamesAccepted) {
		return nil
	}
	return fmt.Errorf("%w of the CRD %s: %s", errNamesRefused, crd.Name, apihelpers.FindCRDCondition(crd, apiextensionsv1.NamesAccepted).Message)
}

// ApplyCRD creates or updates a CRD. It gets no owner reference, since its deletion would delete every object of the kind.
func (c *Clients) ApplyCRD(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	_, err := c.forceCRD(ctx, crd)
	return err
}

// ApplyAndReadCRD is ApplyCRD, and returns the metadata and status that were stored.
func (c *Clients) ApplyAndReadCRD(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) (*apiextensionsv1.CustomResourceDefinition, error) {
	body, err := c.forceCRD(ctx, crd)
	if err != nil {
		return nil, err
	}
	var stored struct {
		Metadata metav1.ObjectMeta                              `json:"metadata"`
		Status   apiextensionsv1.CustomResourceDefinitionStatus `json:"status"`
	}
	err = json.Unmarshal(body, &stored)
	return &apiextensionsv1.CustomResourceDefinition{ObjectMeta: stored.Metadata, Status: stored.Status}, err
}

func (c *Clients) forceCRD(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) ([]byte, error) {
	metav1.SetMetaDataAnnotation(&crd.ObjectMeta, AnnotationKind, crd.Spec.Names.Kind)
	return c.applyCRD(ctx, crd, FieldManager, true)
}

// ApplyCRDUnlessTaken applies the CRD of a built-in kind that yields to a user's. It updates only that version of
// the existing CRD; with none, any CRD that has taken the name meanwhile is a conflict. It sets no AnnotationKind, by
// which an earlier release would take the kind for one of a user's.
func (c *Clients) ApplyCRDUnlessTaken(ctx context.Context, crd, existing *apiextensionsv1.CustomResourceDefinition) error {
	if existing != nil {
		crd.UID, crd.ResourceVersion = existing.UID, existing.ResourceVersion
	}
	_, err := c.applyCRD(ctx, crd, LaterFieldManager, existing != nil)
	return err
}

func (c *Clients) applyCRD(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition, manager string, force bool) ([]byte, error) {
	crd.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	body, err := json.Marshal(crd)
	if err != nil {
		return nil, fmt.Errorf("encode CRD %s: %w", crd.Name, err)
	}
	result := c.raw.Patch(types.ApplyPatchType).AbsPath(crdPath, crd.Name).
		Param("fieldManager", manager).Param("force", strconv.FormatBool(force)).Body(body).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, fmt.Errorf("install CRD %s: %w", crd.Name, err)
	}
	return result.Raw()
}

// AnyObject returns the namespace and name of some object of a kind; empty if there is none.
func (c *Clients) AnyObject(ctx context.Context, plural string) (string, error) {
	list, err := c.Metadata.Resource(Resource(plural)).List(ctx, metav1.ListOptions{Limit: 1})
	switch {
	case apierrors.IsNotFound(err):
		return "", nil
	case err != nil:
		return "", fmt.Errorf("list %s: %w", plural, err)
	case len(list.Items) == 0:
		return "", nil
	}
	return cache.MetaObjectToName(&list.Items[0]).String(), nil
}
