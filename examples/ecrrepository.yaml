# A repository whose tags cannot move. Push to status.outputs.repositoryURL.
apiVersion: service-operator.aws/v1alpha1
kind: ECRRepository
metadata:
  name: checkout
spec:
  repositoryName: shop/checkout
  imageTagMutability: IMMUTABLE
  lifecycle:
    expireUntaggedAfterDays: 14
