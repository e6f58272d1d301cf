package sandbox_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/aws-operator/aws-operator/internal/sandbox"
)

func (w *world) startCreateWithin(t *testing.T, minutes int32) error {
	t.Helper()
	return errOf(w.cfn.CreateStack(t.Context(), &cloudformation.CreateStackInput{
		StackName: new("shop"), TemplateBody: new(shop), TimeoutInMinutes: &minutes,
	}))
}

func TestACreateThatOutlastsItsTimeoutRollsBack(t *testing.T) {
	for minute, limit := range map[time.Duration]time.Duration{0: 5 * time.Minute, time.Second: 5 * time.Second} {
		w := newWorld(t)
		w.SetTiming(sandbox.Timing{TimeoutMinute: minute})
		hold := w.Hold(sandbox.Hold{Status: "CREATE_IN_PROGRESS"})
		equal(t, w.startCreateWithin(t, 5), nil)
		w.Advance(limit - time.Millisecond)
		equal(t, w.settled("shop", nil).Status, "CREATE_IN_PROGRESS")
		w.Advance(time.Millisecond)
		w.Clear(hold)
		st := w.settled("shop", nil)
		equal(t, st.Status, "ROLLBACK_COMPLETE")
		contains(t, history(st), "CREATE_FAILED Resource creation cancelled\nshop ROLLBACK_IN_PROGRESS Stack creation time exceeded")
		equal(t, len(w.Queues()), 0)
	}
}

func TestATimeoutLimitsOnlyTheCreate(t *testing.T) {
	w := newWorld(t)
	start := w.Now()
	equal(t, w.settled("shop", w.startCreateWithin(t, 5)).Status, "CREATE_COMPLETE")
	equal(t, w.Now().Sub(start) < time.Minute, true)
	equal(t, *w.describe("shop").TimeoutInMinutes, 5)
	w.Hold(sandbox.Hold{Status: "UPDATE_IN_PROGRESS"})
	equal(t, w.startUpdate("shop", shop, "Delay", "9"), nil)
	w.Advance(time.Hour)
	equal(t, w.describe("shop").StackStatus, "UPDATE_IN_PROGRESS")
}

func TestReadingsOfTheTokenAfterACancel(t *testing.T) {
	for on, want := range map[bool]string{false: "update", true: "cancel"} {
		w := newWorld(t)
		w.SetBehavior(sandbox.Behavior{RollbackCarriesCancelToken: on})
		w.create("shop", shop)
		must(w.cfn.UpdateStack(t.Context(), &cloudformation.UpdateStackInput{
			StackName: new("shop"), TemplateBody: new(shop), Parameters: parameters("Delay", "9"), ClientRequestToken: new("update"),
		}))
		st := w.settled("shop", errOf(w.cfn.CancelUpdateStack(t.Context(), &cloudformation.CancelUpdateStackInput{
			StackName: new("shop"), ClientRequestToken: new("cancel"),
		})))
		tokens := map[string]string{}
		for _, e := range st.Events {
			if e.LogicalID == "shop" {
				tokens[e.Status] = e.Token
			}
		}
		equal(t, tokens["UPDATE_IN_PROGRESS"], "update")
		equal(t, tokens["UPDATE_ROLLBACK_IN_PROGRESS"], want)
		equal(t, tokens["UPDATE_ROLLBACK_COMPLETE"], want)
	}
}
