package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

// marker starts every secret value in these tests.
const marker = "hunter2marker"

func applyPassword(w *world.World, value string) *world.Object {
	return w.Apply(fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: admin, labels: {%s: \"true\"}}\nstringData: {password: %q}",
		v1alpha1.LabelInput, value))
}

// wantNoLeak looks for the marker in the log, the metrics, Events, ConfigMaps and every version of the object.
func wantNoLeak(t *testing.T, w *world.World, history *world.History) {
	t.Helper()
	places := map[string]string{
		"the log": w.Operator.Log(), "the metrics": w.Operator.Metrics(),
		"an Event or ConfigMap": w.Kubectl("get", "events,configmaps", "-o", "json"),
	}
	for _, revision := range history.Revisions() {
		places["the object"] += fmt.Sprintln(revision.Object.Object)
	}
	for place, text := range places {
		for line := range strings.Lines(text) {
			if strings.Contains(line, marker) {
				t.Errorf("the secret is in %s: %s", place, line)
				break
			}
		}
	}
}

func TestASecretThatAWSRepeatsIsShownNowhere(t *testing.T) {
	t.Parallel()
	const echo = "the password in ${*} is too weak"
	w := world.New(t, world.TimerScale(1))
	waitForMessages(w)
	secret := w.Apply("apiVersion: v1\nkind: Secret\nmetadata: {name: admin}\nstringData: {password: " + marker + "-bad}")
	database := w.Create("RDSInstance", "ledger", `
		engine: postgres
		subnets: [subnet-0aaaaaaaaaaaaaaa1, subnet-0bbbbbbbbbbbbbbb2]
		securityGroups: [sg-0123456789abcdef0]
		stack: {valuesFrom: [{targetPath: masterPassword, secretKeyRef: {name: admin, key: password}}]}`)
	history := database.Record()
	wantPhrases(t, "the condition", database.WaitReason(v1alpha1.ReasonWaitingForInput).Message, "Secret/admin", v1alpha1.LabelInput)
	wantOperations(t, w)

	w.AWS.Fail(sandbox.Failure{Property: "MasterUserPassword", Contains: "-bad", Reason: echo})
	secret.Label(v1alpha1.LabelInput, "true")
	wantPhrases(t, "the condition", database.WaitReason(v1alpha1.ReasonCreateFailed).Message, "too weak")
	database.WaitEvent("CreateFailed", "too weak")

	applyPassword(w, marker+"-first")
	database.WaitReady()
	if got := database.Stack(); got.Parameters["MasterPassword"] != marker+"-first" || strings.Contains(got.Template, marker) {
		t.Errorf("the password is not in its parameter alone: %v", got.Parameters)
	}

	// The rollback of a rotation repeats the old value.
	w.AWS.Fail(sandbox.Failure{On: sandbox.OnRollback, Times: 1, Reason: "cannot go back to ${*}"})
	applyPassword(w, marker+"-bad-again")
	wantPhrases(t, "the condition", database.WaitReason(v1alpha1.ReasonRollbackFailed).Message, "too weak", "cannot go back")
	applyPassword(w, marker+"-second")
	database.WaitReady()

	// So it does when the operator never saw the old value.
	w.Operator.Stop()
	w.AWS.Fail(sandbox.Failure{On: sandbox.OnRollback, Times: 1, Reason: "cannot go back to ${*}"})
	applyPassword(w, marker+"-bad-unseen")
	w.Operator.Restart()
	wantPhrases(t, "the condition", database.WaitReason(v1alpha1.ReasonRollbackFailed).Message, "DBInstance", "withheld")
	applyPassword(w, marker+"-third")
	database.WaitReady()

	database.Patch(`spec: {stack: {approval: Always}}`)
	database.WaitReady()
	applyPassword(w, marker+"-fourth")
	plan, message := waitForPlan(database)
	wantPhrases(t, "the plan", fmt.Sprint(plan), "MasterUserPassword")
	followAdvice(t, w, message)
	database.WaitReady()
	if got := database.Stack().Parameters["MasterPassword"]; got != marker+"-fourth" {
		t.Errorf("after the rotation AWS has the password %q", got)
	}
	waitForEmptyQueue(w)
	wantNoLeak(t, w, history)
}

func TestASecretGoesOnlyIntoANoEchoParameter(t *testing.T) {
	t.Parallel()
	const (
		template = `Parameters: {Password: {Type: String, NoEcho: %t}}
Resources: {Vault: {Type: "AWS::SecretsManager::Secret", Properties: {SecretString: !Ref Password}}}`
		fromSecret = `stack: {valuesFrom: [{targetPath: %s, secretKeyRef: {name: admin, key: password}}]}`
	)
	w := world.New(t)
	applyPassword(w, marker)
	withPassword := func(name, source string) *world.Object {
		return w.Create("Stack", name, source+"\n"+fmt.Sprintf(fromSecret, "parameters.Password"))
	}
	for _, object := range []*world.Object{
		withPassword("inline", fmt.Sprintf("template: %q", fmt.Sprintf(template, false))),
		withPassword("remote", "templateURL: "+uploadTemplate(t, w, "plain.yaml", fmt.Sprintf(template, false))),
	} {
		wantPhrases(t, "the condition", object.WaitReason(v1alpha1.ReasonInvalidInput).Message, "Password", "NoEcho")
	}
	plain := w.Create("SNSTopic", "news", fmt.Sprintf(fromSecret, "displayName"))
	wantPhrases(t, "the condition", plain.WaitReason(v1alpha1.ReasonInvalidInput).Message, "displayName")
	wantOperations(t, w)

	masked := withPassword("remote", "templateURL: "+uploadTemplate(t, w, "masked.yaml", fmt.Sprintf(template, true)))
	history := masked.Record()
	masked.WaitReady()
	wantProperty(t, masked, "Vault", "SecretString", marker)
	wantNoLeak(t, w, history)
}
