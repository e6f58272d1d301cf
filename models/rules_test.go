package models_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/test/world"
)

func TestMain(m *testing.M) { os.Exit(world.Main(m)) }

// Valid beginnings of specs.
const (
	nodes    = "networking: {subnets: subnet-1}, "
	table    = "hashAttribute: {name: id}, "
	database = "subnets: [subnet-1, subnet-2], "
	balancer = "vpcID: vpc-1, subnets: [subnet-1, subnet-2], defaultCertificate: 'arn:aws:acm:us-east-1:123456789012:certificate/a', "
	group    = "vpcID: vpc-1, "
	record   = "hostedZoneID: Z1, name: a.example.com, "
	token    = "stack: {valuesFrom: [{secretKeyRef: {name: a, key: b}, targetPath: authToken}]}"
	fromMap  = "stack: {valuesFrom: [{configMapKeyRef: {name: a, key: b}, targetPath: %s}]}"
)

func tryApply(w *world.World, kind, name, spec string) error {
	_, err := w.TryApply(fmt.Sprintf("kind: %s\nmetadata: {name: %s}\nspec: {%s}", kind, name, spec))
	return err
}

func checkVerdict(t *testing.T, what string, err error, refusal string) {
	t.Helper()
	switch {
	case refusal == "" && err != nil:
		t.Errorf("%s was refused: %v", what, err)
	case refusal != "" && (err == nil || !strings.Contains(err.Error(), refusal)):
		t.Errorf("%s: got %v, want a refusal with %q", what, err, refusal)
	}
}

func TestTheAPIServerAcceptsEverySample(t *testing.T) {
	w := world.New(t, world.NoOperator())
	paths, _ := filepath.Glob("testdata/specs/*.yaml")
	for _, path := range append(paths, "testdata/predecessor.yaml") {
		w.Kubectl("apply", "--validate=strict", "--filename", "models/"+path)
	}
}

