apiVersion: service-operator.aws/v1alpha1
kind: PodIdentity
metadata: {name: identity-least}
---
apiVersion: service-operator.aws/v1alpha1
kind: PodIdentity
metadata: {name: identity-fullest}
spec:
  serviceAccountName: checkout
  clusterName: production
  buckets: [{name: bucket-least}, {name: bucket-fullest, access: ReadWrite}]
  queues: [{name: queue-least}, {name: queue-fullest, access: Write}]
  topics: [{name: topic-least}, {name: topic-fullest, access: ReadWrite}]
  tables: [{name: table-least}, {name: table-fullest, access: ReadWrite}]
---
apiVersion: service-operator.aws/v1alpha1
kind: PodIdentity
metadata: {name: identity-for-data}
spec:
  deadLetterQueues: [{name: queue-fullest, access: ReadWrite}]
  databases: [{name: database-least, masterSecret: true}, {name: database-fullest, users: [app, reports]}]
  auroraClusters: [{name: aurora-least, masterSecret: true}, {name: aurora-fullest, users: [app]}]
  keys: [{name: key-least}, {name: key-fullest, access: Write}]
  arns:
    - {arn: "arn:aws:s3:::bucket-shared"}
    - {arn: "arn:aws:sqs:us-east-1:123456789012:shared", access: Write}
