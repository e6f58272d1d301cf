# A queue that receives some of a topic's messages. The subscription waits for the other two.
apiVersion: service-operator.aws/v1alpha1
kind: SNSSubscription
metadata:
  name: payments-to-refunds
spec:
  topicName: payments
  protocol: sqs
  endpoint: refunds
  rawMessageDelivery: true
  filterPolicy:
    type: [refund-requested]
---
apiVersion: service-operator.aws/v1alpha1
kind: SNSTopic
metadata:
  name: payments
---
apiVersion: service-operator.aws/v1alpha1
kind: SQSQueue
metadata:
  name: refunds
spec:
  delaySeconds: 0
  visibilityTimeout: 60
  usedeadletterQueue: true