func TestTheAPIServerRefusesWhatAWSWould(t *testing.T) {
	w := world.New(t, world.NoOperator())
	// An empty refusal marks a near miss that must be accepted.
	for i, test := range []struct{ kind, spec, refusal string }{
		{"EKSNodeGroup", "", "networking"},
		{"EKSNodeGroup", fmt.Sprintf(fromMap, "networking.subnets"), ""},
		{"EKSNodeGroup", nodes + "autoScalingGroup: {minSize: 5}", "minSize is above maxSize"},
		{"EKSNodeGroup", nodes + "autoScalingGroup: {maxSize: 2, desiredCapacity: 8}", ""},
		{"EKSNodeGroup", nodes + "node: {imageFamily: AL2}", "set node.imageID"},
		{"EKSNodeGroup", nodes + "node: {imageFamily: AL2}, " + fmt.Sprintf(fromMap, "node.imageID"), ""},
		{"EKSNodeGroup", nodes + "node: {bootstrapArguments: --x}", "only AL2 has bootstrap.sh"},
		{"EKSNodeGroup", nodes + "node: {bootstrapArguments: --x}, cloudFormationTemplateName: mine", ""},
		{"EKSNodeGroup", nodes + "node: {imageFamily: AL2, imageID: ami-1, maxPods: 9, bootstrapArguments: --kubelet-extra-args x}", "one or the other"},
		{"EKSNodeGroup", nodes + "node: {instanceTypes: [m7g.large, m7i.large]}", "both Graviton and x86"},
		{"EKSNodeGroup", nodes + "node: {instanceTypes: [g4dn.xlarge, g5.xlarge, m7i-flex.large]}", ""},
		{"EKSNodeGroup", nodes + "node: {labels: {node-role.kubernetes.io/worker: a}}", "the kubelet does not start"},
		{"EKSNodeGroup", nodes + "node: {labels: {node.kubernetes.io/lifecycle: spot}}", ""},
		{"EKSNodeGroup", nodes + "node: {labels: {'a b': c}}", "labels"},
		{"EKSNodeGroup", nodes + "node: {labels: {" + strings.Repeat("a", 80) + "/bcd: e}}", "at most 82"},
		{"EKSManagedNodeGroup", nodes + "autoScalingGroup: {minSize: 5}", "minSize is above maxSize"},
		{"EKSManagedNodeGroup", nodes + "autoScalingGroup: {desiredSize: 5}", "between minSize and maxSize"},
		{"EKSManagedNodeGroup", nodes + "node: {instanceTypes: [m7g.large]}", "processor of amiType"},
		{"EKSManagedNodeGroup", nodes + "node: {labels: {eks.amazonaws.com/nodegroup: a}}", "reserved"},
		{"SQSQueue", "queueName: a.fifo", "must end in .fifo"},
		{"SQSQueue", "queueName: a, fifoQueue: true", "must end in .fifo"},
		{"SQSQueue", "queueName: '', fifoQueue: true", ""},
		{"SQSQueue", "usedeadletterQueue: true, queueName: " + strings.Repeat("a", 77), "at most 76"},
		{"SQSQueue", "highThroughput: true", "needs fifoQueue"},
		{"SQSQueue", "delaySeconds: 901", "delaySeconds"},
		{"SNSTopic", "topicName: a, fifoTopic: true", "must end in .fifo"},
		{"SNSTopic", "encrypted: false, kmsKeyID: alias/a", "needs encrypted"},
		{"SNSSubscription", "topicName: a, protocol: sqs", "endpoint"},
		{"SNSSubscription", "topicName: a, protocol: sqs, endpoint: 'https://sqs.example.com/1/a'", "not its URL"},
		{"SNSSubscription", "topicName: a, protocol: https, endpoint: 'http://example.com'", "scheme is the protocol"},
		{"SNSSubscription", "topicName: a, protocol: email, endpoint: nobody", "email address"},
		{"SNSSubscription", "topicName: a, protocol: sms, endpoint: nobody", "phone number"},
		{"SNSSubscription", "topicName: a, protocol: lambda, endpoint: handler", "must be an ARN"},
		{"SNSSubscription", "topicName: a, protocol: email, endpoint: a@example.com, rawMessageDelivery: true", "works only with"},
		{"DynamoDB", "", "hashAttribute"},
		{"DynamoDB", table + "rangeAttribute: {name: id}", "different attributes"},
		{"DynamoDB", table + "rangeAttribute: {name: '', type: ''}", ""},
		{"DynamoDB", "hashAttribute: {name: id, type: ''}, globalSecondaryIndexes: [{name: one, hashAttribute: {name: id}}]", ""},
		{"DynamoDB", table + "globalSecondaryIndexes: [{name: one, hashAttribute: {name: id, type: B}}]", "same type in an index"},
		{"DynamoDB", table + "globalSecondaryIndexes: [{name: one, hashAttribute: {name: a}}, {name: two, hashAttribute: {name: b}, rangeAttribute: {name: a, type: B}}]", "same type in every index"},
		{"DynamoDB", table + "globalSecondaryIndexes: [{name: one, hashAttribute: {name: a}, projection: INCLUDE}]", "go together"},
		{"DynamoDB", table + "globalSecondaryIndexes: [{name: one, hashAttribute: {name: a}, rangeAttribute: {name: a}}]", "different attributes"},
		{"ECRRepository", "repositoryName: Shop", "repositoryName"},
		{"ElastiCache", "numCacheNodes: 2", "only memcached"},
		{"ElastiCache", "engine: memcached, azMode: cross-az", "2 or more"},
		{"ElastiCache", "engine: memcached, replicas: 1", "no replicas"},
		{"ElastiCache", "kmsKeyID: alias/a", "encrypted at rest"},
		{"ElastiCache", "transitEncryption: true", "has no TLS"},
		{"ElastiCache", "engine: valkey, preferredAvailabilityZone: us-east-1a", "one for each node"},
		{"ElastiCache", "engine: valkey, cacheName: " + strings.Repeat("a", 41), "at most 40"},
		{"ElastiCache", "subnets: subnet-1, cacheSubnetGroupName: a", "not both"},
		{"S3Bucket", "bucketName: 192.168.0.1", "IP address"},
		{"S3Bucket", "logging: {enabled: true}, bucketName: " + strings.Repeat("a", 57), "at most 56"},
		{"S3Bucket", "accessControl: PublicReadWrite", "needs ACLs"},
		{"S3Bucket", "accessControl: PublicReadWrite, cloudFormationTemplateName: mine", ""},
		{"S3Bucket", "website: {enabled: true}, kmsKeyID: alias/a", "cannot use a KMS key"},
		{"S3Bucket", "website: {enabled: true}, requireTLS: true", "plain HTTP only"},
		{"S3Bucket", "lifecycleRules: [{id: a}]", "a lifecycle rule needs"},
		{"S3Bucket", "lifecycleRules: [{id: a, transitions: [{storageClass: STANDARD_IA, days: 7}]}]", "30 days or more"},
		{"S3Bucket", "lifecycleRules: [{id: a, expirationDays: 9, transitions: [{storageClass: GLACIER, days: 9}]}]", "before expirationDays"},
		{"LoadBalancer", balancer + "loadBalancerName: internal-a", "reserves"},
		{"LoadBalancer", balancer + "allowedCIDRs: [10.0.0.256/8]", "allowedCIDRs"},
		{"LoadBalancer", balancer + "certificates: ['*.example.com']", "certificates"},
		{"ElastiCache", token, "needs a replication group with TLS"},
		{"ElastiCache", "engine: valkey, transitEncryption: false, " + token, "needs a replication group with TLS"},
		{"ElastiCache", "engine: valkey, " + token, ""},
		{"ElastiCache", "vpcSecurityGroupIds: 'sg-1, Not_A_Name'", "vpcSecurityGroupIds"},
		{"S3Bucket", "notifications: [{queue: a, events: ['s3:ObjectCreated:*', 's3:ObjectCreated:Put']}]", "covers another"},
		{"S3Bucket", "notifications: [{queue: a, prefix: 'images/*'}]", "prefix"},
		{"PodIdentity", "arns: [{arn: 'arn:aws:kms:us-east-1:123456789012:alias/a'}]", "arns[0].arn"},
		{"S3Bucket", "notifications: [{prefix: a}]", "exactly one of queue and topic"},
		{"S3Bucket", "notifications: [{queue: a}, {topic: b, prefix: x/, events: ['s3:ObjectCreated:Put']}]", "one place only"},
		{"S3Bucket", "notifications: [{queue: a, suffix: .png}, {topic: b, suffix: .jpg}]", ""},
		{"S3Bucket", "notifications: [{queue: a, events: ['s3:ObjectRemoved:Delete']}, {queue: b, events: ['s3:ObjectRemoved:DeleteMarkerCreated']}]", ""},
		{"S3Bucket", "notifications: [{queue: 'arn:aws:sqs:us-east-1:123456789012:a.fifo'}]", "queue"},
		{"PodIdentity", "databases: [{name: a}]", "grant something"},
		{"PodIdentity", "auroraClusters: [{name: a, users: ['*']}]", "users"},
		{"PodIdentity", "arns: [{arn: 'arn:aws:sqs:us-east-1:123456789012:*'}]", "arns[0].arn"},
		{"PodIdentity", "arns: [{arn: 'arn:aws:iam::123456789012:role/admin'}]", "arns[0].arn"},
		{"PodIdentity", "arns: [{arn: 'arn:aws:s3:::shared/reports/*'}]", ""},
		{"RDSInstance", database + "snapshot: a, kmsKeyID: b", "snapshot's key"},
		{"KMSKey", "alias: alias/aws/s3", "reserves"},
		{"KMSKey", "rotation: false, rotationPeriodDays: 90", "needs rotation"},
		{"SecurityGroup", group + "groupName: sg-web", "reserves"},
		{"SecurityGroup", group + "ingress: [{source: 10.0.0.0/8}]", "need a port"},
		{"SecurityGroup", group + "ingress: [{source: 10.0.0.1, port: 1}]", "source"},
		{"SecurityGroup", group + "ingress: [{source: self, protocol: all, port: 1}]", "take none"},
		{"SecurityGroup", group + "ingress: [{source: self, port: 2, endPort: 1}]", "below port"},
		{"SecurityGroup", group + "ingress: [{source: self, port: 2}, {source: self, port: 2, description: again}]", "uplicate"},
		{"SecurityGroup", group + "egress: [{destination: self, port: 2}]", "only an ingress rule"},
		{"Certificate", "domainName: localhost", "domainName"},
		{"DNSRecord", record, "give one of"},
		{"DNSRecord", record + fmt.Sprintf(fromMap, "values"), ""},
		{"DNSRecord", record + "values: [192.0.2.1], loadBalancer: a", "only one of"},
		{"DNSRecord", record + "type: CNAME, loadBalancer: a", "the type A"},
		{"DNSRecord", record + "type: CNAME, values: [a.example.com, b.example.com]", "one value"},
		{"DNSRecord", record + "values: [b.example.com]", "IPv4 addresses"},
		{"DNSRecord", record + "type: MX, values: [mail.example.com]", "does not suit the type"},
		{"DNSRecord", record + `type: TXT, values: ['"a"']`, "leave out the quotes"},
		{"AuroraCluster", database + "minCapacity: 8", "above maxCapacity"},
		{"AuroraCluster", database + "maxCapacity: 2.2", "steps of 0.5"},
		{"AuroraCluster", database + "engine: aurora-mysql, engineVersion: '16.8'", "does not suit the engine"},
		{"AuroraCluster", database + "instanceClass: db.t4g.micro", "no micro"},
		{"PodIdentity", "buckets: [{name: 'arn:aws:s3:::theirs'}]", "buckets[0].name"},
		{"PodIdentity", "buckets: [{name: '*'}]", "buckets[0].name"},
		{"PodIdentity", "buckets: [{name: a, kmsKeyID: b}]", "kmsKeyID"},
		{"RDSInstance", database + "masterPassword: in-the-open", "masterPassword"},
		{"RDSInstance", database + "masterUsername: admin", "reserves"},
		{"RDSInstance", database + "allocatedStorage: 100, maxAllocatedStorage: 105", "a tenth above"},
	} {
		checkVerdict(t, test.kind+" {"+test.spec+"}", tryApply(w, test.kind, fmt.Sprint("case-", i), test.spec), test.refusal)
	}
}

