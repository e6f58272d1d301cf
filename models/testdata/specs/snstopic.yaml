apiVersion: service-operator.aws/v1alpha1
kind: SNSTopic
metadata: {name: topic-least}
---
apiVersion: service-operator.aws/v1alpha1
kind: SNSTopic
metadata: {name: topic-fullest}
spec:
  topicName: orders.fifo
  displayName: It's "orders" at ${AWS::Region}
  fifoTopic: true
  contentBasedDeduplication: false
  encrypted: true
  kmsKeyID: arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab
---
apiVersion: service-operator.aws/v1alpha1
kind: SNSTopic
metadata: {name: topic-plain}
spec:
  encrypted: false
---
apiVersion: service-operator.aws/v1alpha1
kind: SNSTopic
metadata: {name: topic-fifo}
spec:
  fifoTopic: true
---
apiVersion: service-operator.aws/v1alpha1
kind: SNSTopic
metadata: {name: topic-plain}
spec:
  encrypted: false
