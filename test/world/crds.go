package world

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aws-operator/aws-operator/internal/model/crd"
	"github.com/aws-operator/aws-operator/models"
)

// InstallCRDs creates the CRDs of the built-in kinds and waits until they are served.
func (c *Cluster) InstallCRDs(ctx context.Context) error {
	crds, err := builtinCRDs()
	if err != nil {
		return err
	}
	for _, crd := range crds {
		if err := c.Client.Create(ctx, crd); err != nil {
			return fmt.Errorf("create CRD %s: %w", crd.Name, err)
		}
	}
	for _, crd := range crds {
		err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, Patience, true, func(ctx context.Context) (bool, error) {
			if err := c.Client.Get(ctx, client.ObjectKeyFromObject(crd), crd); err != nil {
				return false, err
			}
			_, undiscovered := c.Client.RESTMapper().RESTMapping(schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind})
			return apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) && undiscovered == nil, nil
		})
		if err != nil {
			return fmt.Errorf("wait for CRD %s, whose conditions are %+v: %w", crd.Name, crd.Status.Conditions, err)
		}
	}
	return nil
}

func builtinCRDs() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	builtin, err := models.Builtin()
	if err != nil {
		return nil, err
	}
	crds := crd.Support()
	for _, m := range builtin {
		if models.IsLater(m.Plural) {
			crds = append(crds, crd.ForLater(m))
		} else {
			crds = append(crds, crd.For(m))
		}
	}
	return crds, nil
}
