// Package template checks each CloudFormationTemplate and, if there is a bucket, uploads it. Objects that use one
// read it from the cluster, so they do not wait for this.
package template

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/clock"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/kube"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/schedule"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/internal/template"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Reconciler keeps the status of CloudFormationTemplates.
type Reconciler struct {
	Clients   *kube.Clients
	Templates *kube.Informer
	Scope     object.Scope
	Cloud     *cloud.Provider
	Bucket    string
	Clock     clock.PassiveClock
	Warn      kube.Warn
}

// Reconcile looks at one template.
func (r *Reconciler) Reconcile(ctx context.Context, key object.Key) (schedule.Result, error) {
	u := kube.Cached[*unstructured.Unstructured](r.Templates, key.Namespace, key.Name)
	if u == nil || !r.Scope.Serves(object.KindTemplate, u.GetLabels()) {
		return schedule.Result{}, nil
	}
	status, err := kube.StatusOf[v1alpha1.CloudFormationTemplateStatus](u)
	if err != nil {
		return schedule.Result{}, err
	}
	uploaded := status.Outputs["url"] != ""
	if status.ObservedGeneration == u.GetGeneration() && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady) && uploaded == (r.Bucket != "") {
		return schedule.Result{}, nil
	}
	decision, err := r.check(ctx, u, status)
	status.ObservedGeneration = u.GetGeneration()
	object.Conditions{List: &status.Conditions, Generation: u.GetGeneration(), Now: r.Clock.Now()}.SetHealth(decision)
	return schedule.Result{}, errors.Join(err, kube.PatchStatus(ctx, r.Clients, r.Warn, kube.PluralTemplates, u, status))
}

func (r *Reconciler) check(ctx context.Context, u *unstructured.Unstructured, status *v1alpha1.CloudFormationTemplateStatus) (stack.Decision, error) {
	body, _, _ := unstructured.NestedString(u.Object, "data", "template")
	status.ResourceStatus, status.Outputs = "VALID", nil
	if _, err := template.Parse("data.template", []byte(body)); err != nil {
		status.ResourceStatus = "INVALID"
		return stack.Refusal(v1alpha1.ReasonInvalidTemplate, err).Decision(), nil
	}
	if r.Bucket != "" {
		url, err := r.upload(ctx, body)
		if failure := cloud.AsError(err); failure != nil {
			return stack.Decision{Reason: failure.Reason, Message: stack.Sentence(failure.Message) + " " + failure.Advice()}, err
		}
		status.ResourceStatus, status.Outputs = "UPLOAD_COMPLETE", map[string]string{"url": url}
	}
	return stack.Decision{Health: stack.Ready, Reason: v1alpha1.ReasonTemplateValid, Message: "The template can be used."}, nil
}

func (r *Reconciler) upload(ctx context.Context, body string) (string, error) {
	client, err := r.Cloud.Own(ctx)
	if err != nil {
		return "", err
	}
	return client.Upload(ctx, r.Bucket, body)
}
