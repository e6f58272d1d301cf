package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

const (
	twoSubnets        = "subnets: [subnet-0aaaaaaaaaaaaaaa1, subnet-0bbbbbbbbbbbbbbb2]"
	generatedPassword = "valuesFrom: [{targetPath: masterPassword, secretKeyRef: {name: admin, key: password, generate: true}}]"
)

// secretValue is empty if the Secret or its key is missing.
func secretValue(w *world.World, name, key string) string {
	return w.Kubectl("get", "secret", name, "--ignore-not-found", "-o", fmt.Sprintf("go-template={{with .data.%s}}{{base64decode .}}{{end}}", key))
}

func TestAPasswordIsGeneratedOnceAndAgainOnlyOnRetry(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	manifest := fmt.Sprintf("{kind: RDSInstance, metadata: {name: ledger, annotations: {%s: old}}, spec: {%s, stack: {deletionPolicy: Retain, %s}}}",
		v1alpha1.AnnotationRetry, twoSubnets, generatedPassword)
	db := w.Apply(manifest)
	db.WaitReady()
	db.WaitEvent(v1alpha1.ReasonSecretGenerated, "admin")
	inAWS := func() any { return db.Stack().Resources["DBInstance"].Properties["MasterUserPassword"] }
	first := secretValue(w, "admin", "password")
	if len(first) != 32 || inAWS() != first {
		t.Fatalf("the Secret has %q, and the database %q", first, inAWS())
	}
	wantStillMissing := func() {
		t.Helper()
		db.WaitMessage("Restore the Secret")
		// A second reconcile has seen the first one's status.
		db.Patch("spec: {maxAllocatedStorage: 100}")
		db.WaitMessage("Restore the Secret")
		if got := secretValue(w, "admin", "password"); got != "" || inAWS() != first {
			t.Fatalf("the Secret has %q, and the database %q", got, inAWS())
		}
	}

	// A retry during another wait is not about the Secret.
	db.Patch("spec: {securityGroups: [missing]}")
	db.WaitMessage("SecurityGroup/missing")
	db.Annotate(v1alpha1.AnnotationRetry, "impatient")
	w.Kubectl("delete", "secret/admin")
	wantStillMissing()

	// A restored object has no status and an old retry, and its Secret may come later.
	db.Delete()
	db.WaitGone()
	db = w.Apply(manifest)
	wantStillMissing()

	db.Annotate(v1alpha1.AnnotationRetry, "new")
	w.Eventually("a new password in AWS", func() bool { return inAWS() != first })
	if db.WaitReady(); inAWS() != secretValue(w, "admin", "password") {
		t.Error("the database and the Secret have different passwords")
	}
}

func TestGenerateTouchesNoSecretThatExists(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Kubectl("create", "secret", "generic", "admin", "--from-literal=other=theirs")
	db := w.Create("RDSInstance", "ledger", "{"+twoSubnets+", stack: {"+generatedPassword+"}}")
	db.WaitMessage("lacks the label")
	w.Kubectl("label", "secret/admin", v1alpha1.LabelInput+"=true")
	db.Annotate(v1alpha1.AnnotationRetry, "1")
	db.WaitMessage("has only [other]")
	if got := secretValue(w, "admin", "password"); got != "" {
		t.Errorf("the Secret has gained the password %q", got)
	}

	plain := w.Create("SNSTopic", "plain", "stack: {valuesFrom: [{targetPath: displayName, secretKeyRef: {name: name, key: name, generate: true}}]}")
	wantPhrases(t, "the condition", plain.WaitReason(v1alpha1.ReasonInvalidInput).Message, "not a secret field")

	// A database to import has a password already.
	w.Create("RDSInstance", "imported", "{"+twoSubnets+", stack: {import: [{resource: DBInstance, id: old}], "+
		strings.Replace(generatedPassword, "admin", "old-admin", 1)+"}}").WaitMessage("Restore the Secret")
	wantOperations(t, w)
}

func TestAStackMayFormatAndExposeAGeneratedSecret(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	const template = `{"Parameters": {"Token": {"Type": "String", "NoEcho": true}}, "Resources": {"Topic": {"Type": "AWS::SNS::Topic",
		"Properties": {"DisplayName": {"Ref": "Token"}}, "Metadata": {"Init": {"Ref": "Token"}}}}}`
	entry := "{targetPath: parameters.Token, secretKeyRef: {name: token, key: token, generate: true}, "
	server := w.Create("Stack", "server", fmt.Sprintf("{template: %q, stack: {valuesFrom: [%s]}}", template, entry+"format: 'a:{}'}"))
	wantPhrases(t, "the condition", server.WaitReason(v1alpha1.ReasonInvalidInput).Message, "allowExposure")
	for _, prefix := range []string{"a:", "b:"} {
		server.Patch("spec: {stack: {valuesFrom: [" + entry + "allowExposure: true, format: '" + prefix + "{}'}]}}")
		server.WaitReady()
		if got, want := server.Stack().Resources["Topic"].Properties["DisplayName"], prefix+secretValue(w, "token", "token"); got != want {
			t.Errorf("the stack has %q, want %q", got, want)
		}
	}
	w.AWS.Fail(sandbox.Failure{LogicalID: "Topic", Property: "DisplayName", Contains: "c:", Reason: "no such token: " + secretValue(w, "token", "token")})
	server.Patch("spec: {stack: {valuesFrom: [" + entry + "allowExposure: true, format: 'c:{}'}]}}")
	server.WaitMessage("no such token: [redacted]")

	if _, err := w.TryApply("{kind: RDSInstance, metadata: {name: open}, spec: {" + twoSubnets +
		", stack: {valuesFrom: [{targetPath: masterPassword, allowExposure: true, secretKeyRef: {name: a, key: b}}]}}}"); err == nil {
		t.Error("a kind with a model took allowExposure")
	}
}
