package campaign

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// stepBack has the next few reads of the stack show an earlier state. by%8 picks how much earlier.
func (w *world) stepBack(s *subject, by int) {
	for _, other := range w.subjects {
		other.mayStepBack = other.mayStepBack || other.stackName == s.stackName
	}
	w.aws.StepBack(sandbox.StaleRead{Stack: s.stackName, Steps: pick(by, 1, 2, 3, 4, 5, 6, 8, 99), Times: pick(by/8, 2, 6)})
}

// patience is how many stale reads in a row the operator must see through. It may believe a later one of a stack at rest.
const patience = 8

// outOfPatience is true if the operator may believe a stale read of the stack. A stack that status does not record as
// the object's own needs a retry too.
func (w *world) outOfPatience(st *sandbox.Stack) bool {
	s := w.current.subject
	return w.current.steppedBack && s.staleInARow > patience && (w.current.began.ownStack == st.ID || s.retriedStaleReads)
}

// noteStaleRead compares a read with the truth.
func (w *world) noteStaleRead(c call, refusal string, answer []byte) {
	s := w.current.subject
	if c.action == "DescribeStackEvents" && refusal == "AccessDenied" && w.current.steppedBack {
		// Nothing else could have told.
		w.current.misled, s.tampered = true, s.tampered+1
	}
	if !s.mayStepBack && w.lag == 0 || c.action != "DescribeStacks" || refusal != "" && refusal != "ValidationError" {
		return
	}
	st, status := w.stackIn(c.at, c.Get("StackName")), element(answer, "StackStatus")
	// A stack that was never updated has the zero time.
	updated, _ := time.Parse(time.RFC3339, element(answer, "LastUpdatedTime"))
	switch gone := status == "" || status == "DELETE_COMPLETE"; {
	case st == nil && gone, st != nil && st.ID == element(answer, "StackId") && st.Status == status && st.UpdatedAt.Truncate(time.Millisecond).Equal(updated):
		s.staleInARow, s.retriedStaleReads = 0, false
		return
	case !s.mayStepBack:
		// The read only lags, but that uses up patience too.
		s.staleInARow++
		return
	case gone:
		w.tally["stale read of a missing stack"]++
	case st == nil:
		w.tally["stale read of a deleted stack"]++
	}
	w.logf("      which is stale")
	w.tally["stale read"]++
	if s.staleInARow++; s.staleInARow > patience && status != "" && !busy(status) {
		w.current.misled, s.tampered = true, s.tampered+1
	}
	w.current.steppedBack, w.current.sawTampering = true, s.known
}

// checkMovesForward compares a status with the one that it replaces.
func (w *world) checkMovesForward(obj *object.Object) {
	const promise = "status does not step back"
	if w.current.authority == nil || w.current.misled {
		return
	}
	was, is := w.current.authority.Status, obj.Status
	if was.StackID == "" || was.StackID != is.StackID {
		return
	}
	st := w.stackIn(stack.LocationOf(is.Target), is.StackID)
	if is.ResourceStatus == "DELETE_COMPLETE" || was.ResourceStatus == "DELETE_COMPLETE" {
		w.require(st == nil && is.ResourceStatus == "DELETE_COMPLETE", promise, "from %s to %s", was.ResourceStatus, is.ResourceStatus)
		return
	}
	before, _ := time.Parse(time.RFC3339, was.StackVersion)
	after, _ := time.Parse(time.RFC3339, is.StackVersion)
	w.require(after.IsZero() || !after.Before(before), promise, "from the version %s to %s", was.StackVersion, is.StackVersion)
	if was.Attempt == nil && is.Attempt == nil && was.StackVersion == is.StackVersion && !busy(was.ResourceStatus) {
		// Only a delete or a continued rollback begins under the old version.
		w.require(!busy(is.ResourceStatus) || strings.Contains(is.ResourceStatus, "DELETE") || strings.Contains(is.ResourceStatus, "ROLLBACK"),
			promise, "from %s to %s", was.ResourceStatus, is.ResourceStatus)
	}
	w.require(len(is.Outputs) > 0 || len(was.Outputs) == 0, promise, "the outputs are gone in %s", is.ResourceStatus)
	if a := is.Attempt; st != nil && a != nil && a.State == v1alpha1.AttemptFailed && was.Attempt != nil && was.Attempt.State == v1alpha1.AttemptAccepted {
		last := st.Events[len(st.Events)-1]
		w.require(last.Token != a.Token || !busy(st.Status) && !slices.Contains([]string{"CREATE_COMPLETE", "UPDATE_COMPLETE"}, st.Status),
			promise, "the %s counts as failed, and the stack is %s", strings.ToLower(string(a.Operation)), st.Status)
	}
}

