package models_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/aws-operator/aws-operator/internal/model"
)

// predecessor is the interface of aws-service-operator, as the objects in testdata/predecessor.yaml meet it.
var predecessor = map[string]struct {
	plural, shortNames, outputs string
	// createOnly is what its stacks have in the properties whose change replaces a resource.
	createOnly string
	// parameters is what an override is sent, besides Namespace, ResourceName and ResourceVersion.
	parameters string
}{
	"EKSNodeGroup": {
		plural: "eksnodegroups", shortNames: "nodegroups nodegroup eksnodes eksnode ngs ng",
		outputs: "nodeInstanceRole nodeSecurityGroup",
		createOnly: `
			NodeGroup.MinSize: 2
			NodeGroup.AutoScalingGroupName: null
			NodeInstanceRole.Path: /
			NodeInstanceRole.RoleName: null
			NodeInstanceProfile: {Path: /, Roles: [<NodeInstanceRole>]}
			NodeSecurityGroup: {GroupDescription: Security group for all nodes in the cluster, VpcId: vpc-0123456789abcdef0}`,
		parameters: `{ClusterName: legacy, NodeGroupName: old-nodes, NodeImageId: ami-0123456789abcdef0, KeyName: "",
			NodeInstanceType: m5.large, NodeVolumeSize: 50, BootstrapArguments: "", NodeAutoScalingGroupMinSize: 2,
			NodeAutoScalingGroupMaxSize: 6, NodeAutoScalingGroupDesiredCapacity: 3, VpcId: vpc-0123456789abcdef0,
			ClusterControlPlaneSecurityGroup: sg-0123456789abcdef0, Subnets: "subnet-0123456789abcdef0,subnet-0123456789abcdef1"}`,
	},
	"DynamoDB": {
		plural: "dynamodbs", shortNames: "ddb ddbs dynamo dynamotable dynamotables", outputs: "tableName tableARN",
		createOnly: `
			DynamoDBTable.TableName: old-table
			DynamoDBTable.KeySchema: [{AttributeName: user, KeyType: HASH}, {AttributeName: time, KeyType: RANGE}]
			DynamoDBTable.AttributeDefinitions: [{AttributeName: user, AttributeType: S}, {AttributeName: time, AttributeType: S}]`,
		parameters: `{ClusterName: test, TableName: old-table, HashAttributeName: user, HashAttributeType: S,
			RangeAttributeName: time, RangeAttributeType: S, ReadCapacityUnits: 7, WriteCapacityUnits: 8}`,
	},
	"ECRRepository": {
		plural: "ecrrepositories", shortNames: "ecr repository", outputs: "repositoryName repositoryARN repositoryURL",
		createOnly: `{ECRRepository.RepositoryName: old-images, ECRRepository.EncryptionConfiguration: null}`,
		parameters: `{ClusterName: test, RepositoryName: old-images}`,
	},
	"ElastiCache": {
		plural: "elasticaches", shortNames: "ec",
		outputs: "redisEndpointAddress redisEndpointPort configurationEndpoint configurationEndpointPort",
		createOnly: `
			ElastiCacheCluster.ClusterName: old-cache
			ElastiCacheCluster.Engine: redis
			ElastiCacheCluster.Port: 6379
			ElastiCacheCluster.CacheSubnetGroupName: private
			ElastiCacheCluster.NetworkType: null`,
		parameters: `{ClusterName: old-cache, Engine: redis, EngineVersion: 5.0.0, CacheNodeType: cache.m4.large,
			NumCacheNodes: 1, Port: 6379, AutoMinorVersionUpgrade: true, AZMode: "", CacheParameterGroupName: "",
			CacheSubnetGroupName: private, NotificationTopicArn: "", PreferredMaintenanceWindow: "", SnapshotWindow: "",
			PreferredAvailabilityZone: "", PreferredAvailabilityZones: "", VpcSecurityGroupIds: "sg-0123456789abcdef0,sg-0123456789abcdef1"}`,
	},
	"S3Bucket": {
		plural: "s3buckets", shortNames: "s3 bucket buckets", outputs: "bucketName bucketARN websiteURL",
		createOnly: `{S3bucket.BucketName: old.example.com, LoggingBucket.BucketName: old.example.comlogging, WebsiteBucketPolicy.Bucket: <S3bucket>}`,
		parameters: `{ClusterName: test, BucketName: old.example.com, EnableVersioning: true, BucketAccessControl: PublicRead,
			EnableLogging: true, LoggingPrefix: logs, EnableStaticSite: true, StaticSiteIndex: home.html, StaticSiteError: 500.html}`,
	},
	"SNSTopic": {
		plural: "snstopics", shortNames: "sns topic topics", outputs: "topicARN",
		createOnly: `SNSTopic: {KmsMasterKeyId: alias/aws/sns}`,
		parameters: `{ClusterName: test}`,
	},
	"SNSSubscription": {
		plural: "snssubscriptions", shortNames: "subscription", outputs: "subscriptionARN",
		createOnly: `
			SNSSubscription: {TopicArn: "arn:aws:sns:us-east-1:123456789012:old-topic", Region: us-east-1, Protocol: sqs, Endpoint: "arn:aws:sqs:us-east-1:123456789012:old-queue"}
			SQSQueuePolicy.Queues: ["https://sqs.us-east-1.amazonaws.com/123456789012/old-queue"]`,
		parameters: `{ClusterName: test, TopicARN: "arn:aws:sns:us-east-1:123456789012:old-topic", Protocol: sqs,
			Endpoint: "arn:aws:sqs:us-east-1:123456789012:old-queue", QueueURL: "https://sqs.us-east-1.amazonaws.com/123456789012/old-queue"}`,
	},
	"SQSQueue": {
		plural: "sqsqueues", shortNames: "sqs queue queues",
		outputs: "queueURL queueARN queueName deadLetterQueueURL deadLetterQueueARN deadLetterQueueName",
		createOnly: `
			SQSQueue.QueueName: null
			SQSQueue.FifoQueue: null
			SQSQueue.RedrivePolicy: {deadLetterTargetArn: <MyDeadLetterQueue.Arn>, maxReceiveCount: 5}
			MyDeadLetterQueue.QueueName: null`,
		parameters: `{ClusterName: test, FifoQueue: false, ContentBasedDeduplication: true, DelaySeconds: 10, MaximumMessageSize: 262144,
			MessageRetentionPeriod: 345600, ReceiveMessageWaitTimeSeconds: 0, VisibilityTimeout: 30, UsedeadletterQueue: true}`,
	},
}

