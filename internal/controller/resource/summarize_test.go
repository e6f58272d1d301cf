package resource

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

func TestSummarize(t *testing.T) {
	in := request{obj: &object.Object{ObjectMeta: metav1.ObjectMeta{Generation: 7}}}
	before := &v1alpha1.ObjectStatus{Conditions: []metav1.Condition{{Type: v1alpha1.ConditionStalled, Status: metav1.ConditionTrue}}}
	for _, tt := range []struct {
		decision stack.Decision
		haltedBy string
		omitted  int64
		want     string
	}{
		{decision: stack.Decision{Health: stack.Ready, Reason: "A"}, want: "Ready=True/A"},
		{decision: stack.Decision{Health: stack.Progressing, Reason: "B"}, want: "Ready=False/B Reconciling=True/B"},
		{decision: stack.Decision{Health: stack.Paused, Reason: "C"}, want: "Ready=False/C"},
		{decision: stack.Decision{Health: stack.Ready, Reason: "A", Outdated: true}, want: "Outdated=True/TemplateChanged Ready=True/A"},
		{decision: stack.Decision{Health: stack.Ready, Reason: "A", Outdated: true}, haltedBy: "other", want: "Outdated=True/RolloutHalted Ready=True/A"},
		{decision: stack.Decision{Health: stack.Ready, Reason: "A"}, omitted: 1, want: "Ready=False/ObjectTooLarge Stalled=True/ObjectTooLarge"},
	} {
		before.OmittedOutputBytes = tt.omitted
		status := summarize(in, before, tt.decision, tt.haltedBy, time.Now())
		var got []string
		for _, c := range status.Conditions {
			got = append(got, fmt.Sprintf("%s=%s/%s", c.Type, c.Status, c.Reason))
		}
		if slices.Sort(got); strings.Join(got, " ") != tt.want || status.ObservedGeneration != 7 || len(before.Conditions) != 1 {
			t.Errorf("%+v gives %v, want %s", tt.decision, got, tt.want)
		}
	}
}
