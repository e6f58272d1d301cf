package stack

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/digest"
	"github.com/aws-operator/aws-operator/internal/redact"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

var (
	noon   = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	orders = Identity{Cluster: "prod", Kind: "SQSQueue", Namespace: "shop", Name: "orders"}
)

// world is the input of Decide. It starts as an object that is Ready.
type world struct {
	want   Desired
	live   *Stack
	status *v1alpha1.ObjectStatus
}

func atRest() *world {
	return &world{
		want:   Desired{Policy: Policy{Identity: orders}, Digest: "A", Inputs: "a"},
		live:   &Stack{ID: "id", Name: "name", Status: CreateComplete, Version: "v1", Owner: Ours, Tags: orders.Tags(nil, nil)},
		status: &v1alpha1.ObjectStatus{StackID: "id", Applied: &v1alpha1.Applied{Digest: "A", Inputs: "a", StackVersion: "v1"}},
	}
}

func (w *world) decide() Decision { return Decide(w.want, w.live, w.status, noon) }
func (w *world) edit()            { w.want.Digest, w.want.Inputs = "B", "b" }
func (w *world) upgrade()         { w.want.Digest = "A2" }

func (w *world) fail(retryIn time.Duration) {
	w.status.Attempt = &v1alpha1.Attempt{
		Operation: v1alpha1.OperationUpdate, State: v1alpha1.AttemptFailed, Digest: w.want.Digest, Reason: v1alpha1.ReasonUpdateFailed, Cause: "Queue failed",
	}
	if retryIn != 0 {
		w.status.Attempt.RetryAt = &metav1.Time{Time: noon.Add(retryIn)}
	}
}

func (w *world) plan(changes ...v1alpha1.PlanChange) {
	w.edit()
	w.want.Stateful = true
	w.status.Attempt = &v1alpha1.Attempt{
		Operation: v1alpha1.OperationPlan, State: v1alpha1.AttemptAccepted, Digest: "B", StackVersion: "v1",
		ChangeSet: "aws-operator-p1", StartedAt: &metav1.Time{Time: noon},
	}
	w.live.ChangeSet = &ChangeSet{State: ChangeSetReady, Changes: changes}
}

func TestDecideForEveryStackStatus(t *testing.T) {
	type row struct{ unchanged, edited, deleting Action }
	var (
		busy   = row{None, None, None}
		usable = row{None, Update, Delete}
		broken = row{None, None, Delete}
		dead   = row{Clear, Clear, Delete}
	)
	rows := map[Status]row{
		"REVIEW_IN_PROGRESS":                           dead,
		"CREATE_IN_PROGRESS":                           {None, None, Delete},
		"CREATE_COMPLETE":                              usable,
		"CREATE_FAILED":                                broken,
		"ROLLBACK_IN_PROGRESS":                         busy,
		"ROLLBACK_COMPLETE":                            dead,
		"ROLLBACK_FAILED":                              dead,
		"UPDATE_IN_PROGRESS":                           busy,
		"UPDATE_COMPLETE_CLEANUP_IN_PROGRESS":          busy,
		"UPDATE_COMPLETE":                              usable,
		"UPDATE_FAILED":                                broken,
		"UPDATE_ROLLBACK_IN_PROGRESS":                  busy,
		"UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS": busy,
		"UPDATE_ROLLBACK_COMPLETE":                     usable,
		"UPDATE_ROLLBACK_FAILED":                       {ContinueRollback, ContinueRollback, Delete},
		"DELETE_IN_PROGRESS":                           busy,
		"DELETE_FAILED":                                broken,
		"DELETE_COMPLETE":                              {Create, Create, ConfirmGone},
		"IMPORT_IN_PROGRESS":                           busy,
		"IMPORT_COMPLETE":                              usable,
		"IMPORT_ROLLBACK_IN_PROGRESS":                  busy,
		"IMPORT_ROLLBACK_COMPLETE":                     usable,
		"IMPORT_ROLLBACK_FAILED":                       broken,
		"SOMETHING_NEW":                                broken,
	}
	for _, status := range types.StackStatus("").Values() {
		if _, ok := rows[Status(status)]; !ok {
			t.Errorf("the SDK knows the status %s, which has no row", status)
		}
	}
	for status, want := range rows {
		t.Run(string(status), func(t *testing.T) {
			w := atRest()
			w.status.ResourceStatus, w.status.StackVersion = string(status), "v1"
			w.live = Recorded(w.status)
			unchanged := w.decide()
			w.edit()
			edited := w.decide()
			w.want.Deleting = true
			if got := (row{unchanged.Action, edited.Action, w.decide().Action}); got != want {
				t.Errorf("unchanged, edited and deleting give %v, want %v", got, want)
			}
			if (unchanged.Health == Ready) != (want == usable) || (unchanged.Health == Stalled) != (want == broken && !status.InProgress()) || edited.Health == Ready {
				t.Errorf("health is %v unchanged and %v edited", unchanged.Health, edited.Health)
			}
		})
	}
}

