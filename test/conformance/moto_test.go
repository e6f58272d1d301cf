//go:build conformance

package conformance

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/test/world"
)

// onMoto starts moto and an operator that uses it. The operator's timers are those of production and it
// does not sweep again, so nothing but a message makes it look at a stack at rest.
func onMoto(t *testing.T) (*world.World, awsCLI) {
	t.Helper()
	address, err := world.FreeAddress()
	if err != nil {
		t.Fatal(err)
	}
	host, port, _ := net.SplitHostPort(address)
	moto, err := world.StartProcess(tool(t, "MOTO_SERVER", nil, "--host", host, "--port", port))
	if err != nil {
		t.Fatal(err)
	}
	w := world.New(t, world.NoOperator())
	t.Cleanup(func() {
		moto.Kill()
		if log := moto.Log(); t.Failed() {
			t.Logf("the end of moto's log:\n%s", log[max(0, len(log)-4000):])
		}
		if calls := w.AWS.CountCalls(sandbox.CallFilter{}); calls > 0 {
			t.Errorf("%d calls went to the sandbox instead of moto", calls)
		}
	})
	w.Eventually("moto to listen", func() bool {
		if moto.Exited() {
			t.Fatal("moto ended")
		}
		return strings.Contains(moto.Log(), "Running on")
	})
	aws := awsCLI{"http://" + address}
	// moto loads its services on first use, which can outlast the operator's deadline for a call.
	aws.run(t, "cloudformation", "list-stacks", "--cli-read-timeout", "0")
	operator := w.StartOperator(world.Env("AWS_ENDPOINT_URL="+aws.endpoint), world.TimerScale(1), world.Args("--sync-period=24h"))
	operator.WaitLog("Reading stack events")
	return w, aws
}

func TestOnMoto(t *testing.T) {
	t.Parallel()
	parent, aws := onMoto(t)

	t.Run("a queue is created and deleted", func(t *testing.T) {
		queue := parent.For(t).Create("SQSQueue", "plain", `{visibilityTimeout: 45}`)
		url := queue.WaitReady().Outputs["queueURL"]
		queue.WaitEvent("CreateComplete", "")
		aws.expect(t, "sqs get-queue-attributes --attribute-names All --queue-url "+url, "Attributes.[VisibilityTimeout, DelaySeconds]", "45 5")
		queue.Delete()
		queue.WaitGone()
		aws.refuse(t, "NonExistentQueue", "sqs", "get-queue-attributes", "--queue-url", url)
	})

	t.Run("a message wakes the operator", func(t *testing.T) {
		queue := parent.For(t).Create("SQSQueue", "lost", "")
		id := queue.WaitReady().StackID
		queue.WaitEvent("CreateComplete", "")
		aws.run(t, "cloudformation", "delete-stack", "--stack-name", id)
		queue.WaitReason("StackLost")
	})

	t.Run("resources have the properties asked for", func(t *testing.T) { checkProperties(t, parent.For(t), aws) })
}

