package resource

import (
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/redact"
	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

func TestARestartDuringAnUpdateDoesNotWithholdWhyItFailed(t *testing.T) {
	f := ready(t, withPassword)
	f.aws.Fail(sandbox.Failure{Reason: "no room"})
	// The values stay the same, so the new process knows the secret of either side.
	f.DefaultTags = map[string]string{"team": "shop"}
	f.retry("1")
	f.runUntil(v1alpha1.ReasonUpdating)
	f.states = objectStates{}
	f.finishOperation()
	if message := f.runUntil(v1alpha1.ReasonUpdateFailed); !strings.Contains(message, "no room") {
		t.Errorf("got %s", message)
	}
}

func TestAnOutsideUpdateWhileAPlanWaitsMakesTheSecretsUnknown(t *testing.T) {
	f := ready(t, withPassword)
	f.edit("size: 2, " + strings.Replace(withPassword, "{", "{approval: Always, ", 1))
	f.runUntil(v1alpha1.ReasonAwaitingApproval)
	reason := func() string { return f.redactor(f.request(), &f.obj.Status).Reason(redact.Seal("no room")) }
	if got := reason(); got != "no room" {
		t.Fatalf("before the update: %s", got)
	}
	f.updateInConsole("Password", "another")
	f.finishOperation()
	if f.run(); reason() != redact.Withheld {
		t.Errorf("after the update: %s", reason())
	}
}