func TestThePredecessorsInterfaceIsKept(t *testing.T) {
	all := manifests(t, "testdata/predecessor.yaml")
	if len(all) != len(predecessor) {
		t.Fatalf("%d manifests for %d kinds", len(all), len(predecessor))
	}
	for _, m := range all {
		want, kind := predecessor[m.Kind], builtin(t)[m.Kind]
		t.Run(m.Kind+" has its names and outputs", func(t *testing.T) {
			if shortNames := strings.Join(kind.ShortNames, " "); kind.Plural != want.plural || shortNames != want.shortNames {
				t.Errorf("the names are %s and %s", kind.Plural, shortNames)
			}
			for name := range strings.FieldsSeq(want.outputs) {
				if !slices.ContainsFunc(kind.DeclaredOutputs, func(o model.Output) bool { return o.Name == name }) {
					t.Errorf("there is no output %s", name)
				}
			}
		})
		t.Run(m.Kind+" replaces nothing on adoption", func(t *testing.T) {
			expect(t, m.evaluate(t), want.createOnly)
		})
		t.Run(m.Kind+" gives an override its parameters", func(t *testing.T) {
			parameters := map[string]string{"Namespace": "shop", "ResourceName": m.Metadata.Name, "ResourceVersion": "1"}
			for name, value := range decode(t, strings.ReplaceAll(want.parameters, "\t", " ")).(map[string]any) {
				parameters[name] = value.(string)
			}
			override := "Resources: {Handle: {Type: AWS::CloudFormation::WaitConditionHandle}}\nParameters:\n"
			for name := range parameters {
				override += "  " + name + ": {Type: String}\n"
			}
			rendered, err := m.render(t, override)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(parameters, rendered.Parameters); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAnOverridesOutputsArePublishedUnderTheOldKeys(t *testing.T) {
	for _, test := range []struct {
		kind, region string
		outputs      map[string]string
		want         []model.Publication
	}{
		{"DynamoDB", "eu-west-1", map[string]string{"TableName": "t", "TableArn": "arn"}, []model.Publication{
			{Kind: "ConfigMap", Name: "a-b", Data: map[string]string{"tableName": "t", "tableARN": "arn", "region": "eu-west-1"}},
		}},
		{"ElastiCache", "eu-west-1", map[string]string{"ConfigurationEndpointAddress": "m.example.com", "ConfigurationEndpointPort": "11211"}, []model.Publication{
			{Kind: "Service", Name: "a-b", Host: "m.example.com", Port: 11211},
		}},
		{"ElastiCache", "eu-west-1", map[string]string{"RedisEndpointAddress": "r.example.com", "RedisEndpointPort": "6379"}, []model.Publication{
			{Kind: "Service", Name: "a-b", Host: "r.example.com", Port: 6379},
		}},
		{"S3Bucket", "cn-north-1", map[string]string{"BucketName": "a.b", "BucketArn": "arn", "WebsiteURL": "url"}, []model.Publication{
			{Kind: "ConfigMap", Name: "a-b", Data: map[string]string{
				"bucketName": "a.b", "bucketARN": "arn", "websiteURL": "url",
				"serviceName": "a-b", "region": "cn-north-1", "bucketURL": "a.b.s3.cn-north-1.amazonaws.com.cn",
			}},
			{Kind: "Service", Name: "a-b", Host: "a.b.s3.cn-north-1.amazonaws.com.cn", Port: 443},
		}},
		{"SNSTopic", "eu-west-1", map[string]string{"TopicARN": "arn"}, nil},
	} {
		kind := builtin(t)[test.kind]
		got, err := kind.Publications("a.b", test.region, kind.Outputs(test.outputs), nil)
		if diff := cmp.Diff(test.want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Errorf("%s (%v):\n%s", test.kind, err, diff)
		}
	}
}
