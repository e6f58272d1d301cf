package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"
)

// EachObject visits the objects of a kind a page at a time, so that they are never all in memory.
func (c *Clients) EachObject(ctx context.Context, plural, namespace string, visit func(*unstructured.Unstructured) error) error {
	pages := newPager(c.Dynamic.Resource(Resource(plural)).Namespace(namespace).List)
	return pages.EachListItem(ctx, metav1.ListOptions{}, func(u runtime.Object) error { return visit(u.(*unstructured.Unstructured)) })
}

// newPager reads only one page ahead, where client-go's default is ten.
func newPager[L runtime.Object](list func(context.Context, metav1.ListOptions) (L, error)) *pager.ListPager {
	pages := pager.New(func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return list(ctx, o) })
	pages.PageBufferSize = 0
	return pages
}
