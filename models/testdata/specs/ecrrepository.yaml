apiVersion: service-operator.aws/v1alpha1
kind: ECRRepository
metadata: {name: repository-least}
---
apiVersion: service-operator.aws/v1alpha1
kind: ECRRepository
metadata: {name: repository-fullest}
spec:
  repositoryName: shop/search
  scanOnPush: false
  imageTagMutability: IMMUTABLE
  lifecycle: {expireUntaggedAfterDays: 14, keepLastImages: 200}
  emptyOnDelete: true
  kmsKeyID: arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab
