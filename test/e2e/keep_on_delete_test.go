package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

const bucketPolicy = "WebsiteBucketPolicy"

// wantPolicyKept checks what became of the policy of a bucket's stack when it last left that stack.
func wantPolicyKept(t *testing.T, w *world.World, stackID string, want bool) {
	t.Helper()
	for _, removal := range slices.Backward(w.AWS.Removals()) {
		if removal.StackID == stackID && removal.LogicalID == bucketPolicy {
			if removal.Retained != want {
				t.Errorf("got %+v, want Retained to be %t", removal, want)
			}
			return
		}
	}
	t.Errorf("the policy never left stack %s", stackID)
}

func TestADeletedBucketKeepsItsDenyAndNotItsPublicAccess(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	private, public := w.Create("S3Bucket", "private", "requireTLS: true"), w.Create("S3Bucket", "public", "accessControl: PublicRead")
	both := w.Create("S3Bucket", "both", "{requireTLS: true, accessControl: PublicRead, stack: {deletionPolicy: Approve}}")
	ids := map[*world.Object]string{private: private.WaitReady().StackID, public: public.WaitReady().StackID, both: both.WaitReady().StackID}

	private.Patch("spec: {requireTLS: false, stack: {approval: Never}}")
	private.WaitReady()
	wantPolicyKept(t, w, ids[private], false)
	private.Patch("spec: {requireTLS: true}")
	private.WaitReady()
	for bucket, kept := range map[*world.Object]bool{private: true, public: false} {
		bucket.Delete()
		bucket.WaitGone()
		wantPolicyKept(t, w, ids[bucket], kept)
	}

	// Neither this edit, which waits for approval, nor the deletion may reach AWS unapproved.
	both.Patch("spec: {bucketName: renamed}")
	waitForPlan(both)
	w.AWS.ResetCalls()
	both.Delete()
	plan := both.WaitStatus("the deletion's plan", func(s v1alpha1.ObjectStatus) bool { return s.Plan != nil && s.Plan.Deletion }).Plan
	wantOperations(t, w)
	if slices.ContainsFunc(plan.Changes, func(c v1alpha1.PlanChange) bool { return c.PolicyAction != "Retain" }) {
		t.Errorf("the plan does not show the bucket and its policy as kept: %+v", plan.Changes)
	}
	hold := w.AWS.Hold(sandbox.Hold{Status: "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS"})
	both.Annotate(v1alpha1.AnnotationApprove, plan.ID)
	last := both.WaitStack("UPDATE_COMPLETE_CLEANUP_IN_PROGRESS")
	w.AWS.Clear(hold)
	both.WaitGone()
	wantOperations(t, w, "UpdateStack", "DeleteStack")
	wantPolicyKept(t, w, ids[both], true)
	if policy := fmt.Sprint(last.Resources[bucketPolicy].Properties); !strings.Contains(policy, "Effect:Deny") || strings.Contains(policy, "Allow") {
		t.Errorf("the bucket is left with the policy %s", policy)
	}
	wantPhrases(t, "the bucket", fmt.Sprint(last.Resources["S3bucket"].Properties), "BucketName:both", "RestrictPublicBuckets:true")
}

func TestABucketIsDeletedWithAWarningIfItsDenyCannotBeKept(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	vanished := w.Create("S3Bucket", "vanished", "{requireTLS: true, accessControl: PublicRead}")
	denied := w.Create("S3Bucket", "denied", "requireTLS: true")
	vanishedID, deniedID := vanished.WaitReady().StackID, denied.WaitReady().StackID

	if err := w.AWS.Vanish(vanishedID, "S3bucket"); err != nil {
		t.Fatal(err)
	}
	vanished.Delete()
	vanished.WaitGone()
	vanished.WaitEvent(v1alpha1.ReasonDeleting, "could not be kept")
	wantPolicyKept(t, w, vanishedID, false)

	w.AWS.FailCalls(sandbox.CallFault{Action: "GetTemplate", Effect: sandbox.Deny})
	denied.Delete()
	denied.WaitGone()
	denied.WaitEvent(v1alpha1.ReasonDeleting, "GetTemplate")
	wantPolicyKept(t, w, deniedID, false)
}

func TestAnOverridesPolicyIsNotKeptEvenIfTheSpecNoLongerNamesIt(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Apply(`
		apiVersion: service-operator.aws/v1alpha1
		kind: CloudFormationTemplate
		metadata: {name: open}
		data:
		  template: |
		    Parameters: {BucketName: {Type: String}, RequireTLS: {Type: String}}
		    Resources:
		      S3bucket: {Type: "AWS::S3::Bucket", DeletionPolicy: Retain, Properties: {BucketName: !Ref BucketName}}
		      WebsiteBucketPolicy:
		        Type: AWS::S3::BucketPolicy
		        Properties: {Bucket: !Ref S3bucket, PolicyDocument: {Statement: [{Effect: Allow, Principal: "*", Action: "s3:GetObject", Resource: "*"}]}}`)
	bucket := w.Create("S3Bucket", "open", "{requireTLS: true, cloudFormationTemplateName: open, stack: {approval: Always}}")
	id := bucket.WaitReady().StackID
	bucket.Patch("spec: {cloudFormationTemplateName: null}")
	waitForPlan(bucket)
	bucket.Delete()
	bucket.WaitGone()
	bucket.WaitEvent(v1alpha1.ReasonDeleting, "differently from the model")
	wantPolicyKept(t, w, id, false)
}
