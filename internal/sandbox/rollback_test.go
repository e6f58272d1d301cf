package sandbox_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/aws-operator/aws-operator/internal/sandbox"
)

func TestFailedCreateCancelsSiblingsAndRollsBack(t *testing.T) {
	w := newWorld(t)
	w.Fail(sandbox.Failure{Type: "*::Table", Times: 1, Reason: "no ${BillingMode} today"})
	st := w.create("shop", shop)
	contains(t, history(st), "Table CREATE_FAILED no PAY_PER_REQUEST today\nQueue CREATE_FAILED Resource creation cancelled\n"+
		"shop ROLLBACK_IN_PROGRESS The following resource(s) failed to create: [Queue, Table]. Rollback requested by user.")
	described := w.describe("shop")
	equal(t, described.StackStatus, "ROLLBACK_COMPLETE")
	equal(t, described.DeletionTime != nil, true)
	equal(t, described.StackStatusReason, nil)
	failed := must(w.cfn.DescribeEvents(t.Context(), &cloudformation.DescribeEventsInput{
		OperationId: described.LastOperations[1].OperationId, Filters: &types.EventFilter{FailedEvents: new(true)},
	}))
	equal(t, len(failed.OperationEvents), 2)
	refused(t, w.startUpdate("shop", shop), "ValidationError", "ROLLBACK_COMPLETE state")

	w.delete("shop")
	equal(t, w.create("shop", shop).Status, "CREATE_COMPLETE")
	equal(t, w.describe(st.ID).StackStatus, "DELETE_COMPLETE")
}

func TestFailedUpdateRestoresEverything(t *testing.T) {
	w := newWorld(t)
	before := w.create("shop", shop)
	w.Fail(sandbox.Failure{Property: "Login.Password", Contains: `"bad"`, Reason: "${Login.Password} is weak"})
	after := w.update("shop", shop, "Key", "sku", "Delay", "9", "Password", `a"bad"one`)
	equal(t, after.Status, "UPDATE_ROLLBACK_COMPLETE")
	contains(t, history(after), `User UPDATE_FAILED a"bad"one is weak`)
	equal(t, after.Parameters, before.Parameters)
	equal(t, after.Outputs, before.Outputs)
	equal(t, after.Resources["Table"].PhysicalID, before.Resources["Table"].PhysicalID)
	equal(t, w.Queues()[0].Attributes["DelaySeconds"], "0")
	equal(t, len(w.Removals()), 1)
	equal(t, w.Removals()[0].RolledBack, true)
	equal(t, w.update("shop", shop, "Password", "good").Status, "UPDATE_COMPLETE")
}

func TestReadingsOfARollback(t *testing.T) {
	for _, on := range []bool{false, true} {
		w := newWorld(t)
		w.SetBehavior(sandbox.Behavior{KeepTagsAfterRollback: on, ReasonAfterRollback: on, RollbackMovesUpdatedTime: on})
		w.create("shop", shop)
		w.Fail(sandbox.Failure{LogicalID: "Queue"})
		must(w.cfn.UpdateStack(t.Context(), &cloudformation.UpdateStackInput{
			StackName: new("shop"), UsePreviousTemplate: new(true), Tags: []types.Tag{{Key: new("a"), Value: new("b")}},
		}))
		during, _ := w.Stack("shop")
		after := w.settled("shop", nil)
		equal(t, after.Tags["a"] == "b", on)
		equal(t, after.Reason != "", on)
		equal(t, after.UpdatedAt.After(during.UpdatedAt), on)
	}
}

func TestFailedRollbackCanBeContinuedOrSkipped(t *testing.T) {
	for _, skip := range []bool{false, true} {
		w := newWorld(t)
		w.SetBehavior(sandbox.Behavior{ContinueRollbackMovesUpdatedTime: skip})
		w.create("shop", shop)
		resume := func(skipped ...string) error {
			return errOf(w.cfn.ContinueUpdateRollback(t.Context(), &cloudformation.ContinueUpdateRollbackInput{StackName: new("shop"), ResourcesToSkip: skipped}))
		}
		refused(t, resume(), "ValidationError", "cannot be called from current stack status")
		w.Fail(sandbox.Failure{LogicalID: "User", Times: 1})
		stuck := w.Fail(sandbox.Failure{LogicalID: "Queue", On: sandbox.OnRollback})
		failed := w.update("shop", shop, "Delay", "9", "Key", "sku")
		equal(t, failed.Reason, "The following resource(s) failed to update: [Queue]. ")
		equal(t, w.settled("shop", resume()).Status, "UPDATE_ROLLBACK_FAILED")
		refused(t, resume("Table"), "ValidationError", "cannot be skipped")

		var skipped []string
		if skip {
			skipped = []string{"Queue"}
		} else {
			w.Clear(stuck)
		}
		st := w.settled("shop", resume(skipped...))
		equal(t, st.Status, "UPDATE_ROLLBACK_COMPLETE")
		equal(t, st.Resources["Queue"].Drifted, skip)
		equal(t, st.UpdatedAt.After(failed.UpdatedAt), skip)
		equal(t, w.Removals()[0].RolledBack, true)
	}
}

func TestCancelledUpdateRollsBack(t *testing.T) {
	w := newWorld(t)
	w.create("shop", shop)
	cancel := func() error {
		return errOf(w.cfn.CancelUpdateStack(t.Context(), &cloudformation.CancelUpdateStackInput{StackName: new("shop")}))
	}
	refused(t, cancel(), "ValidationError", "CancelUpdateStack cannot be called")
	equal(t, w.startUpdate("shop", shop, "Delay", "9"), nil)
	st := w.settled("shop", cancel())
	equal(t, st.Status, "UPDATE_ROLLBACK_COMPLETE")
	equal(t, st.Outputs["Delay"], "0")
}

