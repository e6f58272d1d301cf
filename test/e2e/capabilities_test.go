package e2e

import (
	"testing"

	"github.com/aws-operator/aws-operator/test/world"
)

func TestAStackGetsOnlyTheCapabilitiesGiven(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	privileged := templateStack(w, "role", `Resources: {Role: {Type: "AWS::IAM::Role", Properties: {AssumeRolePolicyDocument: {}}}}`)
	wantPhrases(t, "Stalled", privileged.WaitStalled().Message, "CAPABILITY_IAM")
	wantStackCount(t, w, 0)
	privileged.Patch(`spec: {capabilities: [CAPABILITY_IAM]}`)
	privileged.WaitReady()
}
