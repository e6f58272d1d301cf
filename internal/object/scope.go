package object

import (
	"slices"
	"strings"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Scope says which objects an instance of the operator serves.
type Scope struct {
	Cluster string
	// Namespace is the only one watched; empty means all.
	Namespace string
	// DefaultNamespace holds the templates that every namespace may use.
	DefaultNamespace string
	Shard            string
	// Kinds are the lower-case kinds served; empty means all.
	Kinds []string
}

// ServesKind reports whether the kind is among those selected.
func (s Scope) ServesKind(kind string) bool {
	return len(s.Kinds) == 0 || slices.ContainsFunc(s.Kinds, func(k string) bool { return strings.EqualFold(k, kind) })
}

// Serves reports whether an object of that kind, with those labels, is this instance's.
func (s Scope) Serves(kind string, labels map[string]string) bool {
	return labels[v1alpha1.LabelShard] == s.Shard && s.ServesKind(kind)
}