func TestDisabledRollbackRestsInFailure(t *testing.T) {
	w := newWorld(t)
	w.Fail(sandbox.Failure{LogicalID: "User", Times: 1})
	st := w.settled("shop", errOf(w.cfn.CreateStack(t.Context(), &cloudformation.CreateStackInput{
		StackName: new("shop"), TemplateBody: new(shop), DisableRollback: new(true),
	})))
	equal(t, st.Status, "CREATE_FAILED")
	refused(t, w.startUpdate("shop", shop), "ValidationError", "non-terminal [CREATE_FAILED] state")
	st = w.settled("shop", errOf(w.cfn.UpdateStack(t.Context(), &cloudformation.UpdateStackInput{
		StackName: new("shop"), TemplateBody: new(shop), DisableRollback: new(true),
	})))
	equal(t, len(st.Resources), 3)
}

func TestBlockedDeleteKeepsWhatTheBlockerNeeds(t *testing.T) {
	w := newWorld(t)
	w.create("shop", shop)
	refused(t, w.startDelete("shop", "User"), "ValidationError", "only when the stack is in the DELETE_FAILED state")
	w.Fail(sandbox.Failure{LogicalID: "User", On: sandbox.OnDelete})
	st := w.delete("shop")
	equal(t, st.Status+" "+st.Reason, "DELETE_FAILED The following resource(s) failed to delete: [User]. ")
	equal(t, len(st.Resources), 2)
	equal(t, st.Resources["Table"].Status, "CREATE_COMPLETE")
	equal(t, w.delete("shop", "User").Status, "DELETE_COMPLETE")
	equal(t, w.Removals()[1].Retained, true)
	refused(t, errOf(w.cfn.DescribeStacks(t.Context(), &cloudformation.DescribeStacksInput{StackName: new("shop")})),
		"ValidationError", "Stack with id shop does not exist")
	equal(t, w.startDelete("shop"), nil)
}

func TestCleanupAbandonsWhatItCannotDelete(t *testing.T) {
	w := newWorld(t)
	w.create("shop", shop)
	w.Fail(sandbox.Failure{LogicalID: "Queue", On: sandbox.OnDelete})
	st := w.update("shop", oneTopic)
	equal(t, st.Status+" "+st.Reason, "UPDATE_COMPLETE Update successful. One or more resources could not be deleted.")
	equal(t, strings.Count(history(st), "Queue DELETE_FAILED"), 3)
	equal(t, len(st.Resources), 1)
	equal(t, len(w.Queues()), 1)
}

func TestDeleteDuringOtherWork(t *testing.T) {
	for _, status := range []string{"CREATE_IN_PROGRESS", "ROLLBACK_IN_PROGRESS", "DELETE_IN_PROGRESS"} {
		w := newWorld(t)
		w.Fail(sandbox.Failure{LogicalID: "User"})
		w.Hold(sandbox.Hold{Status: status})
		if w.create("shop", shop); status == "DELETE_IN_PROGRESS" {
			w.delete("shop")
		}
		if status != "CREATE_IN_PROGRESS" {
			w.SetBehavior(sandbox.Behavior{RefuseDeleteDuringRollback: true, RefuseDeleteDuringDelete: true})
			refused(t, w.startDelete("shop"), "ValidationError", "cannot be deleted while in status "+status)
			w.SetBehavior(sandbox.Behavior{})
		}
		equal(t, w.startDelete("shop"), nil)
		w.ClearFaults()
		equal(t, w.settled("shop", nil).Status, "DELETE_COMPLETE")
		equal(t, len(w.Queues()), 0)
	}
}

func TestRetentionPolicies(t *testing.T) {
	for policy, want := range map[string][2]int{"Delete": {0, 0}, "Retain": {1, 2}, "RetainExceptOnCreate": {0, 1}} {
		w, body := newWorld(t), strings.Replace(shop, "  Queue:\n", "  Queue:\n    DeletionPolicy: "+policy+"\n", 1)
		w.Fail(sandbox.Failure{LogicalID: "User", Times: 1})
		w.create("rolled-back", body)
		equal(t, len(w.Queues()), want[0])
		w.create("deleted", body)
		w.delete("deleted")
		equal(t, len(w.Queues()), want[1])
	}
}

func TestExportsInUseBlockChangeAndDeletion(t *testing.T) {
	const exporter = `{"Parameters":{"V":{"Type":"String"}},"Resources":{"T":{"Type":"AWS::SNS::Topic"}},` +
		`"Outputs":{"V":{"Value":{"Ref":"V"},"Export":{"Name":"shared"}}}}`
	const importer = `{"Resources":{"T":{"Type":"AWS::SNS::Topic","Properties":{"DisplayName":{"Fn::ImportValue":"shared"}}}}}`
	w := newWorld(t)
	contains(t, history(w.create("early", importer)), "ROLLBACK_IN_PROGRESS No export named shared found")
	w.create("network", exporter, "V", "one")
	contains(t, history(w.create("twin", exporter, "V", "one")), "already exported by stack network")
	equal(t, w.create("app", importer).Resources["T"].Properties["DisplayName"], "one")
	contains(t, history(w.update("network", exporter, "V", "two")), "Export shared cannot be updated as it is in use by app")

	equal(t, w.startDelete("network"), nil)
	equal(t, w.describe("network").StackStatus, "DELETE_IN_PROGRESS")
	st := w.settled("network", nil)
	equal(t, st.Status+" "+st.Reason, "UPDATE_ROLLBACK_COMPLETE Delete canceled. Cannot delete export shared as it is in use by app.")
	w.delete("app")
	equal(t, w.delete("network").Status, "DELETE_COMPLETE")
}