func TestDecide(t *testing.T) {
	replace := v1alpha1.PlanChange{LogicalID: "Table", Type: "T", Action: "Modify", Replacement: "Conditional",
		Properties: []v1alpha1.PlanProperty{{Name: "KeySchema", RequiresRecreation: "Conditionally"}}}
	modify := v1alpha1.PlanChange{LogicalID: "Table", Action: "Modify", Replacement: "False"}
	for _, tt := range []struct {
		name   string
		given  func(*world)
		action Action
		health Health
		says   string
	}{
		{"a terminating CRD leaves even a suspended stack", func(w *world) { w.want.Deleting, w.want.KindTerminating, w.want.Suspend = true, true, true }, RemoveFinalizer, Progressing, "CRD"},
		{"suspension holds a delete", func(w *world) { w.want.Deleting, w.want.Suspend, w.want.Retain = true, true, true }, None, Paused, "Deletion waits"},
		{"a suspended object that matches stays ready", func(w *world) { w.want.Suspend = true }, None, Ready, "suspend"},
		{"a suspended edit is not ready", func(w *world) { w.edit(); w.want.Suspend = true }, None, Paused, "not applied"},
		{"Retain leaves the stack", func(w *world) { w.want.Deleting, w.want.Retain = true, true }, RemoveFinalizer, Progressing, "Retain"},
		{"deleting before the owner tags have landed leaves the stack", func(w *world) { w.want.Deleting, w.want.Adopt, w.live.Owner = true, true, Unowned }, ConfirmGone, Progressing, "left in place"},
		{"deleting waits for an accepted adoption to show", func(w *world) {
			w.want.Deleting, w.live.Owner = true, Unowned
			w.status.Attempt = &v1alpha1.Attempt{Operation: v1alpha1.OperationUpdate, State: v1alpha1.AttemptAccepted}
		}, None, Progressing, "about to change"},
		{"a renamed cluster neither deletes nor orphans", func(w *world) { w.want.Deleting, w.live.Owner = true, Renamed }, None, Stalled, "--cluster-name"},
		{"adopt does not take another owner's stack", func(w *world) { w.want.Adopt, w.want.AdoptionAllowed, w.live.Owner = true, true, Foreign }, None, Stalled, "belongs to"},
		{"an unowned stack needs adopt", func(w *world) { w.live.Owner, w.live.Tags = Unowned, nil }, None, Stalled, "spec.stack.adopt"},
		{"adopt needs permission", func(w *world) { w.want.Adopt, w.live, w.status.Applied = true, nil, nil }, None, Stalled, "allow-adoption"},
		{"an adoption is planned even under Never", func(w *world) {
			w.want.Adopt, w.want.AdoptionAllowed, w.want.Approval, w.live.Owner, w.status.Applied = true, true, v1alpha1.ApprovalNever, Unowned, nil
		}, Plan, Progressing, ""},
		{"a restored object is planned", func(w *world) { w.status.Applied = nil }, Plan, Progressing, ""},
		{"an edit during an operation is pending", func(w *world) {
			w.status.Attempt, w.live.Status = &v1alpha1.Attempt{Digest: "A", State: v1alpha1.AttemptAccepted}, CreateInProgress
			w.edit()
		}, None, Progressing, "update is pending"},
		{"an accepted update is awaited before it shows", func(w *world) {
			w.status.Attempt = &v1alpha1.Attempt{Digest: "B", Operation: v1alpha1.OperationUpdate, State: v1alpha1.AttemptAccepted}
		}, None, Progressing, "about to change"},
		{"missing inputs leave the stack alone", func(w *world) { w.want.Digest, w.want.Problem = "", &Problem{Message: "Waiting for X"} }, None, Progressing, "Waiting for X"},
		{"a failure waits for its retry", func(w *world) { w.edit(); w.fail(time.Minute) }, None, Progressing, "Queue failed. Trying again at 2026-01-01T12:01:00Z"},
		{"a due retry runs", func(w *world) { w.edit(); w.fail(-time.Second) }, Update, Progressing, ""},
		{"the last failure stalls", func(w *world) { w.edit(); w.fail(0) }, None, Stalled, "kubectl annotate --overwrite -n shop sqsqueue.service-operator.aws/orders"},
		{"retry ends a stall", func(w *world) { w.edit(); w.fail(0); w.want.Retry = true }, Update, Progressing, ""},
		{"a new digest ends a stall", func(w *world) { w.edit(); w.fail(0); w.want.Digest = "C" }, Update, Progressing, ""},
		{"a revert ends a stall without a call", func(w *world) { w.edit(); w.fail(0); w.want.Digest = "A" }, None, Ready, ""},
		{"a lost stateful stack is not made again unasked", func(w *world) { w.live, w.want.Stateful = nil, true }, None, Stalled, "deleted outside"},
		{"nor for a retry of something else", func(w *world) { w.live, w.want.Stateful, w.want.Retry = nil, true, true }, None, Stalled, "deleted outside"},
		{"a lost stateful stack is made again on request", func(w *world) { w.live, w.want.Stateful, w.want.RecreateLost = nil, true, true }, Create, Progressing, ""},
		{"a stack that never completed is deleted again", func(w *world) {
			w.live.Status, w.status.Attempt = DeleteFailed, &v1alpha1.Attempt{Operation: v1alpha1.OperationClear, State: v1alpha1.AttemptIdle}
		}, Clear, Progressing, ""},
		{"a stack changed outside is updated", func(w *world) { w.live.Version = "v2" }, Update, Progressing, ""},
		{"an upgrade updates nothing", func(w *world) { w.upgrade() }, None, Ready, ""},
		{"a rollout is planned even under Never", func(w *world) { w.upgrade(); w.want.RollOut = true }, Plan, Progressing, ""},
		{"a repair is always planned", func(w *world) { w.want.Repair, w.want.RepairDue = true, true }, Plan, Progressing, ""},
		{"a safe plan runs at once", func(w *world) { w.plan(modify) }, ExecutePlan, Progressing, ""},
		{"an outputs-only plan runs", func(w *world) { w.plan() }, ExecutePlan, Progressing, ""},
		{"Always holds a safe plan", func(w *world) { w.plan(modify); w.want.Approval = v1alpha1.ApprovalAlways }, AwaitApproval, Progressing, "approve=p1"},
		{"a possible replacement is held", func(w *world) { w.plan(modify, replace) }, AwaitApproval, Progressing, "may replace Table (T) because of KeySchema"},
		{"a removal is held", func(w *world) { w.plan(v1alpha1.PlanChange{LogicalID: "DLQ", Action: "Remove"}) }, AwaitApproval, Progressing, "removes DLQ"},
		{"another plan's approval does not count", func(w *world) { w.plan(replace); w.want.Approved = "p0" }, AwaitApproval, Progressing, ""},
		{"an approved plan runs", func(w *world) { w.plan(replace); w.want.Approved = "p1" }, ExecutePlan, Progressing, ""},
		{"a later edit voids an approval", func(w *world) { w.plan(replace); w.want.Approved, w.want.Digest = "p1", "C" }, DeletePlan, Progressing, ""},
		{"a change of the stack voids an approval", func(w *world) { w.plan(replace); w.want.Approved, w.live.Version = "p1", "v2" }, DeletePlan, Progressing, ""},
		{"a revert deletes the plan", func(w *world) { w.plan(replace); w.want.Digest = "A" }, DeletePlan, Progressing, ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			w := atRest()
			tt.given(w)
			if d := w.decide(); d.Action != tt.action || d.Health != tt.health || !strings.Contains(d.Message, tt.says) {
				t.Errorf("got %s with health %d: %s\nwant %s with health %d, saying %q", d.Action, d.Health, d.Message, tt.action, tt.health, tt.says)
			}
		})
	}
}

