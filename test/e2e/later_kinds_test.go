package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/model/crd"
	"github.com/aws-operator/aws-operator/internal/registry"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

func waitForBuiltinCRD(w *world.World, plural string) {
	w.Eventually("the built-in CRD of "+plural+" to be open", func() bool {
		u, err := crdOf(w, plural).TryGet()
		return err == nil && registry.IsLaterCRD(u) && !crd.IsPaused(u)
	})
}

// waitForDoctorToPassKinds waits until doctor finds no fault with a CRD or a kind.
func waitForDoctorToPassKinds(w *world.World, args ...string) {
	w.Until("doctor to find the CRDs and kinds in order", func() error {
		result, fine := w.CLI(append([]string{"doctor", "--cluster-name=" + world.ClusterName}, args...)...), 0
		for _, verdict := range []string{"are established and current", "are in service"} {
			fine += strings.Count(result.Stdout, verdict)
		}
		if fine != 2 {
			return fmt.Errorf("%+v", result)
		}
		return nil
	})
}

func TestALaterBuiltInKindYieldsToAUsersOwn(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.EmptyCluster(), world.NoOperator())
	applyLaterCRDs := func() world.Result {
		return w.TryKubectl("", "apply", "--server-side", "--field-manager=aws-operator-builtin", "-f", "charts/aws-operator/later-crds")
	}

	// Whoever installs the CRDs by hand need not have these.
	w.Kubectl("apply", "--server-side", "-f", "configs/crds")
	w.StartOperator(world.Args("--install-crds=false"))
	waitKindState(w, "SQSQueue", "serving")
	waitForDoctorToPassKinds(w, "--install-crds=false")
	if log := w.Operator.Log(); strings.Contains(log, "level=ERROR") || strings.Contains(w.Operator.Metrics(), `state="failed"`) || crdOf(w, "kmskeys").Exists() {
		t.Fatalf("the operator misses the later kinds, or has installed them:\n%s", log)
	}
	if result := applyLaterCRDs(); result.ExitCode != 0 {
		t.Fatal(result.Stderr)
	}
	builtinKey := createWhenServed(w, "KMSKey", "built-in", "")
	builtinKey.WaitReady()
	w.Operator.Restart(world.Args("--install-crds=true"))

	// The built-in kind keeps its names for as long as it has objects.
	ownKeys := w.Apply(modelNamed("kmskeys", "KMSKey"))
	wantPhrases(t, "the refusal", ownKeys.WaitReason(v1alpha1.ReasonNameConflict).Message, "built-in kind KMSKey", w.Namespace+"/built-in")
	// One that came with the definition may be meant for it, and gets no stack of the built-in kind.
	early := w.Create("KMSKey", "early", "")
	early.WaitMessage("the ModelDefinition kmskeys waits for")
	if calls := w.AWS.Mutations(early.StackName()); len(calls) > 0 {
		t.Errorf("its stack got %v", world.Actions(calls))
	}
	early.Delete()
	builtinKey.Delete()
	ownKeys.WaitReady()
	key := createWhenServed(w, "KMSKey", "own", "days: 30")
	key.WaitReady()
	wantProperty(t, key, "Log", "RetentionInDays", "30")
	wantLoggedOnce(t, w, w.Operator, "kind KMSKey yields")

	// Under another plural its CRD has to go, and takes no object that would go with it.
	firewalls := w.Apply(modelNamed("firewalls", "SecurityGroup"))
	firewalls.WaitReason(v1alpha1.ReasonNameConflict)
	_, err := w.TryApply("{kind: SecurityGroup, metadata: {name: early}, spec: {vpcID: vpc-0123456789abcdef0}}")
	wantPhrases(t, "the API server's answer", fmt.Sprint(err), "is changing the kind SecurityGroup")
	firewalls.Delete()
	firewalls.WaitGone()
	waitForBuiltinCRD(w, "securitygroups")
	firewalls = w.Apply(modelNamed("firewalls", "SecurityGroup"))
	followQuotedAdvice(t, w, firewalls.WaitReason(v1alpha1.ReasonNameConflict).Message)
	firewalls.WaitReady()
	firewall := "{apiVersion: " + world.APIVersion + ", kind: SecurityGroup, metadata: {name: own}, spec: {days: 30}}"
	w.Kubectl("api-resources")
	w.Eventually("an object of the user's kind", func() bool { return w.TryKubectl(firewall, "apply", "-f", "-").ExitCode == 0 })
	w.Kubectl("wait", "firewalls/own", "--for=condition=Ready", "--timeout="+world.Patience.String())
	waitForDoctorToPassKinds(w)
	if result := w.CLIWith(strings.Replace(firewall, "30", "60", 1), world.Args("diff", "-f", "-", "--cluster-name="+world.ClusterName)); result.ExitCode != 1 || !strings.Contains(result.Stdout, "RetentionInDays") {
		t.Errorf("diff gives %+v", result)
	}

	// A CRD that has outlasted its definition is left alone, by the operator and by the documented command.
	ownKeys.Delete()
	ownKeys.WaitReason(v1alpha1.ReasonInUse)
	ownKeys.Patch("metadata: {finalizers: null}")
	key.WaitReason(v1alpha1.ReasonModelMissing)
	generation := crdOf(w, "kmskeys").Get().GetGeneration()
	w.Operator.Restart()
	wantLoggedOnce(t, w, w.Operator, "kind SecurityGroup yields")
	if crdOf(w, "securitygroups").Exists() {
		t.Error("the operator installed its CRD beside a kind of the same name")
	}
	wantPhrases(t, "kubectl's answer", applyLaterCRDs().Stderr, "conflict")
	key.WaitReason(v1alpha1.ReasonModelMissing)
	if got := crdOf(w, "kmskeys").Get().GetGeneration(); got != generation {
		t.Errorf("the user's CRD went from generation %d to %d", generation, got)
	}
	// That command has added a CRD which the API server never serves.
	w.Kubectl("patch", "firewalls/own", "--type=merge", "-p", `{"spec": {"days": 90}}`)
	w.Kubectl("wait", "firewalls/own", "--for=jsonpath={.status.observedGeneration}=2", "--timeout="+world.Patience.String())
	w.Kubectl("wait", "firewalls/own", "--for=condition=Ready", "--timeout="+world.Patience.String())

	// The built-in kind comes back with its names.
	key.Delete()
	key.WaitGone()
	crdOf(w, "kmskeys").Delete()
	waitForBuiltinCRD(w, "kmskeys")
	createWhenServed(w, "KMSKey", "again", "rotation: true").WaitReady()
}
