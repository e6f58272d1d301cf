apiVersion: service-operator.aws/v1alpha1
kind: ElastiCache
metadata: {name: cache-least}
---
apiVersion: service-operator.aws/v1alpha1
kind: ElastiCache
metadata: {name: cache-fullest}
spec:
  cacheName: carts
  engine: valkey
  engineVersion: "8.0"
  cacheNodeType: cache.t4g.small
  numCacheNodes: 1
  replicas: 1
  automaticFailover: true
  port: 6380
  transitEncryptionMode: required
  transitEncryption: true
  kmsKeyID: arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab
  autoMinorVersionUpgrade: true
  cacheParameterGroupName: default.valkey8
  subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
  vpcSecurityGroupIds: [sg-0123456789abcdef0]
  notificationTopicArn: topic-plain
  preferredMaintenanceWindow: sun:02:00-sun:03:00
  preferredAvailabilityZones: [us-east-1a, us-east-1b]
  snapshotWindow: "04:00-05:00"
  snapshotRetentionLimit: 7
---
apiVersion: service-operator.aws/v1alpha1
kind: ElastiCache
metadata: {name: cache-memcached}
spec:
  engine: memcached
  numCacheNodes: 2
  azMode: cross-az
  transitEncryption: true
  cacheSubnetGroupName: private
  vpcSecurityGroupIds: sg-0123456789abcdef0, sg-0123456789abcdef1
  snapshotWindow: "04:00-05:00"
---
apiVersion: service-operator.aws/v1alpha1
kind: ElastiCache
metadata: {name: cache-one-zone}
spec:
  preferredAvailabilityZone: us-east-1a
---
apiVersion: service-operator.aws/v1alpha1
kind: ElastiCache
metadata: {name: cache-with-token}
spec:
  engine: valkey
  subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
  vpcSecurityGroupIds: [group-least]
  kmsKeyID: key-least
  stack:
    valuesFrom:
      - targetPath: authToken
        secretKeyRef: {name: cache-token, key: token, generate: true}
