apiVersion: service-operator.aws/v1alpha1
kind: S3Bucket
metadata: {name: bucket-least}
---
apiVersion: service-operator.aws/v1alpha1
kind: S3Bucket
metadata: {name: bucket-fullest}
spec:
  bucketName: example-shop-invoices-full
  versioning: true
  accessControl: Private
  requireTLS: true
  kmsKeyID: arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab
  logging: {enabled: true, prefix: access/}
  lifecycleRules:
    - id: archive
      prefix: old/
      expirationDays: 365
      noncurrentVersionExpirationDays: 30
      abortIncompleteUploadDays: 7
      transitions:
        - {storageClass: STANDARD_IA, days: 30}
        - {storageClass: GLACIER, days: 90}
    - {id: everything, expirationDays: 3650}
  corsRules:
    - allowedOrigins: ["https://*.example.com"]
      allowedMethods: [GET, PUT]
      allowedHeaders: ["*"]
      exposedHeaders: [ETag]
      maxAge: 3600
---
apiVersion: service-operator.aws/v1alpha1
kind: S3Bucket
metadata: {name: bucket-website}
spec:
  accessControl: PublicRead
  website: {enabled: true, indexPage: home.html, errorPage: sorry.html}
---
apiVersion: service-operator.aws/v1alpha1
kind: S3Bucket
metadata: {name: bucket-logs}
spec:
  accessControl: LogDeliveryWrite
---
apiVersion: service-operator.aws/v1alpha1
kind: S3Bucket
metadata: {name: bucket-notifying}
spec:
  notifications:
    - {queue: queue-least, prefix: a/, suffix: .png}
    - {queue: queue-least, events: ["s3:ObjectRemoved:Delete", "s3:ObjectTagging:*"]}
    - {topic: topic-plain, prefix: b/}
    - {queue: "arn:aws:sqs:us-east-1:123456789012:theirs", prefix: c/}
