package values

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// fetch reads each source once, so that all values of one pass come from one version of it.
type fetch struct {
	*Resolver
	seen    map[object.Key]source
	values  []model.Value
	missing []string
	out     *Resolved
}

type source struct {
	data    map[string]string
	version string
	// absent says why there is no data.
	absent string
}

func (f *fetch) value(ctx context.Context, in input) error {
	src, ok := f.seen[in.source]
	if !ok {
		var err error
		if src, err = f.read(ctx, in.source); apierrors.IsNotFound(err) {
			src.absent = "which does not exist"
		} else if err != nil {
			return fmt.Errorf("read %s: %w", in.source, err)
		}
		f.seen[in.source] = src
	}
	text, found := src.data[in.key]
	secret := in.source.Kind == object.KindSecret
	if !found && (!in.optional || src.absent != "") {
		why := src.absent
		if why == "" {
			why = "which has only [" + strings.Join(slices.Sorted(maps.Keys(src.data)), ", ") + "]"
		}
		f.missing = append(f.missing, fmt.Sprintf("%s of %s/%s, %s (for %s)", in.key, in.source.Kind, in.source.Name, why, in.path))
		return nil
	}
	f.values = append(f.values, model.Value{Path: in.path, Text: text, Secret: secret, Ref: in.isRef})
	if secret {
		f.out.Secrets = append(f.out.Secrets, text)
		f.out.SecretVersions[in.path] = src.version + "/" + in.key
	}
	return nil
}

func (f *fetch) read(ctx context.Context, key object.Key) (source, error) {
	switch key.Kind {
	case object.KindConfigMap:
		cm, err := f.Sources.ConfigMap(ctx, key)
		if err != nil {
			return source{}, err
		}
		return source{data: cm.Data}, nil
	case object.KindSecret:
		secret, err := f.Sources.Secret(ctx, key)
		if err != nil {
			return source{}, err
		}
		if secret.Labels[v1alpha1.LabelInput] != "true" {
			return source{absent: "which lacks the label " + v1alpha1.LabelInput + "=true"}, nil
		}
		src := source{data: map[string]string{}, version: string(secret.UID) + "/" + secret.ResourceVersion}
		for name, value := range secret.Data {
			src.data[name] = string(value)
		}
		return src, nil
	}
	switch obj := f.Object(key); {
	case obj == nil && f.Model(key.Kind) == nil:
		return source{absent: "whose kind is not served (kinds are spelt like SQSQueue)"}, nil
	case obj == nil:
		return source{absent: "which does not exist"}, nil
	case obj.Deleting():
		return source{absent: "which is being deleted"}, nil
	case len(obj.Status.Outputs) == 0:
		return source{absent: "which has no outputs yet"}, nil
	default:
		return source{data: obj.Status.Outputs}, nil
	}
}

func (f *fetch) template(ctx context.Context, keys []object.Key) error {
	var places []string
	for _, key := range keys {
		body, err := f.Sources.Template(ctx, key)
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("read %s: %w", key, err)
		}
		if f.out.Override = body; body != "" {
			return nil
		}
		places = append(places, key.String())
	}
	if len(places) > 0 {
		f.missing = append(f.missing, strings.Join(places, " or ")+", which does not exist or is empty")
	}
	return nil
}
