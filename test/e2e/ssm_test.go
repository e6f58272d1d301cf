package e2e

import (
	"testing"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

const readsSSM = `
Parameters:
  Days: {Type: 'AWS::SSM::Parameter::Value<String>', Default: /shop/days}
Resources:
  Log: {Type: AWS::Logs::LogGroup, Properties: {RetentionInDays: !Ref Days}}
Outputs:
  Days: {Value: !Ref Days}`

func TestRetryFetchesAnSSMParameterAgain(t *testing.T) {
	t.Parallel()
	underEachApproval(t, func(t *testing.T, approval string) {
		w := world.New(t)
		w.AWS.SetParameter("/shop/days", "7")
		denial := w.AWS.FailCalls(sandbox.CallFault{Action: "GetParameters", Target: "/shop/days", Effect: sandbox.Deny})
		logs := templateStack(w, "logs", readsSSM)
		// The spec is not at fault, so the right alone mends it.
		wantPhrases(t, "the condition", logs.WaitReason(v1alpha1.ReasonAccessDenied).Message, "ssm:GetParameters")
		w.AWS.Clear(denial)
		logs.WaitReady()
		logs.Patch("spec: {stack: {approval: " + approval + "}}")

		const days = "30"
		w.AWS.SetParameter("/shop/days", days)
		for _, value := range []string{"a new value", "nothing to do"} {
			logs.Annotate(v1alpha1.AnnotationRetry, value)
			logs.WaitStatus("the retry to end", func(status v1alpha1.ObjectStatus) bool { return status.HandledRetry == value && status.Attempt == nil })
			if got := logs.WaitReady().Outputs["days"]; got != days {
				t.Errorf("the stack has %s days, want %s", got, days)
			}
		}
	})
}
