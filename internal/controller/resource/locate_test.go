package resource

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

func TestLocatePinsTheTargetAndAddsTheFinalizer(t *testing.T) {
	f := newFixture(t, "")
	f.namespace = map[string]string{v1alpha1.AnnotationRegion: "eu-west-1"}
	in := f.request()
	at, err := f.locate(f.ctx, in)
	f.check(err)
	want := v1alpha1.Target{
		Account: sandbox.DefaultAccount, Region: "eu-west-1", StackName: in.policy.Identity.StackName(), ClusterName: "prod", Owner: "Database shop/orders",
	}
	if *at.status.Target != want || len(at.stored.Finalizers) != 1 || in.obj.Status.Target != nil {
		t.Errorf("got %+v and the finalizers %v", at.status.Target, at.stored.Finalizers)
	}
	f.wantCalls()
}

func TestLocateKeepsAPinWhenTheNamespaceMoves(t *testing.T) {
	f := ready(t, "")
	f.namespace = map[string]string{v1alpha1.AnnotationRegion: "eu-west-1", v1alpha1.AnnotationRoleARN: "arn:aws:iam::222222222222:role/other"}
	if _, at, _ := f.upToDesire(); *at.status.Target != *f.obj.Status.Target || at.client.Role != "" {
		t.Errorf("the target became %+v", at.status.Target)
	}
}

func TestLocatePinsNothingThatIsMistyped(t *testing.T) {
	for _, annotation := range []string{v1alpha1.AnnotationRegion, v1alpha1.AnnotationRoleARN} {
		f := newFixture(t, "")
		f.namespace = map[string]string{annotation: "nonsense"}
		if at, err := f.locate(f.ctx, f.request()); reasonOf(err) != v1alpha1.ReasonInvalidTarget || at.status.Target != nil || f.writes > 0 {
			t.Errorf("%s gives %v and the target %+v", annotation, err, at.status.Target)
		}
	}
}

// restoreFirstRelease makes the object newer than a status that names no owner.
func (f *fixture) restoreFirstRelease(namespace string) {
	f.store(func(obj *object.Object) {
		obj.Namespace, obj.Status.Target.Owner, obj.CreationTimestamp = namespace, "", metav1.NewTime(f.Now().Add(time.Hour))
	})
	f.aws.Advance(2 * time.Hour)
}

func TestLocateChecksARestoredStatusThatNamesNoOwner(t *testing.T) {
	for namespace, kept := range map[string]bool{"shop": true, "copy": false} {
		f := ready(t, "stack: {name: chosen}")
		f.restoreFirstRelease(namespace)
		if _, at, _ := f.upToDesire(); (at.status.StackID != "") != kept || (at.status.Outputs != nil) != kept {
			t.Errorf("in the namespace %s status is %+v", namespace, at.status)
		}
	}
}

func TestARestoredStatusStaysUnverifiedUntilAWSAnswers(t *testing.T) {
	f := ready(t, "stack: {name: chosen}")
	f.restoreFirstRelease("shop")
	outage := f.aws.FailCalls(sandbox.CallFault{Effect: sandbox.Deny})
	if _, err := f.Reconcile(f.ctx, f.obj.Key()); err == nil || f.obj.ReadyReason() != v1alpha1.ReasonAccessDenied || !f.obj.StatusUnverified() {
		t.Errorf("during an outage: %v and %+v", err, f.obj.Status)
	}
	f.aws.Clear(outage)
	f.run()
	// An old CRD drops the owner.
	if f.store(func(obj *object.Object) { obj.Status.Target.Owner = "" }); f.obj.StatusUnverified() {
		t.Errorf("afterwards: %+v", f.obj.Status)
	}
}

func TestACopyOfAStatusWhoseStackIsGoneBringsNoRoleAlong(t *testing.T) {
	f := ready(t, "stack: {name: chosen}")
	f.check(f.outsider().DeleteStack(f.ctx, stack.Call{Stack: "chosen", Token: "outside"}, nil))
	f.restoreFirstRelease("copy")
	f.store(func(obj *object.Object) {
		obj.Status.Target.RoleARN = "arn:aws:iam::" + sandbox.DefaultAccount + ":role/shop"
	})
	if _, at, _ := f.upToDesire(); at.status.Target.RoleARN != "" || at.client.Role != "" {
		t.Errorf("the target is %+v", at.status.Target)
	}
}