func TestAnObjectsNameMustSuitAWSUnlessAnotherIsGiven(t *testing.T) {
	w := world.New(t, world.NoOperator())
	for _, test := range []struct{ kind, name, spec, field string }{
		{"DynamoDB", "ab", table, "tableName"},
		{"ECRRepository", "a", "", "repositoryName"},
		{"ElastiCache", "1st", "", "cacheName"},
		{"S3Bucket", strings.Repeat("a", 64), "", "bucketName"},
	} {
		checkVerdict(t, test.name, tryApply(w, test.kind, test.name, test.spec), "set spec."+test.field)
		checkVerdict(t, test.name+" with "+test.field, tryApply(w, test.kind, test.name, test.spec+test.field+": fine"), "")
	}
}

func TestTheAPIServerRefusesEditsThatAWSCannotMake(t *testing.T) {
	w := world.New(t, world.NoOperator())
	const one, two = "{name: one, hashAttribute: {name: a}}", "{name: two, hashAttribute: {name: b}}"
	for i, test := range []struct{ kind, before, after, refusal string }{
		{"DynamoDB", table, table + "globalSecondaryIndexes: [" + one + "]", ""},
		{"DynamoDB", table, table + "globalSecondaryIndexes: [" + one + "," + two + "]", "one index per update"},
		{"DynamoDB", table + "globalSecondaryIndexes: [" + one + "]", table + "globalSecondaryIndexes: [" + two + "]", "one index per update"},
		{"DynamoDB", table + "globalSecondaryIndexes: [" + one + "]", table + "globalSecondaryIndexes: [{name: one, hashAttribute: {name: b}}]", "keys or projection"},
		{"DynamoDB", table + "globalSecondaryIndexes: [" + one + "]", table + "globalSecondaryIndexes: [{name: one, hashAttribute: {name: a}, projection: KEYS_ONLY}]", "keys or projection"},
		{"DynamoDB", table + "globalSecondaryIndexes: [" + one + "]", table + "globalSecondaryIndexes: [{name: one, hashAttribute: {name: a}, readCapacityUnits: 9}]", ""},
		{"DynamoDB", table, "hashAttribute: {name: other}", ""},
		{"DynamoDB", table + "timeToLiveAttribute: a", table, "set timeToLiveEnabled to false"},
		{"DynamoDB", table + "timeToLiveAttribute: a", table + "timeToLiveAttribute: b", "set timeToLiveEnabled to false"},
		{"DynamoDB", table + "timeToLiveAttribute: a", table + "timeToLiveAttribute: a, timeToLiveEnabled: false", ""},
		{"DynamoDB", table + "timeToLiveAttribute: a, timeToLiveEnabled: false", table, ""},
		{"SNSSubscription", "topicName: a, protocol: sqs, endpoint: a", "topicName: a, protocol: sqs, endpoint: b", "old queue's policy"},
		{"SNSSubscription", "topicName: a, protocol: sqs, endpoint: a", "topicName: b, protocol: sqs, endpoint: a", ""},
		{"LoadBalancer", balancer, balancer + "scheme: internet-facing", "scheme"},
		{"RDSInstance", database, database + "engine: mysql", "engine"},
		{"RDSInstance", database, database + "snapshot: a", "snapshot"},
		{"LoadBalancer", balancer + "targetGroup: {name: a}", balancer + "targetGroup: {name: a, port: 81}", "a new name too"},
		{"LoadBalancer", balancer + "targetGroup: {name: a}", balancer + "targetGroup: {name: b, port: 81}", ""},
		{"AuroraCluster", database, database + "engineVersion: '16.8'", "allowMajorVersionUpgrade"},
		{"AuroraCluster", database + "engine: aurora-mysql, engineVersion: 8.0.mysql_aurora.3.08.2", database + "engine: aurora-mysql, engineVersion: 8.4.mysql_aurora.4.01.0", "major"},
		{"AuroraCluster", database + "snapshot: a", database, "snapshot"},
		{"AuroraCluster", database + "engineVersion: '16.8'", database + "engineVersion: '16.9'", ""},
		{"AuroraCluster", database + "engineVersion: '16.8'", database + "engineVersion: '17.4'", "allowMajorVersionUpgrade"},
		{"AuroraCluster", database + "engineVersion: '16.8'", database + "engineVersion: '17.4', allowMajorVersionUpgrade: true", ""},
	} {
		name := fmt.Sprint("edit-", i)
		checkVerdict(t, test.before, tryApply(w, test.kind, name, test.before), "")
		checkVerdict(t, test.kind+" to {"+test.after+"}", tryApply(w, test.kind, name, test.after), test.refusal)
	}
}

