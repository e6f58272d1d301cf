package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/aws-operator/aws-operator/internal/kube"
)

// completionDeadline keeps a shell from hanging on a cluster that is out of reach. A completion that fails
// offers nothing, as there is nowhere to say why.
const completionDeadline = 5 * time.Second

// CompleteReference offers kinds, or the names of a kind's objects, for the word being typed after args.
func (c *Connection) CompleteReference(ctx context.Context, args []string, word string) []string {
	ctx, cancel := context.WithTimeout(ctx, completionDeadline)
	defer cancel()
	open, err := c.open()
	if err != nil {
		return nil
	}
	namesOf := func(typed, prefix string) []string {
		kind, err := open.findKind(ctx, typed)
		if err != nil {
			return nil
		}
		return open.names(ctx, kube.Resource(kind.Name), open.namespace, prefix)
	}
	var offers []string
	switch typed, _, joined := strings.Cut(word, "/"); {
	case len(args) == 0 && joined:
		offers = namesOf(typed, typed+"/")
	case len(args) == 0:
		kinds, _ := open.kinds(ctx)
		for _, kind := range kinds {
			if runsStack(kind) {
				offers = append(offers, strings.ToLower(kind.Kind))
			}
		}
	case len(args) == 1 && !strings.Contains(args[0], "/"):
		offers = namesOf(args[0], "")
	}
	return startingWith(word, offers)
}

// CompleteNamespace offers the cluster's namespaces.
func (c *Connection) CompleteNamespace(ctx context.Context, word string) []string {
	ctx, cancel := context.WithTimeout(ctx, completionDeadline)
	defer cancel()
	open, err := c.open()
	if err != nil {
		return nil
	}
	return startingWith(word, open.names(ctx, corev1.SchemeGroupVersion.WithResource("namespaces"), "", ""))
}

// CompleteContext offers the kubeconfig's contexts.
func (c *Connection) CompleteContext(_ context.Context, word string) []string {
	config, _ := c.loader().RawConfig()
	return startingWith(word, slices.Collect(maps.Keys(config.Contexts)))
}

func (c *cluster) names(ctx context.Context, resource schema.GroupVersionResource, namespace, prefix string) (names []string) {
	if list, err := c.clients.Metadata.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{}); err == nil {
		for _, item := range list.Items {
			names = append(names, prefix+item.Name)
		}
	}
	return names
}

func startingWith(word string, offers []string) []string {
	slices.Sort(offers)
	return slices.DeleteFunc(offers, func(offer string) bool { return !strings.HasPrefix(offer, word) })
}
