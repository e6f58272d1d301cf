# Manifests in the style that aws-service-operator accepted: no spec, empty strings, comma-joined lists.
apiVersion: service-operator.aws/v1alpha1
kind: EKSNodeGroup
metadata:
  name: old-nodes
spec:
  clusterName: legacy
  node:
    imageID: ami-0123456789abcdef0
    keyName: ""
    instanceType: m5.large
    volumeSize: 50
    bootstrapArguments: ""
  autoScalingGroup:
    minSize: 2
    maxSize: 6
    desiredCapacity: 3
  networking:
    controlPlaneSecurityGroup: sg-0123456789abcdef0
    vpcID: vpc-0123456789abcdef0
    subnets: subnet-0123456789abcdef0, subnet-0123456789abcdef1
---
apiVersion: service-operator.aws/v1alpha1
kind: DynamoDB
metadata:
  name: old-table
spec:
  hashAttribute: {name: user, type: S}
  rangeAttribute: {name: time, type: ""}
  readCapacityUnits: 7
  writeCapacityUnits: 8
  rollbackCount: 1
---
apiVersion: service-operator.aws/v1alpha1
kind: ECRRepository
metadata:
  name: old-images
---
apiVersion: service-operator.aws/v1alpha1
kind: ElastiCache
metadata:
  name: old-cache
spec:
  engine: redis
  engineVersion: 5.0.0
  cacheNodeType: cache.m4.large
  numCacheNodes: 1
  port: 6379
  autoMinorVersionUpgrade: true
  azMode: ""
  cacheParameterGroupName: ""
  cacheSubnetGroupName: private
  notificationTopicArn: ""
  preferredMaintenanceWindow: ""
  preferredAvailabilityZone: ""
  preferredAvailabilityZones: ""
  snapshotWindow: ""
  vpcSecurityGroupIds: sg-0123456789abcdef0, sg-0123456789abcdef1
---
apiVersion: service-operator.aws/v1alpha1
kind: S3Bucket
metadata:
  name: old.example.com
spec:
  versioning: true
  accessControl: PublicRead
  logging: {enabled: true, prefix: logs}
  website: {enabled: true, indexPage: home.html, errorPage: ""}
---
apiVersion: service-operator.aws/v1alpha1
kind: SNSTopic
metadata:
  name: old-topic
spec:
---
apiVersion: service-operator.aws/v1alpha1
kind: SNSSubscription
metadata:
  name: old-subscription
spec:
  topicName: old-topic
  protocol: sqs
  endpoint: old-queue
---
apiVersion: service-operator.aws/v1alpha1
kind: SQSQueue
metadata:
  name: old-queue
spec:
  cloudFormationTemplateName: ""
  contentBasedDeduplication: true
  delaySeconds: 10
  usedeadletterQueue: true
  visibilityTimeout: 30