func TestResourcesAreSkippedOnlyOnceForEachRequest(t *testing.T) {
	w := atRest()
	w.live.Status, w.want.SkipResources = UpdateRollbackFailed, "Queue"
	w.fail(0)
	if d := w.decide(); d.Action != ContinueRollback || d.Resources != "Queue" {
		t.Errorf("a new list gives %+v", d)
	}
	w.status.HandledResources, w.status.Attempt = "Queue", nil
	if d := w.decide(); d.Action != ContinueRollback || d.Resources != "" {
		t.Errorf("a list left over gives %+v", d)
	}
}

func TestACutPlanKeepsWhatIsDestructive(t *testing.T) {
	changes := append(slices.Repeat([]v1alpha1.PlanChange{{Action: "Add"}}, 400), v1alpha1.PlanChange{LogicalID: "Table", Action: "Remove"})
	plan := NewPlan("aws-operator-p1", changes, nil, redact.Redactor{})
	if plan.ID != "p1" || plan.Changes[0].LogicalID != "Table" || len(plan.Changes)+int(plan.Omitted) != 401 || plan.Omitted == 0 {
		t.Errorf("plan %s starts with %+v, shows %d and omits %d", plan.ID, plan.Changes[0], len(plan.Changes), plan.Omitted)
	}
}

