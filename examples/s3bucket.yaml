# A private, versioned bucket. It stays in AWS when this object is deleted.
apiVersion: service-operator.aws/v1alpha1
kind: S3Bucket
metadata:
  name: uploads
spec:
  bucketName: example-shop-uploads # unique among all AWS accounts: choose your own
  versioning: true
  requireTLS: true
  lifecycleRules:
    - id: tidy
      noncurrentVersionExpirationDays: 30
      abortIncompleteUploadDays: 7
  corsRules:
    - allowedOrigins: ["https://shop.example.com"]
      allowedMethods: [GET, PUT]
