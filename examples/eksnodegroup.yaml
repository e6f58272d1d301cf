# Self-managed nodes for the operator's cluster. Only the subnets are required: put your own here.
apiVersion: service-operator.aws/v1alpha1
kind: EKSNodeGroup
metadata:
  name: workers
spec:
  node:
    instanceType: m6i.large
    labels:
      team: shop
  autoScalingGroup:
    minSize: 1
    maxSize: 4
    desiredCapacity: 2
  networking:
    subnets:
      - subnet-0123456789abcdef0
      - subnet-0123456789abcdef1
