package models_test

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
)

func TestDynamoDB(t *testing.T) {
	t.Run("only a partition key is needed", func(t *testing.T) {
		expect(t, sample(t, "table-least").evaluate(t), `
			DynamoDBTable:
			  TableName: table-least
			  KeySchema: [{AttributeName: id, KeyType: HASH}]
			  AttributeDefinitions: [{AttributeName: id, AttributeType: S}]
			  BillingMode: PROVISIONED
			  ProvisionedThroughput: {ReadCapacityUnits: 5, WriteCapacityUnits: 5}
			  PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: false}
			  DeletionProtectionEnabled: false`)
	})
	t.Run("each key attribute is defined once, and indexes inherit capacity", func(t *testing.T) {
		expect(t, sample(t, "table-fullest").evaluate(t)["DynamoDBTable"], `
			AttributeDefinitions:
			  - {AttributeName: customerID, AttributeType: S}
			  - {AttributeName: createdAt, AttributeType: "N"}
			  - {AttributeName: status, AttributeType: S}
			  - {AttributeName: digest, AttributeType: B}
			GlobalSecondaryIndexes.0:
			  IndexName: by-status
			  KeySchema: [{AttributeName: status, KeyType: HASH}, {AttributeName: createdAt, KeyType: RANGE}]
			  Projection: {ProjectionType: INCLUDE, NonKeyAttributes: [total]}
			  ProvisionedThroughput: {ReadCapacityUnits: 1, WriteCapacityUnits: 2}
			GlobalSecondaryIndexes.1.ProvisionedThroughput: {ReadCapacityUnits: 10, WriteCapacityUnits: 20}
			TimeToLiveSpecification: {Enabled: true, AttributeName: expiresAt}
			StreamSpecification: {StreamViewType: NEW_AND_OLD_IMAGES}
			SSESpecification.SSEType: KMS`)
	})
	t.Run("expiry is switched off by its attribute's name", func(t *testing.T) {
		expect(t, object(t, "DynamoDB", "orders", "{"+table+"timeToLiveAttribute: at, timeToLiveEnabled: false}").evaluate(t), `
			DynamoDBTable.TimeToLiveSpecification: {Enabled: false, AttributeName: at}`)
	})
	t.Run("on-demand billing sends no capacity", func(t *testing.T) {
		expect(t, sample(t, "table-on-demand").evaluate(t)["DynamoDBTable"], `
			ProvisionedThroughput: null
			GlobalSecondaryIndexes:
			  - {IndexName: by-owner, KeySchema: [{AttributeName: owner, KeyType: HASH}], Projection: {ProjectionType: KEYS_ONLY}}`)
	})
}

