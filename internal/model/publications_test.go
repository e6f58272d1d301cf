package model_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/template"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/modeltest"
)

func TestLowerLeading(t *testing.T) {
	for name, want := range map[string]string{
		"QueueURL": "queueURL", "DBName": "dbName", "ARN": "arn", "VPCId": "vpcId", "S3Bucket": "s3Bucket", "EC2Id": "ec2Id",
		"AZs": "azs", "URLsByZone": "urlsByZone", "Is": "is", "DBAsset": "dbAsset", "already": "already", "": "",
	} {
		if got := model.LowerLeading(name); got != want {
			t.Errorf("%s gives %s, want %s", name, got, want)
		}
	}
}

func TestOutputsOfOverridesFillTheModelsNames(t *testing.T) {
	got := modeltest.Widget(t).Outputs(map[string]string{"WidgetArn": "1", "Address": "2", "Port": "3", "PORT": "4", "URL": "5", "Url": "6"})
	if diff := cmp.Diff(map[string]string{"widgetARN": "1", "dnsName": "2", "port": "3", "PORT": "4", "url": "5", "Url": "6"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestPublications(t *testing.T) {
	outputs := map[string]string{"dnsName": "Host.example.com", "extra": "https://e.example.com/x"}
	const service = "{Service a-b map[] host.example.com 443}"
	for _, c := range []struct{ name, user, want, wantErr string }{
		{"a.b", "", "[{ConfigMap a-b map[dnsName:Host.example.com extra:https://e.example.com/x link:https://Host.example.com/eu region:eu scheme:https service:a-b]  0} " + service + "]", ""},
		{"a.b", "disabled: true", "[]", ""},
		{"a.b", "configMap: {name: env, keys: {R: region, P: port}, literals: {L: l}}", "[{ConfigMap env map[L:l R:eu]  0} " + service + "]", ""},
		{"a.b", "configMap: {disabled: true}, service: {disabled: true}, secret: {}", "[{Secret a-b map[dnsName:Host.example.com extra:https://e.example.com/x]  0}]", ""},
		{"a.b", "configMap: {keys: {S: serviceName}}, service: {name: s, host: extra, port: '80'}", "[{ConfigMap a-b map[S:s]  0} {Service s map[] e.example.com 80}]", ""},
		{"a.b", "configMap: {keys: {H: dnsNam}}", "[" + service + "]", `spec.stack.publish.configMap.keys.H names the unknown output "dnsNam"; did you mean dnsName?`},
		{"a.b", "configMap: {disabled: true}, service: {port: dnsName}", "[]", "is not a port"},
		{"1st", "configMap: {disabled: true}", "[]", "set spec.stack.publish.service.name"},
	} {
		var user *v1alpha1.Publish
		if err := json.Unmarshal([]byte(template.JSONOf(modeltest.Object(t, c.user))), &user); err != nil {
			t.Fatal(err)
		}
		got, err := modeltest.Widget(t).Publications(c.name, "eu", outputs, user)
		if modeltest.WantError(t, c.user, err, c.wantErr); fmt.Sprint(got) != c.want {
			t.Errorf("%s:\n got: %v\nwant: %s", c.user, got, c.want)
		}
	}
	if got, err := modeltest.Widget(t).Publications("a", "eu", nil, nil); err != nil || len(got) != 1 || len(got[0].Data) != 3 {
		t.Errorf("with no outputs: %v, %v", got, err)
	}
	_, err := modeltest.StackKind(t).Publications("a", "eu", outputs, &v1alpha1.Publish{Service: &v1alpha1.PublishService{}})
	modeltest.WantError(t, "a Service with no host", err, "service.host is needed")
}