func TestAnEditThatAlsoBringsANewerTemplateIsPlanned(t *testing.T) {
	for templateHash, want := range map[string]Action{"old": Update, "new": Plan} {
		w := atRest()
		w.edit()
		w.status.Applied.Inputs, w.want.Inputs = digest.WithTemplate("a", "old"), digest.WithTemplate("b", templateHash)
		if got := w.decide().Action; got != want {
			t.Errorf("with the %s template: got %s, want %s", templateHash, got, want)
		}
	}
}

func TestAWaitingObjectNamesItsWayOut(t *testing.T) {
	for advice, arrange := range map[string]func(*world){
		"Undo the edit":                    func(*world) {},
		"Edit the spec to match the stack": func(w *world) { w.status.Applied = nil },
		"applies the newer template":       func(w *world) { w.status.Attempt.Purpose = v1alpha1.PurposeRollout },
		"Set spec.stack.drift to Detect":   func(w *world) { w.status.Attempt.Purpose, w.want.Repair = v1alpha1.PurposeRepair, true },
		"then also change spec.name. Undo the edit, or approve it": func(w *world) {
			w.want.KeptName = &KeptName{Change: v1alpha1.PlanChange{Replacement: "Conditional"}, Field: "name"}
		},
		"can only fail. Undo the edit, or create another object": func(w *world) {
			w.want.KeptName = &KeptName{Change: v1alpha1.PlanChange{Replacement: "True"}, Field: "name", Immutable: true}
		},
		"raise the quota": func(w *world) { w.fail(time.Minute); w.status.Attempt.Reason = v1alpha1.ReasonQuotaExceeded },
	} {
		w := atRest()
		w.plan(v1alpha1.PlanChange{LogicalID: "Queue", Action: "Remove"})
		if arrange(w); !strings.Contains(w.decide().Message, advice) {
			t.Errorf("%q does not say %q", w.decide().Message, advice)
		}
	}
}

func TestASentenceHasOneEnding(t *testing.T) {
	for text, want := range map[string]string{"": "", "no": "no.", "no. ": "no.", "did you mean x?": "did you mean x?", "and …": "and …"} {
		if got := Sentence(text); got != want {
			t.Errorf("Sentence(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestAStalledObjectNamesTheViolationThatWouldStopItsRetry(t *testing.T) {
	w := atRest()
	w.edit()
	w.fail(0)
	w.want.Violation = &Problem{Reason: v1alpha1.ReasonGuardrailViolated, Stalled: true, Message: "Too large.", Guardrails: []string{"sizes"}}
	d := w.decide()
	if d.Reason != v1alpha1.ReasonUpdateFailed || !slices.Equal(d.Guardrails, []string{"sizes"}) || !strings.Contains(d.Message, "Too large.") {
		t.Errorf("got %+v", d)
	}
	w.live.Status = DeleteFailed
	if d := w.decide(); d.Guardrails != nil {
		t.Errorf("no retry would change this stack, and yet: %+v", d)
	}
}