// staleStories are played with reads that step back by each distance, before each step.
var staleStories = map[string][]step{
	"two edits, then an echo": {
		at("create", 1, 0, time.Minute), at("resize", 1, 0, time.Minute), at("resize", 1, 1, tick/10), at("nothing", 1, 0, time.Minute), at("echo", 1, 0, time.Minute),
	},
	"a stateful create, then its deletion": {at("create", 0, 0, tick/10), at("nothing", 0, 0, time.Minute), at("delete", 0, 0, tick/10), at("nothing", 0, 0, time.Minute)},
	"a lost answer to an update": {
		at("create", 1, 0, time.Minute), {trap{effect: crashes, skip: 1, atMutation: true}, deed{"resize", 1, 0}, time.Nanosecond},
		at("restart", 1, 2, 14*tick), at("nothing", 1, 0, time.Minute),
	},
	"a lost answer to a second create, then a deletion": {
		at("create", 1, 0, time.Minute), at("delete", 1, 0, time.Minute), {trap{effect: crashes, skip: 1, atMutation: true}, deed{"create", 1, 0}, time.Nanosecond},
		at("restart", 1, 2, 10*tick), at("delete", 1, 0, time.Minute),
	},
	"an unheard handover, then an edit": {at("create", 1, 0, time.Minute), at("spoil mail", 1, 0, 0), at("hand over", 1, 0, time.Minute), at("resize", 1, 0, time.Minute)},
	"an unheard handover, then a deletion": {
		at("create", 1, 0, time.Minute), at("spoil mail", 1, 0, 0), at("hand over", 1, 0, time.Minute), at("delete", 1, 0, time.Minute),
	},
	"an unheard create, then a protected deletion": {
		at("spoil mail", 1, 0, 0), at("policy", 1, 0, 10*tick), at("delete", 1, 0, time.Minute),
	},
	"an adoption that a Guardrail stops": {at("protect", 2, 3, 0), at("create", 2, 0, time.Minute), at("nothing", 2, 0, 11*time.Minute)},
	"an update and a restore":            {at("create", 1, 0, time.Minute), at("resize", 1, 0, time.Minute), at("restore", 1, 0, time.Minute)},
	"a move":                             {then("create", giver, 0), at("delete", giver, 0, 0), at("create", taker, 0, 0), then("nothing", giver, 0)},
	"a rollback that is stuck":           {at("create", 1, 0, time.Minute), at("fail resource", 1, 1, 0), at("resize", 1, 0, 20*tick), at("nothing", 1, 0, time.Minute)},
	"status goes back, then a deletion": {
		at("create", 0, 0, time.Minute), at("delete", 0, 0, time.Minute), at("create", 0, 0, time.Minute), at("rewind", 0, 0, 0), at("delete", 0, 0, time.Minute),
	},
}

// Without the events, the other rules must cope with a read that lags on their own.
func TestCornersKeepEveryPromiseWithoutTheRightToReadEvents(t *testing.T) {
	for _, name := range []string{
		"a late message brings a read just as the next update begins", "the update's answer is lost, and the edit reverted",
		"an update of unknown fate ends between the next read and the next call", "an update of unknown fate is reverted and suspended",
		"a crash follows the second of two updates, before the first one's outputs are published",
	} {
		w := newWorld(history{setting{slowStart: true}, corners[name]})
		w.aws.FailCalls(sandbox.CallFault{Action: "DescribeStackEvents", Effect: sandbox.Deny})
		if err := w.play(); err != nil || len(w.steps) == 0 {
			t.Fatalf("%s, of %d steps: %v", name, len(w.steps), err)
		}
	}
}

