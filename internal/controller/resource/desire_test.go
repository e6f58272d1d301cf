package resource

import (
	"errors"
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/digest"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

func TestDesireRendersTheSpecWithItsSecret(t *testing.T) {
	_, _, want := newFixture(t, "size: 3, "+withPassword).upToDesire()
	if p := want.output.Parameters; want.Problem != nil || p["Size"] != "3" || p["Password"] != password || want.output.Tags[stack.TagName] != "orders" {
		t.Errorf("got %+v", want.output)
	}
	if want.Digest == "" || !digest.HoldsSecrets(want.Inputs) {
		t.Errorf("the digest is %q and the inputs %q", want.Digest, want.Inputs)
	}
}

func TestDesireSaysWhyNothingCanBeSent(t *testing.T) {
	const fromConfigMap = "stack: {valuesFrom: [{targetPath: size, configMapKeyRef: {name: %s, key: size}}]}"
	for _, tt := range []struct {
		spec    string
		arrange func(*fixture)
		reason  string
	}{
		{fmt.Sprintf(fromConfigMap, "absent"), func(*fixture) {}, v1alpha1.ReasonWaitingForInput},
		{fmt.Sprintf(fromConfigMap, "orders"), func(*fixture) {}, v1alpha1.ReasonReferenceCycle},
		{"size: many", func(*fixture) {}, v1alpha1.ReasonInvalidInput},
		{"", func(f *fixture) { f.Kinds.Remove("databases") }, v1alpha1.ReasonModelMissing},
		{withPassword, func(f *fixture) { f.secretErr = errors.New("timeout") }, v1alpha1.ReasonKubernetesError},
	} {
		f := ready(t, "")
		f.edit(tt.spec)
		tt.arrange(f)
		_, _, want := f.upToDesire()
		if want.Problem == nil || want.Problem.Reason != tt.reason || want.Digest != "" || (want.transient != nil) != (f.secretErr != nil) {
			t.Errorf("{%s} gives %+v and %v, want %s", tt.spec, want.Problem, want.transient, tt.reason)
		}
	}
}

func TestADeletionNeedsNoInput(t *testing.T) {
	f := ready(t, withPassword)
	f.secretErr = errors.New("timeout")
	f.store(func(obj *object.Object) { obj.DeletionTimestamp = &metav1.Time{} })
	if _, _, want := f.upToDesire(); !want.Deleting || want.Problem != nil {
		t.Errorf("got %+v", want)
	}
}
