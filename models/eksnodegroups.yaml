apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata:
  name: eksnodegroups
spec:
  kind: EKSNodeGroup
  shortNames: [nodegroups, nodegroup, eksnodes, eksnode, ngs, ng]
  description: >-
    Self-managed EKS nodes in an Auto Scaling group. Only networking.subnets is required: the operator looks up the
    cluster and the image.
  driver: nodeGroup
  fields:
    clusterName:
      type: string
      reach: cluster
      defaultFrom: object.clusterName
      pattern: '^[0-9A-Za-z][A-Za-z0-9_-]*$'
      maxLength: 100
      example: production
      description: The EKS cluster that the nodes join. The default is the operator's --cluster-name.
    kubernetesVersion:
      type: string
      driver: reads
      pattern: '^[0-9]+\.[0-9]+$'
      maxLength: 8
      example: "1.34"
      description: >-
        The version of the image to look up, in quotes. The default is the cluster's version when the image was first
        looked up. Change it to upgrade the nodes.
    cluster:
      description: How nodes reach the cluster. What is left out is read from EKS.
      fields:
        endpoint:
          type: string
          reach: uses
          driver: fills
          pattern: '^https://[A-Za-z0-9._:/-]+$'
          maxLength: 255
          example: https://0123456789ABCDEF.gr7.eu-west-1.eks.amazonaws.com
          description: The URL of the API server.
        certificateAuthority:
          type: string
          driver: fills
          pattern: '^[A-Za-z0-9+/]+=*$'
          maxLength: 4096
          example: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t
          description: The cluster's CA certificate, in base64.
        serviceCIDR:
          type: string
          driver: fills
          pattern: '^[0-9A-Fa-f.:]+/[0-9]{1,3}$'
          maxLength: 43
          example: 10.100.0.0/16
          description: The range of the cluster's Service addresses, IPv4 or IPv6.
    accessEntry:
      type: boolean
      parameter: CreateAccessEntry
      default: true
      description: >-
        Let the nodes join through an EKS access entry. Set it to false on a cluster in CONFIG_MAP mode, and add the
        output nodeInstanceRole to aws-auth.
    node:
      description: What each node is made of. A change here replaces the nodes, as updateStrategy says.
      fields:
        imageFamily:
          type: string
          enum: [AL2023, Bottlerocket, AL2]
          default: AL2023
          description: The operating system, which decides how the node is configured. AL2 needs imageID.
        imageID:
          type: string
          reach: uses
          driver: fills
          parameter: NodeImageId
          parameterType: AWS::EC2::Image::Id
          pattern: '^ami-[0-9A-Za-z]+$'
          maxLength: 64
          example: ami-0123456789abcdef0
          description: An AMI of imageFamily. The default is the one that EKS recommends, looked up once and then pinned.
        architecture:
          type: string
          driver: reads
          enum: [x86_64, arm64]
          example: arm64
          description: The processor of the image to look up. The default follows from the instance type.
        accelerator:
          type: string
          driver: reads
          enum: [None, Nvidia, Neuron]
          example: None
          description: The drivers in the image to look up. The default follows from the instance type.
        instanceType:
          type: string
          default: t3.medium
          pattern: '^[a-z][a-z0-9-]*\.[a-z0-9-]+$'
          maxLength: 40
          description: The EC2 instance type. Ignored when instanceTypes is set.
        instanceTypes:
          parameter: NodeInstanceTypes
          maxItems: 40
          uniqueItems: true
          items: {type: string, pattern: '^[a-z][a-z0-9-]*\.[a-z0-9-]+$', maxLength: 40}
          example: [m7g.large, m6g.large]
          description: Instance types to choose from, best first. Cluster Autoscaler needs them to be of one size.
          rules:
            - rule: >-
                self.all(t, t.matches('^(a1|[a-z]+[0-9]+g[a-z]*)[.]')) ||
                !self.exists(t, t.matches('^(a1|[a-z]+[0-9]+g[a-z]*)[.]'))
              message: one image cannot run on both Graviton and x86 instance types; make a group for each
        capacityType:
          type: string
          enum: [OnDemand, Spot]
          default: OnDemand
          description: How instances are bought. Give Spot several instanceTypes, so that it finds capacity.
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
          parameter: KeyName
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
        maxPods:
          type: integer
          minimum: 1
          maximum: 1000
          example: 110
          description: The most pods on a node. The default follows from the instance type's network interfaces.
        labels:
          maxProperties: 25
          keyPattern: '^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'
          values: {type: string, pattern: '^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$', maxLength: 63}
          example: {team: shop}
          description: Kubernetes labels that each node registers with.
          rules:
            - rule: >-
                self.all(k, !k.matches('^([^/]*[.])?(kubernetes|k8s)[.]io/') ||
                k.matches('^([^/]*[.])?(node|kubelet)[.]kubernetes[.]io/'))
              message: >-
                the kubelet does not start with a label under kubernetes.io or k8s.io; use node.kubernetes.io or a
                prefix of your own
            - rule: self.all(k, size(k) <= 82)
              message: a label's key is at most 82 characters, to fit in a Cluster Autoscaler tag
        taints:
          maxItems: 10
          key: key
          description: Kubernetes taints that each node registers with.
          example: [{key: dedicated, value: batch, effect: NoSchedule}]
          items:
            fields:
              key:
                type: string
                required: true
                pattern: '^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'
                maxLength: 82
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
        bootstrapArguments:
          type: string
          parameter: BootstrapArguments
          allowEmpty: true
          pattern: '^[^\r\n]*\n?$'
          maxLength: 4096
          example: --use-max-pods false
          description: >-
            One line of arguments for bootstrap.sh, on AL2 only. Quotes group words; variables and commands are not
            expanded.
    autoScalingGroup:
      as: NodeAutoScalingGroup
      description: How many nodes there are.
      rules:
        - rule: self.minSize <= self.maxSize
          message: minSize is above maxSize
          fieldPath: .minSize
      fields:
        minSize: {type: integer, default: 1, minimum: 0, maximum: 10000, description: The fewest nodes.}
        maxSize: {type: integer, default: 4, minimum: 0, maximum: 10000, description: The most nodes.}
        desiredCapacity:
          type: integer
          driver: only
          minimum: 0
          maximum: 10000
          example: 2
          description: >-
            The size to set once, at creation and whenever this value changes; kubectl scale edits it. In between, an
            autoscaler is free to resize the group. Without it the group starts at minSize.
        onDemandBaseCapacity:
          type: integer
          default: 0
          minimum: 0
          maximum: 10000
          description: With node.capacityType Spot, how many nodes are On-Demand all the same.
        clusterAutoscaler:
          type: boolean
          default: true
          description: Tag the group so that Cluster Autoscaler finds it and can scale it up from zero.
    networking:
      required: true
      description: Where the nodes run.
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
          description: The subnets to launch nodes in.
        vpcID:
          type: string
          reach: uses
          driver: fills
          parameter: VpcId
          pattern: '^vpc-[0-9A-Za-z]+$'
          maxLength: 64
          example: vpc-0123456789abcdef0
          description: The subnets' VPC. The default is the cluster's.
        controlPlaneSecurityGroup:
          type: string
          reach: changes
          driver: fills
          parameter: ClusterControlPlaneSecurityGroup
          pattern: '^sg-[0-9A-Za-z]+$'
          maxLength: 64
          example: sg-0123456789abcdef0
          description: A security group of the control plane. The default is the cluster security group that EKS made.
        controlPlaneSecurityGroupType:
          type: string
          enum: [Cluster, Additional]
          default: Cluster
          description: >-
            Which kind of group controlPlaneSecurityGroup is. Nodes join a Cluster group, and so reach the nodes of
            other groups. They stay out of an Additional one, which gets an outbound rule to them instead.
        securityGroups:
          type: stringList
          reach: uses
          maxItems: 3
          items:
            type: string
            ref: {kind: SecurityGroup, output: groupID, idPattern: '^sg-[0-9A-Za-z]+$'}
            pattern: '^sg-[0-9A-Za-z]+$|^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'
            maxLength: 253
          example: [sg-0123456789abcdef1]
          description: More security groups for the nodes, as IDs or names of SecurityGroups.
        associatePublicIP:
          type: boolean
          example: false
          description: Give each node a public IPv4 address. The default is the subnet's setting.
    updateStrategy:
      description: What happens to running nodes when node or the subnets change.
      fields:
        type:
          type: string
          enum: [Rolling, OnDelete]
          default: Rolling
          description: >-
            Rolling launches a new node, waits until it is Ready and then drains an old one. OnDelete leaves running
            nodes, except that Auto Scaling replaces them for a new capacity type or other zones.
        maxBatchSize:
          type: integer
          default: 1
          minimum: 1
          maximum: 100
          description: How many nodes Rolling replaces at a time.
        pauseSeconds:
          type: integer
          default: 180
          minimum: 0
          maximum: 3600
          description: How long Rolling lets new nodes run before it goes on.
        # The driver has the defaults of these. In the CRD they would reach the first release's leader during an
        # upgrade, and it refuses a field that it does not know.
        joinTimeoutSeconds:
          type: integer
          driver: only
          example: 600
          minimum: 1
          maximum: 3000
          description: >-
            How long a new node has to be Ready during a roll, before the update is cancelled. The default is 600. It
            applies only if the group had a Ready Node in this cluster when the roll began.
        drain:
          description: What happens to a node's pods before its instance is terminated, for whatever reason.
          fields:
            enabled:
              type: boolean
              driver: reads
              example: true
              description: >-
                Cordon the node and evict its pods first. The default is true. With false, Rolling also terminates
                before it launches, and waits for no Node.
            timeoutSeconds:
              type: integer
              driver: only
              example: 900
              minimum: 1
              maximum: 7200
              description: >-
                How long a drain may take; the default is 900. Then the instance is terminated with the pods that are left.
  rules:
    - rule: >-
        self.node.imageFamily != 'AL2' || self.node.?imageID.orValue('') != '' ||
        self.?stack.?valuesFrom.hasValue()
      message: EKS no longer publishes AL2 images; set node.imageID, or use node.imageFamily AL2023
      fieldPath: .node.imageID
    - rule: >-
        self.node.?bootstrapArguments.orValue('') == '' || self.node.imageFamily == 'AL2' ||
        self.?cloudFormationTemplateName.orValue('') != ''
      message: >-
        only AL2 has bootstrap.sh; use node.labels, node.taints and node.maxPods instead, or set node.imageFamily to AL2
        with an AL2 node.imageID
      fieldPath: .node.bootstrapArguments
    - rule: >-
        !has(self.node.bootstrapArguments) || !self.node.bootstrapArguments.contains('--kubelet-extra-args') ||
        !(has(self.node.labels) || has(self.node.taints) || has(self.node.maxPods))
      message: --kubelet-extra-args would replace node.labels, node.taints and node.maxPods; use one or the other
      fieldPath: .node.bootstrapArguments
  parameters:
    NodeGroupName: object.name
    # The driver decides these two. The values after orValue are those of a new group, for renders without a cluster.
    LifecycleHooks: >-
      object.resolved[?'lifecycleHooks'].orValue(
      string(spec.updateStrategy.?drain.?enabled.orValue(true) && spec.clusterName == object.clusterName))
    LaunchRevision: object.resolved[?'launchRevision'].orValue('2')
  template: |
    AWSTemplateFormatVersion: "2010-09-09"
    Description: Self-managed EKS nodes
    Conditions:
      InChina: !Equals [!Ref AWS::Partition, aws-cn]
      OnAL2: !Equals [!Ref NodeImageFamily, AL2]
      OnBottlerocket: !Equals [!Ref NodeImageFamily, Bottlerocket]
      OnSpot: !Equals [!Ref NodeCapacityType, Spot]
      Mixed: !Or [!Condition OnSpot, !Condition HasNodeInstanceTypes]
      # No MinInstancesInService is below a MaxSize of 0, and such a group has nothing to roll.
      Rolling: !And [!Equals [!Ref UpdateStrategyType, Rolling], !Not [!Equals [!Ref NodeAutoScalingGroupMaxSize, "0"]]]
      Hooked: !Equals [!Ref LifecycleHooks, "true"]
      LaunchFirst: !And [!Condition Rolling, !Condition Hooked]
      TerminateFirst: !And [!Condition Rolling, !Not [!Condition Hooked]]
      # Without a drain, an early replacement would only drop the pods sooner.
      Rebalancing: !And [!Condition OnSpot, !Condition Hooked]
      # A group stays at revision 1 until its nodes are replaced anyway, as any change here replaces them.
      Revised: !Not [!Equals [!Ref LaunchRevision, "1"]]
      InClusterGroup: !Equals [!Ref NetworkingControlPlaneSecurityGroupType, Cluster]
      OutsideClusterGroup: !Not [!Condition InClusterGroup]
    Resources:
      NodeInstanceRole:
        Type: AWS::IAM::Role
        Properties:
          Path: /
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
          Policies:
            # AmazonEKS_CNI_Policy covers IPv4 alone.
            - Fn::Each: cidr in [spec.cluster.serviceCIDR].filter(c, c.contains(':'))
              PolicyName: AssignIPv6Addresses
              PolicyDocument:
                Version: "2012-10-17"
                Statement:
                  - Effect: Allow
                    Action: ec2:AssignIpv6Addresses
                    Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:network-interface/*
      NodeInstanceProfile:
        Type: AWS::IAM::InstanceProfile
        Properties:
          Path: /
          Roles: [!Ref NodeInstanceRole]
      NodeAccessEntry:
        Type: AWS::EKS::AccessEntry
        Condition: IsCreateAccessEntry
        Properties:
          ClusterName: !Ref ClusterName
          PrincipalArn: !GetAtt NodeInstanceRole.Arn
          Type: EC2_LINUX

      # The group's description and the two rules with ports are as in stacks of aws-service-operator. They are
      # create-only, so other values would replace the group, or collide with its rules, on adoption.
      NodeSecurityGroup:
        Type: AWS::EC2::SecurityGroup
        Properties:
          GroupDescription: Security group for all nodes in the cluster
          VpcId: !Ref VpcId
          # Load balancer controllers need exactly one of a node's groups to have this tag. The cluster's has it.
          Tags: !If
            - InClusterGroup
            - !Ref AWS::NoValue
            - [{Key: !Sub "kubernetes.io/cluster/${ClusterName}", Value: owned}]
      NodeSecurityGroupIngress:
        Type: AWS::EC2::SecurityGroupIngress
        Metadata: {cfn-lint: {config: {ignore_checks: [W3687]}}}
        Properties:
          Description: Between the nodes of this group
          GroupId: !Ref NodeSecurityGroup
          SourceSecurityGroupId: !Ref NodeSecurityGroup
          IpProtocol: "-1"
          FromPort: 0
          ToPort: 65535
      ClusterControlPlaneSecurityGroupIngress:
        Type: AWS::EC2::SecurityGroupIngress
        Properties:
          Description: From nodes to the API server
          GroupId: !Ref ClusterControlPlaneSecurityGroup
          SourceSecurityGroupId: !Ref NodeSecurityGroup
          IpProtocol: tcp
          FromPort: 443
          ToPort: 443
      ControlPlaneToNodesIngress:
        Type: AWS::EC2::SecurityGroupIngress
        Properties:
          Description: From the control plane to kubelets and webhooks
          GroupId: !Ref NodeSecurityGroup
          SourceSecurityGroupId: !Ref ClusterControlPlaneSecurityGroup
          IpProtocol: "-1"
      # Never on the cluster security group: an outbound rule can displace the default one, which other nodes rely on.
      ControlPlaneToNodesEgress:
        Type: AWS::EC2::SecurityGroupEgress
        Condition: OutsideClusterGroup
        Properties:
          Description: From the control plane to kubelets and webhooks
          GroupId: !Ref ClusterControlPlaneSecurityGroup
          DestinationSecurityGroupId: !Ref NodeSecurityGroup
          IpProtocol: "-1"

      NodeLaunchTemplate:
        Type: AWS::EC2::LaunchTemplate
        Properties:
          LaunchTemplateData:
            ImageId: !Ref NodeImageId
            InstanceType: !If [HasNodeInstanceTypes, !Select [0, !Ref NodeInstanceTypes], !Ref NodeInstanceType]
            KeyName: !Ref KeyName
            IamInstanceProfile: {Arn: !GetAtt NodeInstanceProfile.Arn}
            MetadataOptions:
              HttpEndpoint: enabled
              HttpTokens: required
              HttpPutResponseHopLimit: !Ref NodeMetadataHopLimit
              # If the account turns these on, tag keys with a slash stop every launch.
              InstanceMetadataTags: !If [Revised, disabled, !Ref AWS::NoValue]
            NetworkInterfaces:
              - DeviceIndex: 0
                DeleteOnTermination: true
                AssociatePublicIpAddress: !Ref NetworkingAssociatePublicIP
                Groups:
                  - !Ref NodeSecurityGroup
                  - !If [InClusterGroup, !Ref ClusterControlPlaneSecurityGroup, !Ref AWS::NoValue]
                  - {Fn::Each: g in spec.networking.securityGroups, Fn::CEL: g}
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
            # The fields' patterns keep quotes and line breaks out of every parameter that stands in this text.
            UserData:
              Fn::Base64: !If
                - OnBottlerocket
                - !Sub
                  - |
                    [settings.kubernetes]
                    cluster-name = "${ClusterName}"
                    api-server = "${ClusterEndpoint}"
                    cluster-certificate = "${ClusterCertificateAuthority}"
                    ${subnets}${dns}${maxPods}
                    [settings.kubernetes.node-labels]
                    ${labels}
                    [settings.kubernetes.node-taints]
                    ${taints}
                  # A refresh skips instances whose launch template is current, so new subnets must change that.
                  - subnets: &subnets !If
                      - Revised
                      - !CEL "'# ' + spec.networking.subnets.sort().join(' ') + '\\n'"
                      - ""
                    # EKS gives DNS the tenth address of the Service range.
                    dns: !If
                      - Revised
                      - !CEL >-
                        cel.bind(base, spec.cluster.serviceCIDR.split('/')[0],
                        base.endsWith('::') ? 'cluster-dns-ip = "' + base + 'a"\n' :
                        base.matches('^([0-9]+[.]){3}0$') ? 'cluster-dns-ip = "' + base.substring(0, size(base) - 1) + '10"\n' : '')
                      - ""
                    maxPods: !If [HasNodeMaxPods, !Sub "max-pods = ${NodeMaxPods}", ""]
                    labels: !CEL >-
                      spec.node.labels.map(k, quoteTOML(k) + ' = ' + quoteTOML(spec.node.labels[k])).join('\n')
                    taints: !CEL >-
                      spec.node.taints.map(t, quoteTOML(t.key) +
                      ' = [' + quoteTOML(t.?value.orValue('') + ':' + t.effect) + ']').join('\n')
                - !If
                  - OnAL2
                  # xargs splits the line into words and expands nothing. The indent keeps it from ending the document.
                  # Given the endpoint, bootstrap.sh does not look up the Service range, and would guess the DNS address.
                  - !Sub
                    - |
                      #!/bin/bash
                      ${subnets}set -euo pipefail
                      export SERVICE_${family}_CIDR='${ClusterServiceCIDR}'
                      xargs /etc/eks/bootstrap.sh '${ClusterName}' \
                        --apiserver-endpoint '${ClusterEndpoint}' \
                        --b64-cluster-ca '${ClusterCertificateAuthority}' \
                        --kubelet-extra-args '${labels} ${taints} ${maxPods}' <<'ARGUMENTS'
                        ${BootstrapArguments}
                      ARGUMENTS
                    - subnets: *subnets
                      family: !CEL "spec.cluster.serviceCIDR.contains(':') ? 'IPV6' : 'IPV4'"
                      labels: !CEL >-
                        has(spec.node.labels) ?
                        '--node-labels=' + spec.node.labels.map(k, k + '=' + spec.node.labels[k]).join(',') : ''
                      taints: !CEL >-
                        has(spec.node.taints) ? '--register-with-taints=' +
                        spec.node.taints.map(t, t.key + '=' + t.?value.orValue('') + ':' + t.effect).join(',') : ''
                      maxPods: !If [HasNodeMaxPods, !Sub "--max-pods=${NodeMaxPods}", ""]
                  - !Sub
                    - |
                      MIME-Version: 1.0
                      Content-Type: multipart/mixed; boundary="NODECONFIG"

                      --NODECONFIG
                      Content-Type: application/node.eks.aws

                      ${subnets}apiVersion: node.eks.aws/v1alpha1
                      kind: NodeConfig
                      spec:
                        cluster:
                          name: "${ClusterName}"
                          apiServerEndpoint: "${ClusterEndpoint}"
                          certificateAuthority: "${ClusterCertificateAuthority}"
                          cidr: "${ClusterServiceCIDR}"
                        kubelet:
                          config: {${maxPods}}
                          flags: ${flags}

                      --NODECONFIG--
                    - subnets: *subnets
                      maxPods: !If [HasNodeMaxPods, !Sub "maxPods: ${NodeMaxPods}", ""]
                      flags: !CEL >-
                        json((has(spec.node.labels) ?
                        ['--node-labels=' + spec.node.labels.map(k, k + '=' + spec.node.labels[k]).join(',')] : []) +
                        (has(spec.node.taints) ? ['--register-with-taints=' +
                        spec.node.taints.map(t, t.key + '=' + t.?value.orValue('') + ':' + t.effect).join(',')] : []))

      # No DesiredCapacity: every update of the group would put it back and undo the autoscaler.
      NodeGroup:
        Type: AWS::AutoScaling::AutoScalingGroup
        # Nodes need all of these until they are drained. DependsOn cannot name the two that have a condition.
        DependsOn: [ClusterControlPlaneSecurityGroupIngress, ControlPlaneToNodesIngress, NodeSecurityGroupIngress]
        Metadata:
          AfterAccessEntry: !If [IsCreateAccessEntry, !Ref NodeAccessEntry, ""]
          AfterEgress: !If [OutsideClusterGroup, !Ref ControlPlaneToNodesEgress, ""]
          # cfn-lint predates AutoScalingInstanceRefresh.
          cfn-lint: {config: {ignore_checks: [E3016]}}
        UpdatePolicy:
          # The driver copies this policy and the hooks into older stacks, so neither may refer to a parameter.
          AutoScalingInstanceRefresh: !If
            - LaunchFirst
            - Strategy: Rolling
              Preferences:
                MinHealthyPercentage: 100
                # The gap between the two is the batch. With none, it is one instance.
                MaxHealthyPercentage: !CEL >-
                  spec.updateStrategy.maxBatchSize == 1 ? 100 : 100 + math.least(100, 100 * spec.updateStrategy.maxBatchSize /
                  math.greatest(1, int(object.resolved[?'rollSize'].orValue(string(spec.autoScalingGroup.maxSize)))))
                InstanceWarmup: !CEL spec.updateStrategy.pauseSeconds
                SkipMatching: true
            - !Ref AWS::NoValue
          AutoScalingRollingUpdate: !If
            - TerminateFirst
            - MaxBatchSize: !Ref UpdateStrategyMaxBatchSize
              # CloudFormation needs this to be below MaxSize.
              MinInstancesInService: !CEL >-
                math.greatest(0, math.least(spec.autoScalingGroup.minSize, spec.autoScalingGroup.maxSize - 1))
              PauseTime: !Sub PT${UpdateStrategyPauseSeconds}S
              SuspendProcesses: [HealthCheck, ReplaceUnhealthy, AZRebalance, AlarmNotification, ScheduledActions]
            - !Ref AWS::NoValue
        Properties:
          MinSize: !Ref NodeAutoScalingGroupMinSize
          MaxSize: !Ref NodeAutoScalingGroupMaxSize
          VPCZoneIdentifier: !Ref Subnets
          CapacityRebalance: !If [Rebalancing, true, !Ref AWS::NoValue]
          # With CONTINUE, Auto Scaling goes on by itself while the operator is down.
          LifecycleHookSpecificationList: !If
            - Hooked
            - - LifecycleHookName: join
                LifecycleTransition: autoscaling:EC2_INSTANCE_LAUNCHING
                HeartbeatTimeout: 600
                DefaultResult: CONTINUE
              - LifecycleHookName: drain
                LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING
                HeartbeatTimeout: 600
                DefaultResult: CONTINUE
            - !Ref AWS::NoValue
          LaunchTemplate: !If
            - Mixed
            - !Ref AWS::NoValue
            - &launchTemplate
              LaunchTemplateId: !Ref NodeLaunchTemplate
              Version: !GetAtt NodeLaunchTemplate.LatestVersionNumber
          MixedInstancesPolicy: !If
            - Mixed
            - InstancesDistribution:
                OnDemandBaseCapacity: !Ref NodeAutoScalingGroupOnDemandBaseCapacity
                OnDemandPercentageAboveBaseCapacity: !If [OnSpot, 0, 100]
                SpotAllocationStrategy: price-capacity-optimized
              LaunchTemplate:
                LaunchTemplateSpecification: *launchTemplate
                Overrides:
                  - {Fn::Each: t in spec.node.instanceTypes, InstanceType: !CEL t}
            - !Ref AWS::NoValue
          Tags:
            - {Key: Name, Value: !Sub "${ClusterName}-${NodeGroupName}-Node", PropagateAtLaunch: true}
            - {Key: !Sub "kubernetes.io/cluster/${ClusterName}", Value: owned, PropagateAtLaunch: true}
            - !If
              - IsNodeAutoScalingGroupClusterAutoscaler
              - {Key: k8s.io/cluster-autoscaler/enabled, Value: "true", PropagateAtLaunch: false}
              - !Ref AWS::NoValue
            - !If
              - IsNodeAutoScalingGroupClusterAutoscaler
              - {Key: !Sub "k8s.io/cluster-autoscaler/${ClusterName}", Value: owned, PropagateAtLaunch: false}
              - !Ref AWS::NoValue
            - Fn::Each: k in spec.node.labels.filter(k, spec.autoScalingGroup.clusterAutoscaler)
              Key: !CEL "'k8s.io/cluster-autoscaler/node-template/label/' + k"
              Value: !CEL spec.node.labels[k]
              PropagateAtLaunch: false
            - Fn::Each: t in spec.node.taints.filter(t, spec.autoScalingGroup.clusterAutoscaler)
              Key: !CEL "'k8s.io/cluster-autoscaler/node-template/taint/' + t.key"
              Value: !CEL t.?value.orValue('') + ':' + t.effect
              PropagateAtLaunch: false
    Outputs:
      NodeInstanceRole: {Value: !GetAtt NodeInstanceRole.Arn, Description: The ARN of the nodes' IAM role.}
      NodeSecurityGroup: {Value: !Ref NodeSecurityGroup, Description: The ID of the nodes' own security group.}
      AutoScalingGroupName: {Value: !Ref NodeGroup, Description: The name of the Auto Scaling group.}
  publish:
    configMap: {}
