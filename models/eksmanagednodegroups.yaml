apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata:
  name: eksmanagednodegroups
spec:
  kind: EKSManagedNodeGroup
  shortNames: [mng, mngs]
  description: >-
    Nodes that EKS manages: it picks the image, lets the nodes join and drains them during updates. Their number is left
    to the autoscaler.
  driver: managedNodeGroup
  fields:
    clusterName:
      type: string
      reach: cluster
      defaultFrom: object.clusterName
      pattern: '^[0-9A-Za-z][A-Za-z0-9_-]*$'
      maxLength: 100
      example: production
      description: The EKS cluster that the nodes join. The default is the operator's --cluster-name.
    nodeGroupName:
      type: string
      reach: own
      pattern: '^[0-9A-Za-z][A-Za-z0-9_-]*$'
      maxLength: 63
      example: general
      description: The group's name in EKS, which picks one by default. A named group can be replaced only under a new name.
    kubernetesVersion:
      type: string
      pattern: '^[0-9]+\.[0-9]+$'
      maxLength: 8
      example: "1.34"
      description: >-
        The nodes' version, in quotes; by default the cluster's at creation. Change it to upgrade the nodes, in an edit
        that changes nothing else but releaseVersion.
    releaseVersion:
      type: string
      pattern: '^[0-9][0-9A-Za-z.-]*$'
      maxLength: 64
      example: 1.34.1-20251112
      description: The image's release; by default the newest at creation or upgrade.
    node:
      description: >-
        What each node is made of. EKS takes a change of volumeSize, kmsKeyID, keyName or metadataHopLimit only in an
        edit that changes nothing but those.
      rules:
        - rule: >-
            !has(self.instanceTypes) || self.instanceTypes.all(t,
            t.matches('^(a1|[a-z]+[0-9]+g[a-z]*|p6e-gb[0-9]+)[.]') == self.amiType.contains('ARM_64'))
          message: every instance type must have the processor of amiType; Graviton types need an ARM_64 one, such as AL2023_ARM_64_STANDARD
          fieldPath: .instanceTypes
      fields:
        amiType:
          type: string
          enum:
            - AL2023_x86_64_STANDARD
            - AL2023_ARM_64_STANDARD
            - AL2023_x86_64_NVIDIA
            - AL2023_ARM_64_NVIDIA
            - AL2023_x86_64_NEURON
            - BOTTLEROCKET_x86_64
            - BOTTLEROCKET_ARM_64
            - BOTTLEROCKET_x86_64_NVIDIA
            - BOTTLEROCKET_ARM_64_NVIDIA
            - BOTTLEROCKET_x86_64_FIPS
            - BOTTLEROCKET_ARM_64_FIPS
          default: AL2023_x86_64_STANDARD
          description: The operating system, processor and drivers. Changing it replaces the group.
        instanceTypes:
          parameter: NodeInstanceTypes
          default: [t3.medium]
          minItems: 1
          maxItems: 20
          uniqueItems: true
          items: {type: string, pattern: '^[a-z][a-z0-9-]*\.[a-z0-9-]+$', maxLength: 40}
          description: Instance types to choose from, best first. Changing them replaces the group.
        capacityType:
          type: string
          enum: [OnDemand, Spot]
          default: OnDemand
          description: How instances are bought. Changing it replaces the group.
        volumeSize:
          type: integer
          default: 20
          minimum: 4
          maximum: 16384
          description: The size in GiB of the encrypted gp3 volume that holds images and pod data.
        kmsKeyID:
          type: string
          reach: uses
          ref: {kind: KMSKey, output: keyARN, idPattern: '^([0-9a-f-]{36}|mrk-[0-9a-f]{32})$'}
          pattern: '^[A-Za-z0-9:/_-]+$'
          maxLength: 2048
          example: alias/nodes
          description: >-
            The key of the volumes, or the name of a KMSKey; its policy must admit the Auto Scaling service-linked role. The default is the
            account's key for EBS.
        keyName:
          type: string
          reach: uses
          maxLength: 255
          example: break-glass
          description: An EC2 key pair for SSH. No port is opened for it.
        sessionManager:
          type: boolean
          default: false
          description: Let Systems Manager manage the nodes and open shells on them.
        metadataHopLimit:
          type: integer
          default: 1
          minimum: 1
          maximum: 64
          description: With 1, only pods on the host network can get the node's AWS credentials. With 2, every pod can.
        autoRepair:
          type: boolean
          default: false
          description: Let EKS replace nodes that stay unhealthy.
        labels:
          maxProperties: 50
          keyPattern: '^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$'
          values: {type: string, pattern: '^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$', maxLength: 63}
          example: {team: shop}
          description: Kubernetes labels of the nodes.
          rules:
            - rule: self.all(k, size(k) <= 63)
              message: EKS limits a label's key to 63 characters
            - rule: >-
                self.all(k, !k.matches('^(([^/]*[.])?(kubernetes|k8s)[.]io|eks[.]amazonaws[.]com)/') ||
                k.matches('^([^/]*[.])?(node|kubelet)[.]kubernetes[.]io/'))
              message: labels under kubernetes.io, k8s.io and eks.amazonaws.com are reserved; use a prefix of your own
        taints:
          maxItems: 50
          key: [key, effect]
          description: Kubernetes taints of the nodes.
          example: [{key: dedicated, value: batch, effect: NoSchedule}]
          items:
            fields:
              key:
                type: string
                required: true
                pattern: '^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$'
                maxLength: 63
                example: dedicated
                description: The taint's key.
              value:
                type: string
                pattern: '^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$'
                maxLength: 63
                example: batch
                description: The taint's value.
              effect:
                type: string
                enum: [NoSchedule, PreferNoSchedule, NoExecute]
                default: NoSchedule
                description: What happens to pods that do not tolerate the taint.
    autoScalingGroup:
      description: How many nodes there may be. EKS refuses bounds that leave out the present number.
      rules:
        - rule: self.minSize <= self.maxSize
          message: minSize is above maxSize
          fieldPath: .minSize
        - rule: "!has(self.desiredSize) || (self.minSize <= self.desiredSize && self.desiredSize <= self.maxSize)"
          message: desiredSize must lie between minSize and maxSize
          fieldPath: .desiredSize
      fields:
        minSize: {type: integer, default: 1, minimum: 0, maximum: 10000, description: The fewest nodes.}
        maxSize: {type: integer, default: 4, minimum: 1, maximum: 10000, description: The most nodes.}
        desiredSize:
          type: integer
          minimum: 0
          maximum: 10000
          example: 2
          description: >-
            A number of nodes to impose; while it is set, any update may undo the autoscaler. EKS asks for it when a
            bound moves past the present number. Without it a new group starts at minSize, and a replacement at the size
            of the group that it replaces.
    networking:
      required: true
      description: Where the nodes run. They join the cluster security group.
      fields:
        subnets:
          type: stringList
          required: true
          reach: uses
          parameter: Subnets
          minItems: 1
          maxItems: 32
          items: {type: string, pattern: '^subnet-[0-9A-Za-z]+$', maxLength: 64}
          example: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
          description: The subnets to launch nodes in. Changing them replaces the group.
        ipv6:
          type: boolean
          default: false
          description: Let the nodes assign IPv6 addresses to pods, as an IPv6 cluster needs.
    updateStrategy:
      description: How EKS replaces nodes.
      fields:
        maxUnavailable:
          type: integer
          default: 1
          minimum: 1
          maximum: 100
          description: How many nodes are drained at a time.
        force:
          type: boolean
          default: false
          description: Go on with an upgrade even when a PodDisruptionBudget blocks a drain.
  template: |
    AWSTemplateFormatVersion: "2010-09-09"
    Description: An EKS managed node group
    Conditions:
      InChina: !Equals [!Ref AWS::Partition, aws-cn]
      OnSpot: !Equals [!Ref NodeCapacityType, Spot]
      OnBottlerocket: !Or
        - !Equals [!Ref NodeAmiType, BOTTLEROCKET_x86_64]
        - !Equals [!Ref NodeAmiType, BOTTLEROCKET_ARM_64]
        - !Equals [!Ref NodeAmiType, BOTTLEROCKET_x86_64_NVIDIA]
        - !Equals [!Ref NodeAmiType, BOTTLEROCKET_ARM_64_NVIDIA]
        - !Equals [!Ref NodeAmiType, BOTTLEROCKET_x86_64_FIPS]
        - !Equals [!Ref NodeAmiType, BOTTLEROCKET_ARM_64_FIPS]
    Resources:
      NodeInstanceRole:
        Type: AWS::IAM::Role
        Properties:
          AssumeRolePolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: sts:AssumeRole
                Principal: {Service: !If [InChina, ec2.amazonaws.com.cn, ec2.amazonaws.com]}
          ManagedPolicyArns:
            - !Sub arn:${AWS::Partition}:iam::aws:policy/AmazonEKSWorkerNodePolicy
            - !Sub arn:${AWS::Partition}:iam::aws:policy/AmazonEKS_CNI_Policy
            - !Sub arn:${AWS::Partition}:iam::aws:policy/AmazonEC2ContainerRegistryPullOnly
            - !If
              - IsNodeSessionManager
              - !Sub arn:${AWS::Partition}:iam::aws:policy/AmazonSSMManagedInstanceCore
              - !Ref AWS::NoValue
          # AmazonEKS_CNI_Policy covers IPv4 alone.
          Policies: !If
            - IsNetworkingIpv6
            - - PolicyName: AssignIPv6Addresses
                PolicyDocument:
                  Version: "2012-10-17"
                  Statement:
                    - Effect: Allow
                      Action: ec2:AssignIpv6Addresses
                      Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:network-interface/*
            - !Ref AWS::NoValue
      # With no image and no security group here, EKS supplies both, and the user data.
      NodeLaunchTemplate:
        Type: AWS::EC2::LaunchTemplate
        Properties:
          LaunchTemplateData:
            KeyName: !Ref NodeKeyName
            MetadataOptions:
              HttpEndpoint: enabled
              HttpTokens: required
              HttpPutResponseHopLimit: !Ref NodeMetadataHopLimit
            # Bottlerocket keeps its system on the first volume and pods on a second.
            BlockDeviceMappings: !If
              - OnBottlerocket
              - - DeviceName: /dev/xvda
                  Ebs: {VolumeType: gp3, Encrypted: true, KmsKeyId: !Ref NodeKmsKeyID, DeleteOnTermination: true}
                - DeviceName: /dev/xvdb
                  Ebs: &podVolume
                    VolumeSize: !Ref NodeVolumeSize
                    VolumeType: gp3
                    Encrypted: true
                    KmsKeyId: !Ref NodeKmsKeyID
                    DeleteOnTermination: true
              - [{DeviceName: /dev/xvda, Ebs: *podVolume}]
      NodeGroup:
        Type: AWS::EKS::Nodegroup
        Properties:
          ClusterName: !Ref ClusterName
          NodegroupName: !Ref NodeGroupName
          NodeRole: !GetAtt NodeInstanceRole.Arn
          Subnets: !Ref Subnets
          Version: !Ref KubernetesVersion
          ReleaseVersion: !Ref ReleaseVersion
          AmiType: !Ref NodeAmiType
          InstanceTypes: !Ref NodeInstanceTypes
          CapacityType: !If [OnSpot, SPOT, ON_DEMAND]
          LaunchTemplate: {Id: !Ref NodeLaunchTemplate, Version: !GetAtt NodeLaunchTemplate.LatestVersionNumber}
          ScalingConfig:
            MinSize: !Ref AutoScalingGroupMinSize
            MaxSize: !Ref AutoScalingGroupMaxSize
            DesiredSize: !Ref AutoScalingGroupDesiredSize
          UpdateConfig: {MaxUnavailable: !Ref UpdateStrategyMaxUnavailable}
          ForceUpdateEnabled: !Ref UpdateStrategyForce
          NodeRepairConfig: {Enabled: !Ref NodeAutoRepair}
          Labels: !CEL spec.node.?labels
          Taints:
            - Fn::Each: t in spec.node.taints
              Key: !CEL t.key
              Value: !CEL t.?value
              Effect: !CEL "{'NoSchedule': 'NO_SCHEDULE', 'PreferNoSchedule': 'PREFER_NO_SCHEDULE', 'NoExecute': 'NO_EXECUTE'}[t.effect]"
    Outputs:
      NodeGroupName: {Value: !GetAtt NodeGroup.NodegroupName, Description: The group's name in EKS.}
      NodeGroupARN: {Value: !GetAtt NodeGroup.Arn, Description: The group's ARN.}
      NodeInstanceRole: {Value: !GetAtt NodeInstanceRole.Arn, Description: The ARN of the nodes' IAM role.}
