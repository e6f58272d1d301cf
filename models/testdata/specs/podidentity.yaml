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
