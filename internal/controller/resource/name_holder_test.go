package resource

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/registry"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

func TestATakenNameLeadsToTheObjectThatHasIt(t *testing.T) {
	const (
		logGroup = "{Type: AWS::Logs::LogGroup, Properties: {LogGroupName: !Ref Title}}"
		bucket   = "{Type: AWS::S3::Bucket, Properties: {BucketName: !Ref Title}}"
	)
	elsewhere := func(holder *object.Object) { holder.Status.Target.Account = "222233334444" }
	for _, tc := range []struct {
		name, resource string
		change         func(holder *object.Object)
		named          bool
	}{
		{"by default", logGroup, func(*object.Object) {}, true},
		{"by its spec", logGroup, func(o *object.Object) { o.Name, o.Spec = "old", []byte(`{"title":"orders"}`) }, true},
		{"by its output", logGroup, func(o *object.Object) { o.Name, o.Status.Outputs = "old", map[string]string{"title": "orders"} }, true},
		{"a bucket of another account", bucket, elsewhere, true},
		{"another account", logGroup, elsewhere, false},
		{"another region", logGroup, func(o *object.Object) { o.Status.Target.Region = "eu-west-3" }, false},
		{"another name in AWS", logGroup, func(o *object.Object) { o.Spec = []byte(`{"title":"orders-2"}`) }, false},
		{"one that has lost too", logGroup, func(o *object.Object) {
			o.Status.Applied, o.Status.Attempt = nil, &v1alpha1.Attempt{Cause: "orders already exists"}
		}, false},
	} {
		t.Run(tc.name, func(t *testing.T) {
			f := newFixture(t, "")
			kind, err := registry.FromSource("databases", `
apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata: {name: databases}
spec:
  kind: Database
  fields:
    title: {type: string, reach: own, defaultFrom: object.name}
  template: |
    Resources: {Data: `+tc.resource+"}")
			f.check(err)
			f.Kinds.Put(registry.Entry{Kind: kind, State: registry.Serving})
			create := func() {
				f.run()
				f.finishOperation()
				f.run()
			}
			fresh := *f.obj
			create()
			holder := *f.obj
			f.Index.Put(holder.Key(), nil)
			tc.change(&holder)
			f.Index.Put(holder.Key(), &holder)

			fresh.Namespace, f.obj = "staging", &fresh
			f.edit("")
			create()
			message := meta.FindStatusCondition(f.obj.Status.Conditions, v1alpha1.ConditionReady).Message
			named := strings.Contains(message, "Database/"+holder.Name+" in the namespace shop") && strings.Contains(message, "spec.title")
			// What another object's stack has cannot be imported.
			if !strings.Contains(message, "already exists") || named != tc.named || strings.Contains(message, "spec.stack.import") == tc.named {
				t.Errorf("the message is %q", message)
			}
			f.aws.ResetCalls()
			f.run()
			f.wantCalls()
		})
	}
}
