package models_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/aws-operator/aws-operator/internal/sandbox/cfn"
)

const ownedByNamespace = `{"StringEqualsIfExists":{"aws:ResourceTag/ClusterName":"test","aws:ResourceTag/Namespace":"shop"}}`

func TestPodIdentityGrantsOnlyWhatWasAsked(t *testing.T) {
	stack := sample(t, "identity-fullest").evaluate(t)
	granted := map[string][]string{}
	for _, policy := range at(stack, "Role.Policies").([]any) {
		for _, statement := range at(policy, "PolicyDocument.Statement").([]any) {
			for _, action := range cfn.Strings(at(statement, "Action")) {
				if strings.Contains(action, "*") {
					t.Errorf("the action %s has a wildcard", action)
				}
				target := at(statement, "Resource")
				if strings.HasPrefix(action, "kms:") {
					target = cfn.JSON(at(statement, "Condition"))
				} else if condition := cfn.JSON(at(statement, "Condition")); !strings.HasPrefix(action, "s3:") && condition != ownedByNamespace {
					t.Errorf("the action %s has the condition %s", action, condition)
				}
				granted[action] = append(granted[action], cfn.Strings(target)...)
			}
		}
	}
	const (
		bucket = "arn:aws:s3:::bucket-"
		queue  = "arn:aws:sqs:us-east-1:123456789012:queue-"
		topic  = "arn:aws:sns:us-east-1:123456789012:topic-"
		table  = "arn:aws:dynamodb:us-east-1:123456789012:table/table-"
	)
	keyUses := []string{
		`{"StringLike":{"kms:EncryptionContext:aws:s3:arn":["` + bucket + `least","` + bucket + `fullest","` + bucket + `least/*","` + bucket + `fullest/*"],"kms:ViaService":"s3.*"}}`,
		`{"StringEquals":{"kms:EncryptionContext:aws:sqs:arn":["` + queue + `least","` + queue + `fullest"]},"StringLike":{"kms:ViaService":"sqs.*"}}`,
		`{"StringEquals":{"kms:EncryptionContext:aws:sns:topicArn":["` + topic + `fullest"]},"StringLike":{"kms:ViaService":"sns.*"}}`,
		`{"StringEquals":{"kms:EncryptionContext:aws:dynamodb:subscriberId":"123456789012","kms:EncryptionContext:aws:dynamodb:tableName":["table-fullest"]},` +
			`"StringLike":{"kms:ViaService":"dynamodb.*"}}`,
	}
	for action, want := range map[string][]string{
		"s3:ListBucket":       {bucket + "least", bucket + "fullest"},
		"s3:GetObject":        {bucket + "least/*", bucket + "fullest/*"},
		"s3:PutObject":        {bucket + "fullest/*"},
		"s3:DeleteObject":     {bucket + "fullest/*"},
		"sqs:ReceiveMessage":  {queue + "least"},
		"sqs:SendMessage":     {queue + "fullest"},
		"sns:Publish":         {topic + "fullest"},
		"dynamodb:Query":      {table + "least", table + "fullest", table + "least/index/*", table + "fullest/index/*"},
		"dynamodb:PutItem":    {table + "fullest"},
		"kms:Decrypt":         keyUses,
		"kms:GenerateDataKey": keyUses[:3],
	} {
		if diff := cmp.Diff(want, granted[action]); diff != "" {
			t.Errorf("%s (-want +got):\n%s", action, diff)
		}
	}
	for action, targets := range granted {
		if slices.ContainsFunc(targets, func(s string) bool { return !strings.Contains(s, "-least") && !strings.Contains(s, "-fullest") }) {
			t.Errorf("%s reaches beyond the named objects: %v", action, targets)
		}
	}
	expect(t, stack, `
		Association: {ClusterName: production, Namespace: shop, ServiceAccount: checkout, RoleArn: <Role.Arn>}
		Role.AssumeRolePolicyDocument.Statement.0.Condition.StringEquals:
		  aws:RequestTag/eks-cluster-arn: arn:aws:eks:us-east-1:123456789012:cluster/production
		  aws:RequestTag/kubernetes-namespace: shop
		  aws:RequestTag/kubernetes-service-account: checkout`)
}

func TestPodIdentityReadsByDefault(t *testing.T) {
	expect(t, sample(t, "identity-least").evaluate(t), `Role.Policies: null`)
	reader := object(t, "PodIdentity", "reader", `{buckets: [{name: a}], queues: [{name: a}], topics: [{name: a}], tables: [{name: a}]}`)
	policies := cfn.JSON(at(reader.evaluate(t), "Role.Policies"))
	for _, verb := range []string{":Put", ":Send", ":Publish", ":Update", "Write", "DeleteObject", "DeleteItem", "kms:Generate"} {
		if strings.Contains(policies, verb) {
			t.Errorf("a reader's policies hold %q: %s", verb, policies)
		}
	}
}

