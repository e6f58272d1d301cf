# Pods of the service account "reporter" may consume one queue and write to one bucket, and nothing else.
apiVersion: service-operator.aws/v1alpha1
kind: PodIdentity
metadata:
  name: reporter
spec:
  serviceAccountName: reporter
  queues:
    - {name: report-requests, access: Read}
  buckets:
    - {name: reports, access: ReadWrite}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: reporter
---
apiVersion: service-operator.aws/v1alpha1
kind: SQSQueue
metadata:
  name: report-requests
spec:
  delaySeconds: 0
  visibilityTimeout: 60
  usedeadletterQueue: true
---
apiVersion: service-operator.aws/v1alpha1
kind: S3Bucket
metadata:
  name: reports
spec:
  bucketName: example-shop-reports # unique among all AWS accounts: choose your own
  versioning: true
  requireTLS: true
