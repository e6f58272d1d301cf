package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

func waitForDeletionPlan(object *world.Object) (*v1alpha1.Plan, string) {
	object.WaitStatus("the plan of a deletion", func(status v1alpha1.ObjectStatus) bool { return status.Plan != nil && status.Plan.Deletion })
	return waitForPlan(object)
}

func TestADeletionPlanShowsEachResourcesFateAndRunsOnceApproved(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	data := w.Create("Stack", "data", fmt.Sprintf("{template: %q, stack: {deletionPolicy: Approve}}", `
Parameters: {Name: {Type: String, Default: a}}
Conditions: {Never: !Equals [a, b]}
Resources:
  Archive: {Type: "AWS::S3::Bucket", DeletionPolicy: Retain}
  Database: {Type: "AWS::RDS::DBInstance", Properties: {Engine: postgres, DBInstanceClass: db.t4g.micro}}
  Topic: {Type: "AWS::SNS::Topic", Properties: {DisplayName: !Ref Name}}
  Unused: {Type: "AWS::SNS::Topic", Condition: Never}
Outputs: {Name: {Value: news}}`))
	user := w.Create("SNSTopic", "user", `stack: {valuesFrom: [{targetPath: displayName, outputRef: {kind: Stack, name: data, output: name}}]}`)
	id := data.WaitReady().StackID
	user.WaitReady()

	data.Delete()
	first, _ := waitForDeletionPlan(data)
	var fates []string
	for _, change := range first.Changes {
		fates = append(fates, change.LogicalID+" "+change.PolicyAction)
	}
	if !slices.Equal(fates, []string{"Topic Delete", "Archive Retain", "Database Snapshot"}) || !slices.Equal(first.Dependents, []string{"SNSTopic/user"}) {
		t.Errorf("the plan has %v, and the dependents %v", fates, first.Dependents)
	}

	// A plan that waits costs no call, and keeps its ID.
	w.AWS.ResetCalls()
	w.Operator.Restart()
	data.Annotate(v1alpha1.AnnotationApprove, "another-plan")
	user.Patch(`spec: {stack: {valuesFrom: null}}`)
	data.WaitStatus("no dependent to be left", func(status v1alpha1.ObjectStatus) bool { return len(status.Plan.Dependents) == 0 })
	if calls := w.AWS.Calls(sandbox.CallFilter{Stack: data.StackName()}); len(calls) > 0 || data.Status().Plan.ID != first.ID {
		t.Errorf("waiting took the calls %v, and the plan is now %+v", world.Actions(calls), data.Status().Plan)
	}

	// The stack is no longer the one that the plan was made for.
	w.Operator.Stop()
	updateOutside(t, w, data.Stack(), "Name", "b")
	data.WaitStack("UPDATE_COMPLETE")
	data.Annotate(v1alpha1.AnnotationApprove, first.ID)
	w.Operator.Restart()
	data.WaitStatus("another plan", func(status v1alpha1.ObjectStatus) bool { return status.Plan != nil && status.Plan.ID != first.ID })
	second, message := waitForDeletionPlan(data)
	wantStackStatus(t, w, id, "UPDATE_COMPLETE")

	// The approval outlasts a delete that fails half-way.
	w.AWS.Fail(sandbox.Failure{LogicalID: "Topic", On: sandbox.OnDelete, Times: 1})
	followAdviceAfter(t, w, message, "To delete it")
	data.WaitGone()
	wantStackStatus(t, w, id, "DELETE_COMPLETE")
	data.WaitEvent(v1alpha1.ReasonApproved, second.ID)
	w.Operator.WaitLog("Plan " + second.ID + ", which deletes")
}

func TestADeletionThatWaitsCanKeepItsStack(t *testing.T) {
	t.Parallel()
	const spec = `stack: {deletionPolicy: Approve}`
	w := world.New(t)
	queue := w.Create("SQSQueue", "orders", spec)
	id := queue.WaitReady().StackID

	denial := w.AWS.FailCalls(sandbox.CallFault{Action: "GetTemplate", Effect: sandbox.Deny})
	queue.Delete()
	queue.WaitMessage("GetTemplate was denied")
	w.AWS.Clear(denial)
	queue.Annotate(v1alpha1.AnnotationRetry, "1")
	queue.WaitStatus("the resources", func(status v1alpha1.ObjectStatus) bool { return len(status.Plan.Changes) > 0 })
	plan, message := waitForDeletionPlan(queue)
	if !coreObject(w, "ConfigMap", "orders").Exists() {
		t.Error("the published outputs have gone before the stack")
	}
	followAdviceAfter(t, w, message, "To keep the stack")
	queue.WaitGone()

	// The annotation comes back with the manifest, as it would from Git or a backup.
	queue = w.Apply(fmt.Sprintf("{kind: SQSQueue, metadata: {name: orders, annotations: {%s: %q}}, spec: {%s}}", v1alpha1.AnnotationApprove, plan.ID, spec))
	if got := queue.WaitReady().StackID; got != id {
		t.Errorf("the object has the stack %s, want %s", got, id)
	}
	queue.Delete()
	waitForDeletionPlan(queue)
	wantStackStatus(t, w, id, "CREATE_COMPLETE")
}

