package models_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/sandbox/cfn"
)

// copies returns the resources that Fn::Each has made of one, in no fixed order.
func copies(stack evaluated, id string) (all []any) {
	for _, name := range slices.Sorted(maps.Keys(stack)) {
		if hash, ok := strings.CutPrefix(name, id); ok && hash != "" && strings.Trim(hash, "0123456789abcdefABCDEF") == "" {
			all = append(all, stack[name])
		}
	}
	return all
}

func TestOnlyWhatCouldNotBeAnIDNamesAnObject(t *testing.T) {
	for value, want := range map[string]string{
		"1234abcd-12ab-34cd-56ef-1234567890ab": "",
		"mrk-1234abcd12ab34cd56ef1234567890ab": "",
		"alias/orders":                         "",
		"arn:aws:kms:us-east-1:1:alias/orders": "",
		"1234ABCD-12AB-34CD-56EF-1234567890AB": "",
		"orders":                               "arn:aws:kms:us-east-1:123456789012:key/orders",
		"mrk-orders":                           "arn:aws:kms:us-east-1:123456789012:key/mrk-orders",
	} {
		if want == "" {
			want = value
		}
		if got := at(object(t, "SQSQueue", "q", `{kmsKeyID: "`+value+`"}`).evaluate(t), "SQSQueue.KmsMasterKeyId"); got != want {
			t.Errorf("kmsKeyID %s reaches AWS as %v, want %s", value, got, want)
		}
	}
	expect(t, sample(t, "aurora-fullest").evaluate(t), `DBCluster.VpcSecurityGroupIds: [sg-0123456789abcdef0, sg-of-group-least]`)
	expect(t, sample(t, "balancer-by-names").evaluate(t), `
		HTTPSListener.Certificates: [{CertificateArn: "arn:aws:acm:us-east-1:123456789012:certificate/certificate-least"}]
		TargetIngress.GroupId: sg-of-group-least
		TargetGroup.Name: shop`)
}

func TestAKeyRotatesStaysAndHasAnAliasOfItsOwn(t *testing.T) {
	expect(t, sample(t, "key-least").evaluate(t), `
		Key.EnableKeyRotation: true
		Key.DeletionPolicy: RetainExceptOnCreate
		Key.UpdateReplacePolicy: Retain
		Key.KeyPolicy.Statement.1: null`)
	key, seen := builtin(t)["KMSKey"], map[string]bool{}
	for _, in := range []model.Input{
		{Namespace: "a", Name: "b-c"}, {Namespace: "a-b", Name: "c"}, {Namespace: "a", Name: "b.c"}, {Namespace: "a", Name: "b-c", ClusterName: "other"},
		{Namespace: "aws", Name: strings.Repeat("x", 253)},
	} {
		var err error
		if in.Values, err = key.Merge(nil, nil); err != nil {
			t.Fatal(err)
		}
		rendered, err := key.Render(in)
		if err != nil {
			t.Fatal(err)
		}
		if alias := rendered.Parameters["Alias"]; seen[alias] {
			t.Errorf("%s/%s also gets %s", in.Namespace, in.Name, alias)
		}
		seen[rendered.Parameters["Alias"]] = true
	}
}

