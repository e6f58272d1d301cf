apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata:
  name: securitygroups
spec:
  kind: SecurityGroup
  description: >-
    A VPC security group, which admits nothing until it has ingress rules. Other objects can name it in place of an ID, unless
    its name looks like one, as sg-web does.
  fields:
    vpcID:
      type: string
      required: true
      immutable: true
      reach: uses
      pattern: '^vpc-[0-9A-Za-z]+$'
      maxLength: 64
      example: vpc-0123456789abcdef0
      description: The group's VPC.
    groupName:
      type: string
      immutable: true
      reach: own
      pattern: '^[A-Za-z0-9][A-Za-z0-9._-]*$'
      maxLength: 255
      example: shop-database
      description: The group's name in AWS, which picks one by default.
      rules:
        - rule: "!self.startsWith('sg-') && self != 'default'"
          message: AWS reserves the name default, and names that start with sg-
    ingress:
      description: Who may connect to the group's members. Adding or removing a rule touches no other.
      maxItems: 60
      key: [source, protocol, port]
      example: [{source: 10.0.0.0/16, port: 5432}]
      items:
        rules: &portRules
          - rule: "self.protocol in ['tcp', 'udp'] ? self.port > 0 : self.port == 0 && !has(self.endPort)"
            message: tcp and udp need a port, and icmp and all take none
          - rule: "!has(self.endPort) || self.endPort >= self.port"
            message: endPort is below port
        fields:
          source:
            type: string
            required: true
            reach: uses
            ref: {kind: SecurityGroup, output: groupID, idPattern: '^((sg|pl)-[0-9A-Za-z]+|self)$'}
            pattern: &peer '^(((25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])\.){3}(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])/(3[0-2]|[12]?[0-9])|[0-9a-f]*:[0-9a-f:]+/(12[0-8]|1[01][0-9]|[1-9]?[0-9])|(sg|pl)-[0-9A-Za-z]+|[-a-z0-9.]*[a-z][-a-z0-9.]*)$'
            maxLength: 253
            example: 10.0.0.0/16
            description: >-
              An IPv4 or IPv6 range, the ID of a security group or prefix list, the name of another SecurityGroup, or self for
              this group's members. Two SecurityGroups cannot name each other.
          protocol: &protocol {type: string, enum: [tcp, udp, icmp, all], default: tcp, description: The protocol.}
          port: &port {type: integer, default: 0, minimum: 0, maximum: 65535, description: "The port, for tcp and udp."}
          endPort: &endPort {type: integer, minimum: 1, maximum: 65535, example: 8090, description: The last port of a range that starts at port.}
          description: &description
            type: string
            pattern: '^[A-Za-z0-9 ._:/()#,@\[\]+=&;!$*-]+$'
            maxLength: 255
            example: From the pods
            description: What the rule is for.
    egress:
      description: Where the group's members may connect to. An empty list allows nothing.
      maxItems: 60
      key: [destination, protocol, port]
      default: [{destination: 0.0.0.0/0, protocol: all}]
      items:
        rules: *portRules
        fields:
          destination:
            type: string
            required: true
            reach: uses
            ref: {kind: SecurityGroup, output: groupID, idPattern: '^(sg|pl)-[0-9A-Za-z]+$'}
            pattern: *peer
            maxLength: 253
            example: 10.0.0.0/16
            description: An IPv4 or IPv6 range, the ID of a security group or prefix list, or the name of another SecurityGroup.
            rules:
              - rule: self != 'self'
                message: only an ingress rule can name its own group; give the range of the subnets
          protocol: *protocol
          port: *port
          endPort: *endPort
          description: *description
  template: |
    AWSTemplateFormatVersion: "2010-09-09"
    Description: A security group
    Resources:
      Group:
        Type: AWS::EC2::SecurityGroup
        Properties:
          # Another description would replace the group.
          GroupDescription: A SecurityGroup of aws-operator
          GroupName: !Ref GroupName
          VpcId: !Ref VpcID
          SecurityGroupEgress:
            - Fn::Each: r in spec.egress
              IpProtocol: !CEL "r.protocol == 'all' ? '-1' : r.protocol == 'icmp' && r.destination.contains(':') ? 'icmpv6' : r.protocol"
              FromPort: &fromPort !CEL "r.protocol == 'all' ? optional.none() : optional.of(r.protocol == 'icmp' ? -1 : r.port)"
              ToPort: &toPort !CEL "r.protocol == 'all' ? optional.none() : optional.of(r.protocol == 'icmp' ? -1 : r.?endPort.orValue(r.port))"
              Description: !CEL r.?description
              CidrIp: !CEL "[r.destination].filter(d, d.contains('/') && !d.contains(':'))[?0]"
              CidrIpv6: !CEL "[r.destination].filter(d, d.contains(':'))[?0]"
              DestinationPrefixListId: !CEL "[r.destination].filter(d, d.startsWith('pl-'))[?0]"
              DestinationSecurityGroupId: !CEL "[r.destination].filter(d, d.startsWith('sg-'))[?0]"
            # A group without egress rules would get AWS's default, which allows everything.
            - Fn::Each: none in [spec.egress].filter(l, size(l) == 0)
              IpProtocol: "-1"
              CidrIp: 127.0.0.1/32
              Description: No egress
      Ingress:
        Fn::Each: r in spec.ingress.filter(r, r.source != 'self')
        Fn::Key: "[r.source, r.protocol, r.port]"
        Type: AWS::EC2::SecurityGroupIngress
        Properties:
          GroupId: !GetAtt Group.GroupId
          IpProtocol: &ipProtocol !CEL "r.protocol == 'all' ? '-1' : r.protocol == 'icmp' && r.source.contains(':') ? 'icmpv6' : r.protocol"
          FromPort: *fromPort
          ToPort: *toPort
          Description: !CEL r.?description
          CidrIp: !CEL "[r.source].filter(s, s.contains('/') && !s.contains(':'))[?0]"
          CidrIpv6: !CEL "[r.source].filter(s, s.contains(':'))[?0]"
          SourcePrefixListId: !CEL "[r.source].filter(s, s.startsWith('pl-'))[?0]"
          SourceSecurityGroupId: !CEL "[r.source].filter(s, s.startsWith('sg-'))[?0]"
      IngressFromSelf:
        Fn::Each: r in spec.ingress.filter(r, r.source == 'self')
        Fn::Key: "[r.protocol, r.port]"
        Type: AWS::EC2::SecurityGroupIngress
        Properties:
          GroupId: !GetAtt Group.GroupId
          IpProtocol: *ipProtocol
          FromPort: *fromPort
          ToPort: *toPort
          Description: !CEL r.?description
          SourceSecurityGroupId: !GetAtt Group.GroupId
    Outputs:
      GroupID: {Value: !GetAtt Group.GroupId, Description: The group's ID.}