func TestPodIdentityGrantsDatabasesKeysDeadLettersAndOutsideARNs(t *testing.T) {
	expect(t, sample(t, "identity-for-data").evaluate(t), `
		Role.Policies.0.PolicyName: DeadLetterQueues
		Role.Policies.0.PolicyDocument.Statement.2.Resource: ["arn:aws:sqs:us-east-1:123456789012:queue-fullest-dlq"]
		Role.Policies.1.PolicyDocument.Statement:
		  - Effect: Allow
		    Action: ["rds-db:connect"]
		    Resource: ["arn:aws:rds-db:us-east-1:123456789012:dbuser:database-fullest/app", "arn:aws:rds-db:us-east-1:123456789012:dbuser:database-fullest/reports"]
		  - Effect: Allow
		    Action: ["secretsmanager:DescribeSecret", "secretsmanager:GetSecretValue"]
		    Resource: ["arn:aws:secretsmanager:us-east-1:123456789012:secret:database-least"]
		Role.Policies.2.PolicyDocument.Statement.0.Resource: ["arn:aws:rds-db:us-east-1:123456789012:dbuser:aurora-fullest/app"]
		Role.Policies.3.PolicyDocument.Statement.0: {Effect: Allow, Action: ["kms:Decrypt", "kms:DescribeKey"], Resource: ["arn:aws:kms:us-east-1:123456789012:key/key-least"]}
		Role.Policies.3.PolicyDocument.Statement.1.Resource: ["arn:aws:kms:us-east-1:123456789012:key/key-fullest"]
		Role.Policies.4.PolicyDocument.Statement:
		  - Effect: Allow
		    Action: ["s3:GetBucketLocation", "s3:GetObject", "s3:GetObjectVersion", "s3:ListBucket"]
		    Resource: ["arn:aws:s3:::bucket-shared", "arn:aws:s3:::bucket-shared/*"]
		  - {Effect: Allow, Action: ["sqs:GetQueueUrl", "sqs:SendMessage"], Resource: ["arn:aws:sqs:us-east-1:123456789012:shared"]}`)
}

func TestTwentyTablesWithKeysFitARole(t *testing.T) {
	var tables []string
	for i := range 20 {
		tables = append(tables, fmt.Sprintf("{name: a-table-with-a-long-name-%d-fullest, access: ReadWrite}", i))
	}
	role := object(t, "PodIdentity", "many", "{tables: ["+strings.Join(tables, ",")+"]}").evaluate(t)
	if size := len(cfn.JSON(at(role, "Role.Policies.0.PolicyDocument"))); size > 10240 || size < 5000 {
		t.Errorf("the policy has %d characters, and IAM takes 10,240", size)
	}
}

func TestOneCertificateTouchesNoOther(t *testing.T) {
	balancer := sample(t, "balancer-fullest")
	before := balancer.evaluate(t)
	const added = "arn:aws:acm:us-east-1:123456789012:certificate/33333333-3333-4333-8333-333333333333"
	old := balancer.Spec["certificates"].([]any)
	balancer.Spec["certificates"] = []any{added, old[1], old[0]}
	after := balancer.evaluate(t)

	fresh := maps.Clone(after)
	maps.DeleteFunc(fresh, func(id string, _ any) bool { return before[id] != nil })
	if len(fresh) != 1 {
		t.Fatalf("want one new resource, got %v", fresh)
	}
	for id, resource := range fresh {
		expect(t, resource, `Certificates: [{CertificateArn: "`+added+`"}]`)
		delete(after, id)
	}
	if diff := cmp.Diff(before, after); diff != "" {
		t.Errorf("other resources changed:\n%s", diff)
	}
}

func TestLoadBalancerAdmitsOnlyPrivateRangesByDefault(t *testing.T) {
	balancer := sample(t, "balancer-least")
	stack := balancer.evaluate(t)
	expect(t, stack, `
		LoadBalancer.Scheme: internal
		HTTPListener.DefaultActions.0.Type: redirect
		SecurityGroup.SecurityGroupIngress.0: {IpProtocol: tcp, FromPort: 443, ToPort: 443, CidrIp: 10.0.0.0/8}`)
	if rules := cfn.JSON(stack["SecurityGroup"]); strings.Contains(rules, `"0.0.0.0/0"`) {
		t.Errorf("an internal load balancer admits everyone: %s", rules)
	}
	balancer.Spec["scheme"] = "internet-facing"
	expect(t, balancer.evaluate(t), `
		SecurityGroup.SecurityGroupIngress:
		  - {IpProtocol: tcp, FromPort: 443, ToPort: 443, CidrIp: 0.0.0.0/0}
		  - {IpProtocol: tcp, FromPort: 80, ToPort: 80, CidrIp: 0.0.0.0/0}`)
	expect(t, sample(t, "balancer-fullest").evaluate(t), `
		HTTPListener: null
		SecurityGroup.SecurityGroupIngress: [{IpProtocol: tcp, FromPort: 443, ToPort: 443, CidrIp: 192.0.2.0/24}]`)
}