// Only a read that lags and cannot be checked has an update sent again while it runs.
func TestCornersIncludeAnOutsidersCancelOfAnUpdateThatWasSentTwice(t *testing.T) {
	for denials := 1; denials <= 3; denials++ {
		w := newWorld(history{setting{slowStart: true}, safetyCorners["an outsider cancels an update whose answer was lost"].steps})
		w.aws.FailCalls(sandbox.CallFault{Action: "DescribeStackEvents", Effect: sandbox.Deny, Times: denials})
		if err := w.play(); err != nil {
			t.Fatal(err)
		}
	}
}

// staleCorners need a setting of their own.
var staleCorners = map[string]history{
	"an edit while reads lag behind an outside update": {setting{lag: 3 * tick}, []step{
		then("create", 0, 0), at("outside update", 0, 3, 4*tick), then("approval", 0, 6),
	}},
	"a retry while a read lags behind the end of an outside update": {setting{lag: tick / 2}, []step{
		then("create", 0, 0), at("outside update", 0, 0, 2*time.Second), then("retry", 0, 1),
	}},
	"a stale read after a handover that fills a page of events": {setting{pageSize: 4}, []step{
		then("create", 1, 0), then("resize", 1, 0), at("spoil mail", 1, 0, 0), then("hand over", 1, 0), at("step back", 1, 2, 0), then("resize", 1, 1),
	}},
	"a read lags behind the end of an outside delete": {setting{lag: tick / 2}, []step{
		then("create", 0, 0), at("outside delete", 0, 0, 0), then("drift policy", 0, 0),
	}},
	"a restored status names a deleted stack, and a read lags behind its successor": {setting{lag: tick / 2}, []step{
		then("create", 1, 0), then("back up", 1, 0), then("delete", 1, 0), at("create", 1, 0, tick), then("recover", 1, 1),
	}},
	"a stale read shows a move a stack that has gone": {setting{}, []step{
		then("create", giver, 0), then("delete", giver, 0), then("create", taker, 0), at("step back", taker, 9, 0), then("restart", taker, 0),
	}},
	"a stale read shows a restored object the stack that it took, which a stranger has replaced": {setting{}, []step{
		then("create", giver, 0), then("create", taker, 0), then("delete", giver, 0), at("step back", giver, 14, 4*tick),
		at("restart", giver, 7, tick), at("usurp", taker, 14, 20*tick), at("restore", taker, 13, 7*time.Minute),
	}},
	"an outsider deletes the stack between a read and its check": {setting{polling: true}, []step{
		then("create", 0, 0), then("replace", 0, 0), at("approve", 0, 0, 0), at("back up", 0, 0, 0), then("recover", 0, 0),
		{trap{effect: interferes, skip: 6, deed: deed{"outside delete", 0, 6}}, deed{"recover", 2, 12}, 4 * tick},
	}},
	"a stack is replaced before it moves, and its namesake goes unheard": {setting{polling: true}, []step{
		then("create", giver, 0), then("approval", giver, 0), then("create", taker, 0), then("delete", giver, 0),
		at("usurp", taker, 0, 11*time.Minute), then("outside delete", taker, 0),
	}},
}

func TestCornersIncludeReadsThatLag(t *testing.T) {
	playEach(t, staleCorners)
}

func TestCornersKeepEveryPromiseWhenReadsStepBack(t *testing.T) {
	for name, story := range staleStories {
		t.Run(name, func(t *testing.T) {
			stale := 0
			for i := 1; i < len(story); i++ {
				for by := range 8 {
					w := newWorld(history{steps: slices.Insert(slices.Clone(story), i, at("step back", story[i].deed.who, 8+by, 0))})
					if err := w.play(); err != nil {
						t.Fatal(err)
					}
					stale += w.tally["stale read"]
				}
			}
			if stale == 0 {
				t.Error("no read was stale")
			}
		})
	}
}