func TestASecurityGroupHasJustItsRules(t *testing.T) {
	least := sample(t, "group-least").evaluate(t)
	if expect(t, least, `Group.SecurityGroupEgress: [{IpProtocol: "-1", CidrIp: 0.0.0.0/0}]`); len(least) != 2 {
		t.Errorf("with no rules the stack is %v", least)
	}
	expect(t, sample(t, "group-closed").evaluate(t), `Group.SecurityGroupEgress: [{IpProtocol: "-1", CidrIp: 127.0.0.1/32, Description: No egress}]`)

	fullest := sample(t, "group-fullest").evaluate(t)
	var rules []string
	for _, rule := range append(copies(fullest, "Ingress"), copies(fullest, "IngressFromSelf")...) {
		rules = append(rules, strings.NewReplacer(`"GroupId":"<Group.GroupId>",`, "", `"`, "").Replace(cfn.JSON(rule)))
	}
	slices.Sort(rules)
	if diff := cmp.Diff([]string{
		"{CidrIp:10.0.0.0/16,Description:From the VPC,FromPort:8080,IpProtocol:tcp,ToPort:8090}",
		"{CidrIpv6:2001:db8::/32,FromPort:53,IpProtocol:udp,ToPort:53}",
		"{FromPort:-1,IpProtocol:icmp,SourcePrefixListId:pl-0123456789abcdef0,ToPort:-1}",
		"{FromPort:443,IpProtocol:tcp,SourceSecurityGroupId:sg-0123456789abcdef0,ToPort:443}",
		"{FromPort:443,IpProtocol:tcp,SourceSecurityGroupId:sg-of-group-least,ToPort:443}",
		"{IpProtocol:-1,SourceSecurityGroupId:<Group.GroupId>}",
	}, rules); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestANameAndItsWildcardShareOneValidationRecord(t *testing.T) {
	expect(t, sample(t, "certificate-fullest").evaluate(t), `
		Certificate.DomainValidationOptions:
		  - {DomainName: "*.example.com", HostedZoneId: Z0123456789ABCDEFGHIJ}
		  - {DomainName: "*.eu.example.com", HostedZoneId: Z0123456789ABCDEFGHIJ}`)
	expect(t, sample(t, "certificate-least").evaluate(t), `{Certificate.ValidationMethod: DNS, Certificate.DomainValidationOptions: null}`)
}

func TestARecordHasValuesOrAnAlias(t *testing.T) {
	expect(t, sample(t, "record-fullest").evaluate(t), `
		Record.ResourceRecords: ['"say \042hi\042 \134 ${there}"']
		Record.TTL: 60
		Record.AliasTarget: null`)
	expect(t, sample(t, "record-to-balancer").evaluate(t), `
		Record.AliasTarget: {DNSName: balancer-least.elb.amazonaws.com, HostedZoneId: zone-of-balancer-least}
		Record.TTL: null
		Record.ResourceRecords: null`)
	long := object(t, "DNSRecord", "key", "{"+record+"type: TXT, values: ["+strings.Repeat("k", 256)+"]}")
	expect(t, long.evaluate(t), `Record.ResourceRecords: ['"`+strings.Repeat("k", 255)+`" "k"']`)
}

func TestAuroraIsServerlessOrProvisioned(t *testing.T) {
	expect(t, sample(t, "aurora-least").evaluate(t), `
		DBCluster.ServerlessV2ScalingConfiguration: {MinCapacity: 0.5, MaxCapacity: 4}
		DBCluster.Port: 5432
		DBCluster.StorageEncrypted: true
		DBCluster.ManageMasterUserPassword: true
		DBCluster.DeletionPolicy: Snapshot
		FirstInstance.DBInstanceClass: db.serverless
		FirstInstance.PubliclyAccessible: false`)
	provisioned := sample(t, "aurora-fullest")
	three := provisioned.evaluate(t)
	expect(t, three, `{DBCluster.ServerlessV2ScalingConfiguration: null, DBCluster.ManageMasterUserPassword: false, Outputs.MasterSecretARN: null}`)
	provisioned.Spec["instances"] = int64(2)
	two := provisioned.evaluate(t)
	maps.DeleteFunc(three, func(id string, _ any) bool { return two[id] != nil })
	if len(copies(two, "Instance")) != 1 || len(three) != 1 {
		t.Errorf("going from three instances to two removes %v", three)
	}
}

func TestARestoredDatabaseIsNotSentWhatItsSnapshotDecides(t *testing.T) {
	expect(t, sample(t, "database-restored").evaluate(t), `
		DBInstance.DBSnapshotIdentifier: orders-final
		DBInstance.MasterUsername: null
		DBInstance.DBName: null
		DBInstance.StorageEncrypted: null
		Outputs.DatabaseName: orders`)
	expect(t, sample(t, "aurora-restored").evaluate(t), `
		DBCluster.SnapshotIdentifier: catalog-final
		DBCluster.MasterUsername: null
		DBCluster.DatabaseName: null
		DBCluster.StorageEncrypted: null`)
}

func TestABucketWritesOnePolicyForEachQueueAndTopicThatItNames(t *testing.T) {
	stack := sample(t, "bucket-notifying").evaluate(t)
	expect(t, stack, `
		S3bucket.NotificationConfiguration.QueueConfigurations.0:
		  Queue: arn:aws:sqs:us-east-1:123456789012:queue-least
		  Event: s3:ObjectCreated:*
		  Filter: {S3Key: {Rules: [{Name: prefix, Value: a/}, {Name: suffix, Value: .png}]}}
		S3bucket.NotificationConfiguration.QueueConfigurations.2: {Queue: "arn:aws:sqs:us-east-1:123456789012:queue-least", Event: "s3:ObjectTagging:*"}
		S3bucket.NotificationConfiguration.TopicConfigurations.0.Topic: arn:aws:sns:us-east-1:123456789012:topic-plain`)
	queues, topics := copies(stack, "QueuePolicy"), copies(stack, "TopicPolicy")
	if len(queues) != 1 || len(topics) != 1 {
		t.Fatalf("the policies are %v and %v", queues, topics)
	}
	const onlyThisBucket = `{ArnEquals: {"aws:SourceArn": ["arn:aws:s3:::bucket-notifying"]}, StringEquals: {"aws:SourceAccount": "123456789012"}}`
	expect(t, queues[0], `{PolicyDocument.Statement.0.Condition: `+onlyThisBucket+`, PolicyDocument.Statement.1: null, DeletionPolicy: Retain}`)
	expect(t, topics[0], `{PolicyDocument.Statement.1.Condition: `+onlyThisBucket+`, DeletionPolicy: Retain}`)
}