func TestS3Bucket(t *testing.T) {
	t.Run("by default it is private, encrypted and kept, and nothing expires", func(t *testing.T) {
		expect(t, sample(t, "bucket-least").evaluate(t), `
			S3bucket:
			  BucketName: bucket-least
			  BucketEncryption: {ServerSideEncryptionConfiguration: [{ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}}]}
			  PublicAccessBlockConfiguration: {BlockPublicAcls: true, IgnorePublicAcls: true, BlockPublicPolicy: true, RestrictPublicBuckets: true}
			  DeletionPolicy: RetainExceptOnCreate
			  UpdateReplacePolicy: Retain
			WebsiteBucketPolicy: null
			LoggingBucket: null`)
	})
	t.Run("public reading is a policy, not an ACL", func(t *testing.T) {
		for _, spec := range []string{`accessControl: PublicRead`, `website: {enabled: true}`} {
			expect(t, object(t, "S3Bucket", "site", spec).evaluate(t), `
				S3bucket.AccessControl: null
				S3bucket.PublicAccessBlockConfiguration: {BlockPublicAcls: true, IgnorePublicAcls: true, BlockPublicPolicy: false, RestrictPublicBuckets: false}
				WebsiteBucketPolicy.PolicyDocument.Statement:
				  - {Sid: PublicRead, Effect: Allow, Principal: "*", Action: "s3:GetObject", Resource: "<S3bucket.Arn>/*"}`)
		}
	})
	t.Run("logs, lifecycle, CORS and TLS", func(t *testing.T) {
		expect(t, sample(t, "bucket-fullest").evaluate(t), `
			LoggingBucket.BucketName: example-shop-invoices-fulllogging
			LoggingBucket.DeletionPolicy: RetainExceptOnCreate
			LoggingBucketPolicy.PolicyDocument.Statement.0.Condition.ArnEquals: {"aws:SourceArn": <S3bucket.Arn>}
			S3bucket.LifecycleConfiguration.Rules:
			  - Id: archive
			    Status: Enabled
			    Prefix: old/
			    ExpirationInDays: 365
			    NoncurrentVersionExpiration: {NoncurrentDays: 30}
			    AbortIncompleteMultipartUpload: {DaysAfterInitiation: 7}
			    Transitions: [{StorageClass: STANDARD_IA, TransitionInDays: 30}, {StorageClass: GLACIER, TransitionInDays: 90}]
			  - {Id: everything, Status: Enabled, ExpirationInDays: 3650}
			S3bucket.CorsConfiguration.CorsRules:
			  - {AllowedOrigins: ["https://*.example.com"], AllowedMethods: [GET, PUT], AllowedHeaders: ["*"], ExposedHeaders: [ETag], MaxAge: 3600}
			S3bucket.PublicAccessBlockConfiguration.BlockPublicPolicy: true
			WebsiteBucketPolicy.PolicyDocument.Statement.0.Effect: Deny
			WebsiteBucketPolicy.PolicyDocument.Statement.1: null`)
	})
	t.Run("text that looks like a template stays text", func(t *testing.T) {
		bucket := object(t, "S3Bucket", "odd", `lifecycleRules: [{id: "a\"b\nc", prefix: "${AWS::AccountId}/", expirationDays: 1}]`)
		expect(t, bucket.evaluate(t), `
			S3bucket.LifecycleConfiguration.Rules.0: {Id: "a\"b\nc", Prefix: "${AWS::AccountId}/", Status: Enabled, ExpirationInDays: 1}`)
	})
}

func TestECRLifecyclePolicyIsJSON(t *testing.T) {
	const (
		untagged = `{rulePriority: 1, action: {type: expire}, selection: {tagStatus: untagged, countType: sinceImagePushed, countUnit: days, countNumber: 14}}`
		oldest   = `{rulePriority: 2, action: {type: expire}, selection: {tagStatus: any, countType: imageCountMoreThan, countNumber: 200}}`
	)
	for lifecycle, rules := range map[string]string{
		`{expireUntaggedAfterDays: 14}`:                      untagged,
		`{keepLastImages: 200}`:                              oldest,
		`{expireUntaggedAfterDays: 14, keepLastImages: 200}`: untagged + "," + oldest,
	} {
		stack := object(t, "ECRRepository", "images", "lifecycle: "+lifecycle).evaluate(t)
		var policy any
		if err := json.Unmarshal([]byte(at(stack, "ECRRepository.LifecyclePolicy.LifecyclePolicyText").(string)), &policy); err != nil {
			t.Fatal(err)
		}
		expect(t, stringScalars(policy), "rules: ["+rules+"]")
	}
	expect(t, sample(t, "repository-least").evaluate(t), `
		ECRRepository:
		  {RepositoryName: repository-least, ImageScanningConfiguration: {ScanOnPush: true}, ImageTagMutability: MUTABLE, EmptyOnDelete: false}`)
}