// checkProperties reads back what moto's CloudFormation keeps. It cannot check:
//   - AuroraCluster, Certificate, ElastiCache, EKSManagedNodeGroup and SNSSubscription, whose resource types moto lacks;
//   - access entries, Pod Identity associations and SNI certificates, for the same reason;
//   - lifecycle hooks, whose actions moto cannot complete;
//   - FIFO topics, FIFO queues with no name, and a password that RDS manages;
//   - properties that moto drops, such as scanOnPush, all of a topic's but its name and all of a bucket's but its encryption.
func checkProperties(t *testing.T, w *world.World, aws awsCLI) {
	network := strings.Fields(aws.run(t, "ec2", "describe-subnets", "--query", "[Subnets[0].VpcId, Subnets[0].SubnetId, Subnets[1].SubnetId]"))
	group := aws.run(t, "ec2", "describe-security-groups", "--query", "SecurityGroups[0].GroupId")
	image := aws.run(t, "ec2", "describe-images", "--owners", "amazon", "--query", "Images[0].ImageId")
	certificate := aws.run(t, "acm", "request-certificate", "--domain-name", "shop.example.com", "--query", "CertificateArn")
	zone := strings.TrimPrefix(aws.run(t, "route53", "create-hosted-zone", "--name", "example.com", "--caller-reference", "1", "--query", "HostedZone.Id"), "/hostedzone/")
	vpc, subnets := network[0], network[1]+","+network[2]
	w.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: admin, labels: {service-operator.aws/input: "true"}}, stringData: {password: not-a-real-password}}`)

	// In a command, <name> is the object's output of that name.
	type check struct{ command, query, want string }
	tests := []struct {
		kind, name, spec string
		checks           []check
	}{
		{"SQSQueue", "jobs", `{queueName: jobs.fifo, fifoQueue: true, delaySeconds: 0, kmsKeyID: alias/jobs, usedeadletterQueue: true}`, []check{
			{"sqs get-queue-attributes --attribute-names All --queue-url <queueURL>",
				"Attributes.[FifoQueue, ContentBasedDeduplication, DelaySeconds, KmsMasterKeyId, contains(RedrivePolicy, ':jobs-dlq.fifo')]",
				"true true 0 alias/jobs True"},
		}},
		{"SNSTopic", "news", `{topicName: shop-news}`, []check{
			{"sns get-topic-attributes --topic-arn <topicARN>", "Attributes.TopicArn", "arn:aws:sns:us-east-1:123456789012:shop-news"},
		}},
		{"DynamoDB", "orders", `{hashAttribute: {name: id, type: B}, billingMode: PAY_PER_REQUEST, streamViewType: KEYS_ONLY,
			globalSecondaryIndexes: [{name: by-owner, hashAttribute: {name: owner}}]}`, []check{
			{"dynamodb describe-table --table-name orders",
				"Table.[length(KeySchema), AttributeDefinitions[0].AttributeType, BillingModeSummary.BillingMode, StreamSpecification.StreamViewType, GlobalSecondaryIndexes[0].IndexName]",
				"1 B PAY_PER_REQUEST KEYS_ONLY by-owner"},
		}},
		{"ECRRepository", "images", `{repositoryName: shop/checkout, imageTagMutability: IMMUTABLE}`, []check{
			{"ecr describe-repositories --repository-names shop/checkout", "repositories[0].imageTagMutability", "IMMUTABLE"},
		}},
		{"KMSKey", "vault", `{alias: alias/vault, description: Vault, allowedServices: [s3]}`, []check{
			{"kms list-aliases --key-id <keyID>", "Aliases[0].AliasName", "alias/vault"},
			{"kms get-key-rotation-status --key-id <keyID>", "to_string(KeyRotationEnabled)", "true"},
		}},
		{"SecurityGroup", "data", fmt.Sprintf(`{vpcID: %s, groupName: data, ingress: [{source: 10.0.0.0/16, port: 5432}]}`, vpc), []check{
			{"ec2 describe-security-groups --group-ids <groupID>", "SecurityGroups[0].[GroupName, IpPermissions[0].ToPort, IpPermissions[0].IpRanges[0].CidrIp]", "data 5432 10.0.0.0/16"},
		}},
		{"DNSRecord", "www", fmt.Sprintf(`{hostedZoneID: %s, name: www.example.com, values: [192.0.2.1], ttl: 60}`, zone), []check{
			{"route53 list-resource-record-sets --hosted-zone-id " + zone, "ResourceRecordSets[?Type=='A'] | [0].[TTL, ResourceRecords[0].Value]", "60 192.0.2.1"},
		}},
		{"S3Bucket", "files", `{kmsKeyID: alias/files}`, []check{
			{"s3api get-bucket-encryption --bucket files",
				"ServerSideEncryptionConfiguration.Rules[0].ApplyServerSideEncryptionByDefault.[SSEAlgorithm, KMSMasterKeyID]", "aws:kms alias/files"},
		}},
		{"PodIdentity", "reader", `{tables: [{name: orders}]}`, []check{
			{"iam list-role-policies --role-name <roleName>", "PolicyNames", "Tables"},
		}},
		{"LoadBalancer", "front", fmt.Sprintf(`{vpcID: %s, subnets: %q, defaultCertificate: %q, targetGroup: {port: 8080}}`, vpc, subnets, certificate), []check{
			{"elbv2 describe-load-balancers --load-balancer-arns <loadBalancerARN>", "LoadBalancers[0].[Scheme, length(AvailabilityZones)]", "internal 2"},
			{"elbv2 describe-listeners --listener-arns <listenerARN>", "Listeners[0].[Port, Protocol, Certificates[0].CertificateArn]", "443 HTTPS " + certificate},
			{"elbv2 describe-target-groups --target-group-arns <targetGroupARN>", "TargetGroups[0].[Port, TargetType]", "8080 ip"},
		}},
		{"RDSInstance", "ledger", fmt.Sprintf(`{instanceIdentifier: ledger, engine: mysql, allocatedStorage: 50, subnets: %q,
			stack: {valuesFrom: [{targetPath: masterPassword, secretKeyRef: {name: admin, key: password}}]}}`, subnets), []check{
			{"rds describe-db-instances --db-instance-identifier ledger",
				"DBInstances[0].[Engine, AllocatedStorage, StorageEncrypted, PubliclyAccessible, MasterUsername]", "mysql 50 True False dbadmin"},
		}},
		{"EKSNodeGroup", "workers", fmt.Sprintf(`{accessEntry: false, node: {imageID: %s, instanceType: m6i.large},
			cluster: {endpoint: "https://eks.example.com", certificateAuthority: Q0E=, serviceCIDR: 172.20.0.0/16},
			updateStrategy: {drain: {enabled: false}}, autoScalingGroup: {maxSize: 3}, networking: {vpcID: %s, subnets: %q, controlPlaneSecurityGroup: %s}}`, image, vpc, subnets, group), []check{
			{"autoscaling describe-auto-scaling-groups --auto-scaling-group-names <autoScalingGroupName>",
				"AutoScalingGroups[0].[MinSize, MaxSize, VPCZoneIdentifier, Instances[0].InstanceType]", "1 3 " + subnets + " m6i.large"},
		}},
	}
	for _, test := range tests {
		w.Create(test.kind, test.name, strings.ReplaceAll(test.spec, "\n\t\t\t", " "))
	}
	for _, test := range tests {
		t.Run(test.kind, func(t *testing.T) {
			outputs := w.For(t).Object(test.kind, test.name).WaitReady().Outputs
			for _, c := range test.checks {
				for name, value := range outputs {
					c.command = strings.ReplaceAll(c.command, "<"+name+">", value)
				}
				aws.expect(t, c.command, c.query, c.want)
			}
		})
	}
}
