package kube

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/aws-operator/aws-operator/internal/object"
)

// definitionsPage is small because a ModelDefinition holds its model twice.
const definitionsPage = 20

// decodeDefinition keeps only the names of a ModelDefinition's spec. Kinds are served from its status.
func decodeDefinition(data []byte) (metav1.Object, error) {
	var whole struct {
		Kind     string         `json:"kind"`
		Metadata map[string]any `json:"metadata"`
		Spec     struct {
			Kind       any `json:"kind"`
			ShortNames any `json:"shortNames"`
		} `json:"spec"`
		Status map[string]any `json:"status"`
	}
	if err := kjson.Unmarshal(data, &whole); err != nil {
		return nil, fmt.Errorf("decode a ModelDefinition: %w", err)
	}
	u := &unstructured.Unstructured{Object: map[string]any{
		"kind": whole.Kind, "metadata": whole.Metadata, "status": whole.Status,
		"spec": map[string]any{"kind": whole.Spec.Kind, "shortNames": whole.Spec.ShortNames},
	}}
	object.Slim(u)
	return u, nil
}

func (c *Clients) definitionLister() lister { return lister{c, c.definitions, PluralDefinitions, ""} }

// NewDefinitionInformer watches ModelDefinitions. Of their specs it keeps only the names.
func NewDefinitionInformer(c *Clients) *Informer { return c.definitionLister().informer() }

// Definitions lists the ModelDefinitions, with only the names of their specs. There are none while their CRD is not served yet.
func (c *Clients) Definitions(ctx context.Context) (all []*unstructured.Unstructured, _ error) {
	err := newPager(c.definitionLister().List).EachListItem(ctx, metav1.ListOptions{Limit: definitionsPage}, func(item runtime.Object) error {
		all = append(all, item.(*listed).Object.(*unstructured.Unstructured))
		return nil
	})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("list %s: %w", PluralDefinitions, err)
	}
	return all, nil
}

// Definition reads a whole ModelDefinition; nil if there is none. It lists, as an install for one namespace may not get.
func (c *Clients) Definition(ctx context.Context, name string) (*unstructured.Unstructured, error) {
	list, err := c.Dynamic.Resource(Resource(PluralDefinitions)).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name})
	if err != nil {
		return nil, fmt.Errorf("read the ModelDefinition %s: %w", name, err)
	} else if len(list.Items) == 0 {
		return nil, nil
	}
	return &list.Items[0], nil
}

// NewTemplateInformer watches CloudFormationTemplates.
func NewTemplateInformer(c *Clients, namespace string) *Informer {
	return NewInformer(PluralTemplates, c.Dynamic.Resource(Resource(PluralTemplates)).Namespace(namespace), &unstructured.Unstructured{}, Selector{}, nil, nil)
}
