package policy

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/guardrail"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

func production(spec v1alpha1.GuardrailSpec) guardrail.Set {
	return guardrail.Set{guardrail.Compile(&v1alpha1.Guardrail{ObjectMeta: metav1.ObjectMeta{Name: "production"}, Spec: spec}, func(string) bool { return true })}
}

func TestAGuardrailIsAFloor(t *testing.T) {
	floor := production(v1alpha1.GuardrailSpec{MinimumApproval: v1alpha1.ApprovalDestructive, Tags: map[string]string{"env": "live"}})
	for own, want := range map[v1alpha1.ApprovalPolicy]v1alpha1.ApprovalPolicy{
		v1alpha1.ApprovalNever: v1alpha1.ApprovalDestructive, v1alpha1.ApprovalAlways: v1alpha1.ApprovalAlways,
	} {
		obj := &object.Object{Kind: "SQSQueue", Options: v1alpha1.StackOptions{Approval: own, Tags: map[string]string{"env": "dev", "Env": "dev", "team": "shop"}}}
		if e := Resolve(flags, Namespace{}, obj).WithGuardrails(floor); e.Approval != want || e.Tags["env"] != "live" || e.Tags["Env"] != "" || e.Tags["team"] != "shop" {
			t.Errorf("under approval %s: %+v", own, e)
		}
	}
}

func TestDeletionProtectionOutlastsItsGuardrail(t *testing.T) {
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	at := func(d time.Duration) *metav1.Time { return &metav1.Time{Time: noon.Add(d)} }
	until := func(t *metav1.Time) *v1alpha1.DeletionProtection {
		return &v1alpha1.DeletionProtection{Guardrail: "production", ExpiresAt: t}
	}
	for name, tt := range map[string]struct {
		matches, unreadable bool
		deleted             *metav1.Time
		recorded, want      *v1alpha1.DeletionProtection
	}{
		"none":                             {},
		"the Guardrail comes":              {matches: true, want: until(nil)},
		"it comes back":                    {matches: true, recorded: until(at(time.Minute)), want: until(nil)},
		"it goes":                          {recorded: until(nil), want: until(at(time.Hour))},
		"it cannot be read":                {unreadable: true, recorded: until(nil), want: until(nil)},
		"the hour runs":                    {recorded: until(at(time.Second)), want: until(at(time.Second))},
		"the hour is over":                 {recorded: until(at(0))},
		"both went at once, long ago":      {deleted: at(-48 * time.Hour), recorded: until(nil), want: until(nil)},
		"a deletion began within the hour": {deleted: at(-3 * time.Hour), recorded: until(at(-2 * time.Hour)), want: until(at(-2 * time.Hour))},
		"a deletion began after it":        {deleted: at(-time.Hour), recorded: until(at(-2 * time.Hour))},
	} {
		obj := &object.Object{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: tt.deleted}, Status: v1alpha1.ObjectStatus{DeletionProtection: tt.recorded}}
		e := Resolve(flags, Namespace{}, obj)
		if tt.matches {
			e = e.WithGuardrails(production(v1alpha1.GuardrailSpec{ProtectDeletion: "Stateful"}))
		}
		if diff := cmp.Diff(tt.want, e.DeletionProtection(obj, true, !tt.unreadable, noon, 1)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
