package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

const archiveModel = `apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata: {name: archives}
spec:
  kind: Archive
  stateful: true
  fields:
    days: {type: integer, default: 7}
    class: {type: string}
    note: {type: string, unused: true}
    teams: {type: stringList, unused: true}
    legacy: {type: boolean, default: false, unused: true}
  template: |
    Resources:
      Log:
        Type: AWS::Logs::LogGroup
        Properties: {RetentionInDays: !Ref Days, LogGroupClass: !Ref Class}
      Spare: {Type: AWS::Logs::LogGroup}
`

var incompatibleToken = regexp.MustCompile(`allow-incompatible=(\w+)`)

// evolving is a model that is edited step by step.
type evolving struct {
	*world.Object
	t      *testing.T
	w      *world.World
	source string
}

func (e *evolving) edit(oldNew ...string) {
	e.source = strings.NewReplacer(oldNew...).Replace(e.source)
	e.Object = e.w.Apply(e.source)
}

func (e *evolving) refusal() string { return e.WaitReason(v1alpha1.ReasonIncompatibleModel).Message }

// accept runs the command that the refusal gives, and waits until the operator has seen its token.
func (e *evolving) accept() {
	followQuotedAdvice(e.t, e.w, e.refusal())
	e.w.Eventually("the token to be seen", func() bool { return !incompatibleToken.MatchString(e.Condition(v1alpha1.ConditionReady).Message) })
}

func TestAnIncompatibleEditOfAModel(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.OwnCluster(), world.NoOperator(), world.Args("--sync-period=1s"))
	elsewhere := w.NewNamespace("elsewhere", nil)
	late := "{apiVersion: " + world.APIVersion + ", kind: Archive, metadata: {name: late, namespace: " + elsewhere + "}, spec: {note: keep}}"
	var slipIn, holdPause atomic.Bool
	// It watches one namespace, and must see the objects of the others all the same.
	w.StartOperator(world.Args("--k8s-namespace="+w.Namespace), world.Kubeconfig(throughProxy(t, w, func(out http.ResponseWriter, req *http.Request) bool {
		if req.Method != http.MethodPatch || path.Base(req.URL.Path) != "archives."+v1alpha1.GroupName {
			return false
		}
		body, _ := io.ReadAll(req.Body)
		req.Body = io.NopCloser(bytes.NewReader(body))
		pauses := bytes.Contains(body, []byte("/paused"))
		if pauses && slipIn.Swap(false) {
			w.TryKubectl(late, "create", "-f", "-")
		}
		if !pauses && holdPause.Load() {
			http.Error(out, "not now", http.StatusInternalServerError)
			return true
		}
		return false
	}, nil)))
	model := &evolving{t: t, w: w, source: archiveModel}
	model.edit()
	model.WaitReady()

	// An object that comes just after the operator has found none keeps its field, even against the token.
	slipIn.Store(true)
	model.edit("    note: {type: string, unused: true}\n", "")
	model.accept()
	wantPhrases(t, "the refusal", model.refusal(), "spec.note is set in "+elsewhere+"/late")
	if got := w.Kubectl("get", "archive/late", "-n", elsewhere, "-o", "jsonpath={.spec.note}"); got != "keep" {
		t.Errorf("the note is %q", got)
	}
	w.Kubectl("patch", "archive/late", "-n", elsewhere, "--type=merge", "-p", `{"spec": {"note": null}}`)
	model.WaitReady()

	// With no objects an edit needs no token, and none can come until it is served.
	w.Kubectl("delete", "archive/late", "-n", elsewhere)
	holdPause.Store(true)
	model.edit("default: 7", "default: 14")
	model.WaitMessage("not now")
	_, err := w.TryApply("{kind: Archive, metadata: {name: early}}")
	wantPhrases(t, "the API server's answer", fmt.Sprint(err), "is changing the kind Archive")
	holdPause.Store(false)
	model.WaitReady()

	// The API server has stored the old default in one, and the other has chosen the new one.
	plain, chosen := createWhenServed(w, "Archive", "plain", "teams: 'a, b'"), w.Create("Archive", "chosen", "{days: 30, stack: {approval: Never}}")
	archives := []*world.Object{plain, chosen}
	waitAllReady(archives)
	wantNoStackChange := func() {
		t.Helper()
		w.WaitSweeps(2)
		for _, archive := range archives {
			archive.WaitCondition(v1alpha1.ConditionOutdated, metav1.ConditionTrue)
			archive.WaitReady()
		}
		wantOperations(t, w, "CreateStack", "CreateStack")
	}

	older := filepath.Join(t.TempDir(), "older.yaml")
	if err := os.WriteFile(older, []byte(model.source), 0o600); err != nil {
		t.Fatal(err)
	}
	model.edit("default: 14", "default: 30", "class: {type: string}", "class: {type: string, default: STANDARD}")
	offline := w.CLIWith(model.source, world.Args("validate", "-f", "-", "--against", older))
	if token := incompatibleToken.FindString(model.refusal()); token == "" || offline.ExitCode != 1 || incompatibleToken.FindString(offline.Stderr) != token {
		t.Errorf("the operator asks for %q, and validate gives %+v", token, offline)
	}
	// The first release recorded no origin, and an object that waits for an input cannot be given one.
	plain.Patch("spec: {stack: {valuesFrom: [{targetPath: teams, configMapKeyRef: {name: teams, key: all}}]}}")
	plain.WaitReason(v1alpha1.ReasonWaitingForInput)
	plain.PatchStatus(fmt.Sprintf("status: {applied: {inputs: %q}}", regexp.MustCompile(`@[^:]*`).ReplaceAllString(plain.Status().Applied.Inputs, "")))
	model.accept()
	model.WaitMessage("has rendered the spec that")
	plain.Patch("spec: {stack: {valuesFrom: null}}")
	model.WaitReady()
	wantNoStackChange()

	model.edit("      Spare: {Type: AWS::Logs::LogGroup}\n", "", "    legacy: {type: boolean, default: false, unused: true}\n", "")
	wantPhrases(t, "the refusal", model.refusal(), "Spare", "spec.legacy", "for another edit")
	annotated := strings.Replace(model.source, "{name: archives}",
		"{name: archives, annotations: {"+v1alpha1.AnnotationAllowIncompatible+": "+incompatibleToken.FindStringSubmatch(model.refusal())[1]+"}}", 1)
	for manifest, wantRefusal := range map[string]bool{model.source: true, annotated: false} {
		result := w.CLIWith(manifest, world.Args("diff", "-f", "-", "--cluster-name="+world.ClusterName))
		if (result.ExitCode > 1) != wantRefusal || !wantRefusal && !strings.Contains(strings.ToLower(result.Stdout), "outdated") {
			t.Errorf("diff gives %+v for:\n%s", result, manifest)
		}
	}
	model.accept()
	model.WaitReady()
	w.Operator.Restart()
	wantNoStackChange()

	// Taking the new default is an edit, though the values then hash as they did under the old one.
	plain.Patch("spec: {days: 30}")
	chosen.Annotate(v1alpha1.AnnotationRetry, "now")
	for _, archive := range archives {
		wantPhrases(t, "the plan", archive.WaitReason(v1alpha1.ReasonAwaitingApproval).Message, "removes Spare")
	}
	wantNothingDestroyed(t, w)

	model.edit("  stateful: true\n", "")
	if refusal := model.refusal(); !strings.Contains(refusal, "No token accepts") || incompatibleToken.MatchString(refusal) {
		t.Errorf("losing stateful gives: %s", refusal)
	}
}
