//go:build upgrade

package upgrade

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

// recording is an object as the release left it, and its revisions since.
type recording struct {
	object  *world.Object
	stored  *unstructured.Unstructured
	history *world.History
	// earlier counts the revisions in history that came before the recording.
	earlier int
}

func record(object *world.Object) recording {
	history := object.Record()
	return recording{object: object, history: history, earlier: len(history.Revisions()), stored: object.Get()}
}

// lasting lists what an upgrade may add to but not change, in an object of ours or in its published outputs.
func lasting(u *unstructured.Unstructured) []string {
	var all []string
	for _, path := range [][]string{
		{"metadata", "uid"}, {"metadata", "labels"}, {"metadata", "finalizers"}, {"metadata", "ownerReferences"}, {"spec"}, {"data"},
		{"status", "stackID"}, {"status", "target"}, {"status", "outputs"}, {"status", "resolved"}, {"status", "heldSecrets"},
	} {
		value, _, _ := unstructured.NestedFieldNoCopy(u.Object, path...)
		all = append(all, leaves(strings.Join(path, "."), value)...)
	}
	return all
}

// newerTemplates has the kinds whose template has changed since a release, so that their objects may be Outdated.
var newerTemplates = map[string]bool{"PodIdentity": true, "EKSNodeGroup": true, "ElastiCache": true, "RDSInstance": true}

// wantNothingLost checks every revision, since a moment without Ready or outputs is enough to disturb their users.
func (r recording) wantNothingLost(t *testing.T) {
	t.Helper()
	for _, revision := range r.history.Revisions()[r.earlier:] {
		if lost := without(lasting(r.stored), lasting(revision.Object)); len(lost) > 0 {
			t.Errorf("%s lost %q", r.object, lost)
			return
		}
		if r.stored.GetKind() == "Secret" {
			t.Errorf("%s was written, which counts as an edit of every object that reads it", r.object)
		}
		conditions := revision.Status.Conditions
		ready := meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionReady) || r.stored.GetAPIVersion() != world.APIVersion
		if !ready || meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionOutdated) && !newerTemplates[r.stored.GetKind()] {
			t.Errorf("%s was not Ready, or was Outdated: %+v", r.object, conditions)
			return
		}
	}
	if !r.object.Exists() {
		t.Errorf("%s is gone", r.object)
	}
}