func TestElastiCache(t *testing.T) {
	t.Run("a lone Redis node", func(t *testing.T) {
		expect(t, sample(t, "cache-least").evaluate(t), `
			ElastiCacheCluster: {ClusterName: cache-least, Engine: redis, CacheNodeType: cache.m5.large, NumCacheNodes: 1, AutoMinorVersionUpgrade: false}
			ReplicationGroup: null
			Outputs:
			  RedisEndpointAddress: <ElastiCacheCluster.RedisEndpoint.Address>
			  RedisEndpointPort: <ElastiCacheCluster.RedisEndpoint.Port>
			  Passwordless: true`)
	})
	t.Run("Memcached has only its own endpoint and no snapshots", func(t *testing.T) {
		expect(t, sample(t, "cache-memcached").evaluate(t), `
			ElastiCacheCluster.SnapshotWindow: null
			ElastiCacheCluster.VpcSecurityGroupIds: [sg-0123456789abcdef0, sg-0123456789abcdef1]
			Outputs:
			  ConfigurationEndpoint: <ElastiCacheCluster.ConfigurationEndpoint.Address>
			  ConfigurationEndpointPort: <ElastiCacheCluster.ConfigurationEndpoint.Port>
			  Passwordless: true`)
	})
	t.Run("failover and TLS can change in the steps that AWS asks for", func(t *testing.T) {
		expect(t, object(t, "ElastiCache", "c", "{replicas: 1, automaticFailover: false, transitEncryptionMode: preferred}").evaluate(t), `
			ReplicationGroup.NumCacheClusters: 2
			ReplicationGroup.AutomaticFailoverEnabled: false
			ReplicationGroup.MultiAZEnabled: false
			ReplicationGroup.TransitEncryptionMode: preferred`)
		expect(t, object(t, "ElastiCache", "c", "{replicas: 1, transitEncryption: false, transitEncryptionMode: preferred}").evaluate(t), `
			ReplicationGroup.TransitEncryptionEnabled: false
			ReplicationGroup.TransitEncryptionMode: null`)
	})
	for spec, nodes := range map[string]string{`engine: valkey`: "1", `replicas: 0`: "1", `replicas: 2`: "3"} {
		t.Run(spec+" is an encrypted replication group", func(t *testing.T) {
			expect(t, object(t, "ElastiCache", "shop.sessions", spec).evaluate(t), `
				ElastiCacheCluster: null
				ReplicationGroup.ReplicationGroupId: shop-sessions
				ReplicationGroup.AtRestEncryptionEnabled: true
				ReplicationGroup.TransitEncryptionEnabled: true
				ReplicationGroup.NumCacheClusters: `+nodes+`
				ReplicationGroup.AutomaticFailoverEnabled: `+strconv.FormatBool(nodes != "1")+`
				Outputs.RedisEndpointAddress: <ReplicationGroup.PrimaryEndPoint.Address>`)
		})
	}
}

func TestRDSInstance(t *testing.T) {
	t.Run("by default it is private, encrypted and backed up, with a managed password", func(t *testing.T) {
		expect(t, sample(t, "database-least").evaluate(t), `
			DBInstance.PubliclyAccessible: false
			DBInstance.StorageEncrypted: true
			DBInstance.BackupRetentionPeriod: 7
			DBInstance.DeletionPolicy: Snapshot
			DBInstance.UpdateReplacePolicy: Snapshot
			DBInstance.ManageMasterUserPassword: true
			DBInstance.MasterUserPassword: null
			Outputs.MasterSecretARN: <DBInstance.MasterUserSecret.SecretArn>`)
	})
	t.Run("a Secret's password goes only into a NoEcho parameter", func(t *testing.T) {
		database := sample(t, "database-fullest")
		expect(t, database.evaluate(t), `
			DBInstance.ManageMasterUserPassword: false
			DBInstance.MasterUserPassword: from-a-secret-of-some-length
			Outputs.MasterSecretARN: null`)
		rendered, err := database.render(t, "")
		if err != nil {
			t.Fatal(err)
		}
		expect(t, decode(t, rendered.Body), `Parameters.MasterPassword.NoEcho: true`)
		if strings.Contains(rendered.Body, "from-a-secret") {
			t.Error("the password is in the template")
		}
	})
}
