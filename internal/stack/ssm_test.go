package stack

import (
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

func TestOnlyARetryFetchesSSMParametersAgain(t *testing.T) {
	w := atRest()
	w.want.ReadsSSM = true
	wantAction := func(when string, want Action) Decision {
		t.Helper()
		d := w.decide()
		if d.Action != want {
			t.Errorf("%s: got %s (%s), want %s", when, d.Action, d.Message, want)
		}
		return d
	}
	wantAction("at rest", None)
	w.status.Attempt = &v1alpha1.Attempt{Operation: v1alpha1.OperationContinueRollback, State: v1alpha1.AttemptIdle, Digest: w.want.Digest}
	wantAction("after a continued rollback", None)
	w.status.Attempt, w.want.Retry = nil, true
	wantAction("on retry", Update)

	w.want.Retry, w.want.Approval = false, v1alpha1.ApprovalAlways
	w.plan(v1alpha1.PlanChange{LogicalID: "Queue"})
	w.status.Applied.Digest = w.want.Digest // no edit explains it
	if d := wantAction("with a plan", AwaitApproval); !strings.Contains(d.Message, "Put those back and retry") {
		t.Errorf("the plan says: %s", d.Message)
	}
	w.want.Retry = true
	wantAction("on retry with a plan", DeletePlan)
}
