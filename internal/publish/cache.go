package publish

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/kube"
	"github.com/aws-operator/aws-operator/internal/multimap"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// packed is a published object in protobuf, which takes half the memory. Nearly every object publishes one.
type packed struct {
	namespace, name string
	owner           object.Key
	data            []byte
}

// GetObjectMeta gives the informer its key.
func (p *packed) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: p.namespace, Name: p.name}
}

// owners is empty for nil, and for an object that has no owner.
func (p *packed) owners() []object.Key {
	if p == nil || p.owner.Name == "" {
		return nil
	}
	return []object.Key{p.owner}
}

func (k *kind[T, L]) pack(item any) (any, error) {
	published, ok := item.(T)
	if !ok {
		return item, nil
	}
	object.Slim(published)
	p := &packed{namespace: published.GetNamespace(), name: published.GetName(), owner: ownerOf(published)}
	var err error
	p.data, err = published.Marshal()
	return p, err
}

// unpack returns the zero T for nil.
func (k *kind[T, L]) unpack(p *packed) (published T) {
	if p != nil {
		published = k.blank.DeepCopy()
		// It reads what Marshal wrote.
		_ = published.Unmarshal(p.data)
	}
	return published
}

func (k *kind[T, L]) cached(namespace, name string) *packed {
	return kube.Cached[*packed](k.informer, namespace, name)
}

// ownedBy returns what an object has published.
func (k *kind[T, L]) ownedBy(owner object.Key) (owned []*packed) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, name := range k.names[owner] {
		// The informer updates its cache before it calls the handler.
		if p := k.cached(owner.Namespace, name); p != nil && p.owner == owner {
			owned = append(owned, p)
		}
	}
	return owned
}

func (k *kind[T, L]) watch(namespace string, changed func(object.Key)) *kube.Informer {
	k.names = multimap.Map[object.Key, string]{}
	k.informer = kube.NewInformer[L](k.name, k.client(namespace), k.blank, kube.Selector{Labels: v1alpha1.LabelPublished + "=true"}, k.pack, nil)
	kube.OnChange(k.informer, func(before, after *packed) {
		k.mu.Lock()
		k.names.Move(cmp.Or(before, after).name, before.owners(), after.owners())
		k.mu.Unlock()
		for _, owner := range slices.Compact(append(before.owners(), after.owners()...)) {
			changed(owner)
		}
	})
	return k.informer
}