func TestAStackThatNeverCompletedIsDeletedWithoutApproval(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.TimerScale(100))
	waitForMessages(w)
	failOnBadDelay(w, "no such delay")
	failed := w.Create("SQSQueue", "failed", fmt.Sprintf(`{delaySeconds: %d, stack: {deletionPolicy: Approve}}`, badDelay))
	failed.WaitReason(v1alpha1.ReasonCreateFailed)
	w.AWS.Hold(sandbox.Hold{Status: "CREATE_IN_PROGRESS"})
	creating := w.Create("SQSQueue", "creating", `stack: {deletionPolicy: Approve}`)
	creating.WaitResourceStatus("CREATE_IN_PROGRESS")
	for _, queue := range []*world.Object{failed, creating} {
		queue.Delete()
		queue.WaitGone()
	}
	wantStackCount(t, w, 0)
}

func TestARestoredObjectInheritsNoApproval(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	queue := delayedQueue(w, "Always", 1)
	queue.WaitReady()
	setDelay(queue, 2)
	plan, _ := waitForPlan(queue)

	w.Operator.Stop()
	queue.PatchStatus(`status: {attempt: {objectUID: of-the-object-in-the-backup}}`)
	queue.Annotate(v1alpha1.AnnotationApprove, plan.ID)
	w.Operator.Restart()
	queue.WaitStatus("another plan", func(status v1alpha1.ObjectStatus) bool { return status.Plan != nil && status.Plan.ID != plan.ID })
	wantDelay(t, queue, 1)
}

func TestAProtectedTableIsDeletedOnceItsProtectionIsSwitchedOff(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	sizes := w.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: sizes}, data: {reads: "7"}}`)
	table := w.Create("DynamoDB", "guarded", `
		hashAttribute: {name: id}
		deletionProtection: true
		stack:
		  deletionPolicy: Approve
		  valuesFrom: [{targetPath: readCapacityUnits, configMapKeyRef: {name: sizes, key: reads}}]`)
	id := table.WaitReady().StackID
	sizes.Delete()
	table.Delete()
	_, message := waitForDeletionPlan(table)
	followAdviceAfter(t, w, message, "To delete it")
	wantPhrases(t, "the condition", table.WaitReason(v1alpha1.ReasonDeletionProtected).Message, "spec.deletionProtection", "Retain")
	wantOperations(t, w, "CreateStack")

	// No other edit goes with it.
	hold := w.AWS.Hold(sandbox.Hold{Status: "DELETE_IN_PROGRESS"})
	table.Patch(`spec: {deletionProtection: false, hashAttribute: {name: other}}`)
	parameters := table.WaitStack("DELETE_IN_PROGRESS").Parameters
	if parameters["DeletionProtection"] != "false" || parameters["HashAttributeName"] != "id" || parameters["ReadCapacityUnits"] != "7" {
		t.Errorf("the stack was deleted with the parameters %v", parameters)
	}
	w.AWS.Clear(hold)
	table.WaitGone()
	wantStackStatus(t, w, id, "DELETE_COMPLETE")
	wantOperations(t, w, "CreateStack", "UpdateStack", "DeleteStack")
}

func TestProtectionThatComesFromAnInputOutlastsThatInput(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	settings := w.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {protect: "true"}}`)
	table := w.Create("DynamoDB", "guarded", `
		hashAttribute: {name: id}
		stack: {valuesFrom: [{targetPath: deletionProtection, configMapKeyRef: {name: settings, key: protect}}]}`)
	id := table.WaitReady().StackID
	settings.Delete()
	table.Delete()
	wantPhrases(t, "the condition", table.WaitReason(v1alpha1.ReasonDeletionProtected).Message, "cannot be read")
	wantOperations(t, w, "CreateStack")

	w.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {protect: "false"}}`)
	table.WaitGone()
	wantStackStatus(t, w, id, "DELETE_COMPLETE")
}
