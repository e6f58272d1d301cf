package controller

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/cache"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/kube"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/internal/template"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// templates checks each CloudFormationTemplate and, if there is a bucket, uploads it. Objects that use one
// read it from the cluster, so they do not wait for this.
type templates struct {
	clients  *kube.Clients
	informer cache.SharedIndexInformer
	scope    kube.Scope
	cloud    *cloud.Provider
	bucket   string
}

func (t *templates) reconcile(ctx context.Context, key object.Key) (Result, error) {
	u := kube.Cached[*unstructured.Unstructured](t.informer, key.Namespace, key.Name)
	if u == nil || !t.scope.Serves(object.KindTemplate, u.GetLabels()) {
		return Result{}, nil
	}
	status, err := statusOf[v1alpha1.CloudFormationTemplateStatus](u)
	if err != nil {
		return Result{}, err
	}
	uploaded := status.Outputs["url"] != ""
	if status.ObservedGeneration == u.GetGeneration() && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady) && uploaded == (t.bucket != "") {
		return Result{}, nil
	}
	before := status.DeepCopy()
	decision, err := t.check(ctx, u, status)
	status.ObservedGeneration = u.GetGeneration()
	conditions{&status.Conditions, u.GetGeneration(), time.Now()}.health(decision)
	if !equality.Semantic.DeepEqual(before, status) {
		err = errors.Join(err, kube.PatchStatus(ctx, t.clients, kube.PluralTemplates, u, status))
	}
	return afterWrite(err, 0)
}

func (t *templates) check(ctx context.Context, u *unstructured.Unstructured, status *v1alpha1.CloudFormationTemplateStatus) (stack.Decision, error) {
	body, _, _ := unstructured.NestedString(u.Object, "data", "template")
	status.ResourceStatus, status.Outputs = "VALID", nil
	if _, err := template.Parse("data.template", []byte(body)); err != nil {
		status.ResourceStatus = "INVALID"
		return refusal(v1alpha1.ReasonInvalidTemplate, err).Decision(), nil
	}
	if t.bucket != "" {
		url, err := t.upload(ctx, body)
		if failure := cloud.AsError(err); failure != nil {
			return stack.Decision{Reason: failure.Reason, Message: stack.Sentence(failure.Message) + " " + advice(failure.Reason)}, err
		}
		status.ResourceStatus, status.Outputs = "UPLOAD_COMPLETE", map[string]string{"url": url}
	}
	return stack.Decision{Health: stack.Ready, Reason: v1alpha1.ReasonTemplateValid, Message: "The template can be used."}, nil
}

func (t *templates) upload(ctx context.Context, body string) (string, error) {
	client, err := t.cloud.Own(ctx)
	if err != nil {
		return "", err
	}
	return client.Upload(ctx, t.bucket, body)
}