// The API server cannot see into a list that may be a string, nor know what a reference resolves to.
func TestTheRenderRefusesWhatTheAPIServerCannotSee(t *testing.T) {
	for _, test := range []struct{ kind, spec, refusal string }{
		{"RDSInstance", "subnets: subnet-1", "subnets"},
		{"ElastiCache", "engine: memcached, numCacheNodes: 3, preferredAvailabilityZones: 'a,b'", "one zone for each node"},
		{"SNSSubscription", "topicName: standard, protocol: sqs, endpoint: orders.fifo", "only to a FIFO topic"},
		{"SNSSubscription", "topicName: orders.fifo, protocol: email, endpoint: a@example.com", "only to SQS queues"},
		{"SNSSubscription", "topicName: a, protocol: sqs, endpoint: a, filterPolicyScope: MessageBody", "needs a filterPolicy"},
		{"SNSSubscription", "topicName: a, protocol: sqs, endpoint: a, filterPolicy: {a: {Ref: 'AWS::AccountId'}}", "Ref"},
		{"S3Bucket", "notifications: [{queue: orders.fifo}]", "FIFO"},
		{"S3Bucket", "notifications: [{topic: by-default}]", "AWS's own key"},
		{"S3Bucket", "notifications: [{topic: topic-fullest}]", ""},
		{"PodIdentity", "databases: [{name: database-least, users: [app]}]", "iamAuthentication"},
		{"PodIdentity", "auroraClusters: [{name: aurora-fullest, masterSecret: true}]", "no secret in Secrets Manager"},
		{"SNSTopic", "displayName: '{{resolve:ssm:password}}'", "resolve"},
	} {
		_, err := object(t, test.kind, "name", "{"+test.spec+"}").render(t, "")
		checkVerdict(t, test.kind+" {"+test.spec+"}", err, test.refusal)
	}
}
