package policy

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

const (
	home, other = "111111111111", "222222222222"
	homeRole    = "arn:aws:iam::" + home + ":role/a"
	stackRole   = "arn:aws:iam::" + home + ":role/stacks"
	otherRole   = "arn:aws:iam::" + other + ":role/b"
)

var flags = Flags{Cluster: "prod", Region: "us-east-1", ServiceRole: stackRole, DefaultTags: map[string]string{"env": "prod", "team": "none"}}

func TestTheNearestSettingWins(t *testing.T) {
	obj := &object.Object{Kind: "SQSQueue"}
	namespace := ParseNamespace(&metav1.ObjectMeta{Annotations: map[string]string{v1alpha1.AnnotationRegion: "eu-west-1", v1alpha1.AnnotationAllowAdoption: "true"}})
	if plain := Resolve(flags, Namespace{}, obj); plain.Region != "us-east-1" || plain.AdoptionAllowed {
		t.Errorf("with flags alone: %+v", plain)
	}
	if e := Resolve(flags, namespace, obj); e.Region != "eu-west-1" || !e.AdoptionAllowed {
		t.Errorf("with the namespace's annotations: %+v", e)
	}
	obj.Options = v1alpha1.StackOptions{Region: "ap-south-1", AdoptFromCluster: "old", Tags: map[string]string{"team": "shop", "ClusterName": "staging"}}
	e := Resolve(flags, namespace, obj)
	if e.Region != "ap-south-1" || e.Tags["team"] != "shop" || e.Tags["env"] != "prod" {
		t.Errorf("with the spec's own: %+v", e)
	}
	if e.Tags["ClusterName"] != "prod" || e.AdoptFromCluster != "" {
		t.Errorf("a spec has changed the owner, or adopts without adopt: %+v", e)
	}
}

func TestAPinnedStackFollowsTheRoleOnlyWithinItsAccount(t *testing.T) {
	pinned := &v1alpha1.Target{Account: home, RoleARN: "pinned"}
	for role, want := range map[string]string{homeRole: homeRole, otherRole: "pinned", "": "pinned", "nonsense": "pinned"} {
		if got := Resolve(flags, Namespace{Role: role}, &object.Object{}).RoleFor(pinned); got != want {
			t.Errorf("with the annotation %q the role is %q, want %q", role, got, want)
		}
	}
}

func TestServiceRoleFor(t *testing.T) {
	for _, tt := range []struct {
		name, annotation, assumed string
		exists, deleting          bool
		want, refusal             string
	}{
		{name: "the default serves the operator's own identity", want: stackRole},
		{name: "a tenant's role never gets the default", assumed: homeRole},
		{name: "the annotation wins", annotation: homeRole, want: homeRole},
		{name: "a new stack refuses another account's", annotation: otherRole, refusal: "not in the stack's account"},
		{name: "a stack that stayed behind keeps its own", annotation: otherRole, exists: true},
		{name: "nonsense is refused", annotation: "nonsense", exists: true, refusal: "not a role ARN"},
		{name: "but does not hold up a deletion", annotation: "nonsense", exists: true, deleting: true},
	} {
		e := Resolve(flags, Namespace{ServiceRole: tt.annotation}, &object.Object{})
		got, err := e.ServiceRoleFor(&v1alpha1.Target{Account: home, RoleARN: tt.assumed}, tt.exists, tt.deleting)
		if got != tt.want || (err == nil) != (tt.refusal == "") || err != nil && !strings.Contains(err.Error(), tt.refusal) {
			t.Errorf("%s: got %q, %v", tt.name, got, err)
		}
	}
}
