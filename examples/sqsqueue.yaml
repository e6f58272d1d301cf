# A queue with a dead-letter queue. The ConfigMap "jobs" gets their URLs, ARNs and names.
apiVersion: service-operator.aws/v1alpha1
kind: SQSQueue
metadata:
  name: jobs
spec:
  delaySeconds: 0
  visibilityTimeout: 60
  receiveMessageWaitTimeSeconds: 20
  usedeadletterQueue: true
