package offline

import (
	"strings"
	"testing"
)

func TestIsolationIsJudgedOffline(t *testing.T) {
	const topic = "arn:aws:sns:eu-west-1:111122223333:news"
	isolate := manifest("Guardrail", "tenants", "spec: {isolateNamespaces: true}")
	namespace := func(allowed string) string {
		return "{apiVersion: v1, kind: Namespace, metadata: {name: shop, annotations: {service-operator.aws/allow-arns: '" + allowed + "'}}}\n"
	}
	subscription := func(fields string) string {
		return manifest("SNSSubscription", "news", "spec: {protocol: sqs, endpoint: inbox, "+fields+"}")
	}
	nodes := func(fields, networking string) string {
		return manifest("EKSNodeGroup", "workers", "spec: {"+fields+"networking: {subnets: [subnet-1], "+networking+"}}")
	}
	shared := func(labels string) string {
		return head + "kind: CloudFormationTemplate\nmetadata: {name: plain, namespace: default, labels: {" + labels + "}}\n" +
			`data: {key: a, template: "Resources: {Topic: {Type: 'AWS::SNS::Topic'}}"}` + "\n"
	}
	tagged := func(key string) string {
		return manifest("SQSQueue", "jobs", "spec: {stack: {tags: {"+key+": other}}}")
	}
	foreign := subscription("topicName: '" + topic + "'")
	indirect := subscription("stack: {valuesFrom: [{targetPath: topicName, configMapKeyRef: {name: settings, key: topic}}]}")
	grant := manifest("PodIdentity", "shop", "spec: {arns: [{arn: '"+topic+"'}]}")
	overridden := manifest("SNSTopic", "news", "spec: {cloudFormationTemplateName: plain}")
	for name, c := range map[string]struct {
		inputs []string
		fails  bool
		// want is in the output; without it there must be no warning.
		want string
	}{
		"a foreign ARN":            {[]string{isolate, foreign, namespace("")}, true, "through spec.topicName the stack reads from"},
		"one that is allowed":      {[]string{isolate, foreign, namespace("sg-1, arn:aws:sns:*:111122223333:ne*")}, false, ""},
		"another is allowed":       {[]string{isolate, foreign, namespace(topic + "letter")}, true, "allow-arns"},
		"no Namespace":             {[]string{isolate, foreign}, false, "the Namespace, which must allow spec.topicName, is not among the inputs"},
		"no Guardrail":             {[]string{foreign, namespace("")}, false, ""},
		"valuesFrom":               {[]string{isolate, indirect, namespace("")}, false, "spec.topicName comes from valuesFrom"},
		"the namespace's own":      {[]string{isolate, subscription("topicName: news")}, false, ""},
		"looked-up fields":         {[]string{isolate, nodes("", "")}, false, ""},
		"a typed security group":   {[]string{isolate, nodes("", "controlPlaneSecurityGroup: sg-1"), namespace("")}, true, `changes "sg-1"`},
		"another cluster":          {[]string{isolate, nodes("clusterName: other, ", "")}, true, "must be this cluster, prod"},
		"an unmarked template":     {[]string{isolate, overridden, shared("")}, true, "service-operator.aws/overrides=SNSTopic"},
		"one for another kind":     {[]string{isolate, overridden, shared("service-operator.aws/overrides: SQSQueue")}, true, "not marked for this kind"},
		"a marked template":        {[]string{isolate, overridden, shared("service-operator.aws/overrides: SNSTopic")}, false, ""},
		"the namespace's template": {[]string{isolate, overridden, strings.Replace(shared(""), "default", "shop", 1)}, false, ""},
		"a grant":                  {[]string{grant, namespace("")}, true, "may not reach"},
		"an allowed grant":         {[]string{grant, namespace(topic)}, false, ""},
		"a grant, no Namespace":    {[]string{grant}, false, ""},
		"a trusted tag":            {[]string{isolate, tagged("karpenter.sh/discovery")}, true, "controllers trust the tag"},
		"an owner tag":             {[]string{tagged("namespace")}, true, `the tag "namespace" is reserved`},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := try(Validate, strings.Join(c.inputs, "---\n"))
			if (err != nil) != c.fails || !strings.Contains(got, c.want) || !c.fails && strings.Contains(got, "Warning") != (c.want != "") {
				t.Errorf("got the error %v, want %q in:\n%s", err, c.want, got)
			}
		})
	}
}
