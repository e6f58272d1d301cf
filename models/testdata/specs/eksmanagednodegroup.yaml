apiVersion: service-operator.aws/v1alpha1
kind: EKSManagedNodeGroup
metadata: {name: managed-least}
spec:
  networking: {subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]}
---
apiVersion: service-operator.aws/v1alpha1
kind: EKSManagedNodeGroup
metadata: {name: managed-fullest}
spec:
  clusterName: production
  nodeGroupName: batch
  kubernetesVersion: "1.34"
  releaseVersion: 1.50.0-0123abcd
  node:
    amiType: BOTTLEROCKET_ARM_64
    instanceTypes: [m7g.large, m6g.large]
    capacityType: Spot
    volumeSize: 100
    kmsKeyID: arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab
    keyName: break-glass
    sessionManager: true
    metadataHopLimit: 2
    autoRepair: true
    labels: {team: shop}
    taints:
      - {key: dedicated, value: batch}
      - {key: dedicated, effect: NoExecute}
  autoScalingGroup: {minSize: 0, maxSize: 10, desiredSize: 2}
  networking: {subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1], ipv6: true}
  updateStrategy: {maxUnavailable: 2, force: true}
