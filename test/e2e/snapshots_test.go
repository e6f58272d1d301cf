package e2e

import (
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

// finalSnapshots returns the one snapshot of an instance, and the one of a cluster, by the kind that restores it.
func finalSnapshots(t *testing.T, w *world.World) map[string]string {
	t.Helper()
	api := rds.NewFromConfig(w.AWS.Config())
	instances, err := api.DescribeDBSnapshots(t.Context(), &rds.DescribeDBSnapshotsInput{})
	if err != nil || len(instances.DBSnapshots) != 1 {
		t.Fatalf("the snapshots of instances are %+v (%v)", instances, err)
	}
	clusters, err := api.DescribeDBClusterSnapshots(t.Context(), &rds.DescribeDBClusterSnapshotsInput{})
	if err != nil || len(clusters.DBClusterSnapshots) != 1 {
		t.Fatalf("the snapshots of clusters are %+v (%v)", clusters, err)
	}
	return map[string]string{"RDSInstance": *instances.DBSnapshots[0].DBSnapshotIdentifier, "AuroraCluster": *clusters.DBClusterSnapshots[0].DBClusterSnapshotArn}
}

func TestADatabaseStartsFromItsNamespacesFinalSnapshot(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	waitAllReady([]*world.Object{w.Create("RDSInstance", "ledger", twoSubnets), w.Create("AuroraCluster", "catalog", twoSubnets)})
	w.Kubectl("delete", "aws", "--all")
	snapshots := finalSnapshots(t, w)
	restore := func(kind, name, snapshot string) *world.Object {
		return w.Create(kind, name, fmt.Sprintf("{%s, snapshot: %q}", twoSubnets, snapshot))
	}
	instance, cluster := restore("RDSInstance", "ledger", snapshots["RDSInstance"]), restore("AuroraCluster", "catalog", snapshots["AuroraCluster"])
	waitAllReady([]*world.Object{instance, cluster})
	if got := instance.Stack().Resources["DBInstance"].Properties["DBSnapshotIdentifier"]; got != snapshots["RDSInstance"] {
		t.Errorf("the instance started from %v", got)
	}

	// Later edits do not depend on the snapshot.
	w.AWS.ResetCalls()
	instance.Patch("spec: {maxAllocatedStorage: 100}")
	instance.WaitReady()
	if n := w.AWS.CountCalls(sandbox.CallFilter{Action: "DescribeDBSnapshots"}); n > 0 {
		t.Errorf("an edit read the snapshot %d times", n)
	}

	// A snapshot of an instance says nothing of a cluster's that has the same name.
	other := restore("AuroraCluster", "other", snapshots["RDSInstance"])
	wantPhrases(t, "the condition", other.WaitReason(v1alpha1.ReasonImportNotAllowed).Message, "does not exist or lacks the tags", v1alpha1.AnnotationAllowImport)
	w.Kubectl("annotate", "namespace", w.Namespace, v1alpha1.AnnotationAllowImport+"=*-snapshot-*")
	other.WaitReady()

	// The API server cannot see a change that comes through valuesFrom.
	w.Kubectl("create", "configmap", "restore", "--from-literal=snapshot="+snapshots["RDSInstance"])
	indirect := w.Create("RDSInstance", "indirect",
		"{"+twoSubnets+", stack: {approval: Never, valuesFrom: [{targetPath: snapshot, configMapKeyRef: {name: restore, key: snapshot}}]}}")
	indirect.WaitReady()
	w.Kubectl("patch", "configmap/restore", "-p", `{"data": {"snapshot": ""}}`)
	wantPhrases(t, "the condition", indirect.WaitReason(v1alpha1.ReasonInvalidInput).Message, "would replace the database")
}
