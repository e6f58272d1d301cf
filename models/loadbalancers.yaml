apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata:
  name: loadbalancers
spec:
  kind: LoadBalancer
  shortNames: [alb, albs]
  description: >-
    An Application Load Balancer that ends TLS and forwards to one target group. It is internal by default. Register
    targets yourself, for instance with a TargetGroupBinding on targetGroup.name or the output targetGroupARN.
  fields:
    loadBalancerName:
      type: string
      reach: own
      immutable: true
      pattern: '^[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?$'
      maxLength: 32
      example: shop
      description: The load balancer's name in AWS, which picks one by default.
      rules:
        - rule: "!self.startsWith('internal-')"
          message: AWS reserves names that start with internal-
    scheme:
      type: string
      immutable: true
      enum: [internal, internet-facing]
      default: internal
      description: Whether the load balancer has public addresses.
    vpcID:
      type: string
      required: true
      reach: uses
      pattern: '^vpc-[0-9A-Za-z]+$'
      maxLength: 64
      example: vpc-0123456789abcdef0
      description: The VPC of the subnets and the targets. AWS cannot move a load balancer to another.
    subnets:
      type: stringList
      required: true
      reach: uses
      minItems: 2
      maxItems: 16
      items: {type: string, pattern: '^subnet-[0-9A-Za-z]+$', maxLength: 64}
      example: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
      description: One subnet in each of two or more zones.
    defaultCertificate:
      type: string
      required: true
      reach: uses
      ref: &certificate {kind: Certificate, output: certificateARN}
      pattern: &certificateARN '^arn:[a-z-]+:(acm|iam):[a-z0-9-]*:[0-9]{12}:(server-)?certificate/[A-Za-z0-9+=,.@_/-]+$|^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'
      maxLength: 1024
      example: arn:aws:acm:eu-west-1:111122223333:certificate/00000000-0000-4000-8000-000000000000
      description: The certificate for clients whose host name matches no other, as an ARN or the name of a Certificate.
    certificates:
      reach: uses
      maxItems: 100
      uniqueItems: true
      items: {type: string, ref: *certificate, pattern: *certificateARN, maxLength: 1024}
      example: ["arn:aws:acm:eu-west-1:111122223333:certificate/11111111-1111-4111-8111-111111111111"]
      description: >-
        More certificates, chosen by SNI. Adding or removing one touches no other. AWS's default quota is 25.
    sslPolicy:
      type: string
      default: ELBSecurityPolicy-TLS13-1-2-2021-06
      pattern: '^ELBSecurityPolicy-[A-Za-z0-9-]+$'
      maxLength: 128
      description: The TLS versions and ciphers on offer.
    redirectHTTP:
      type: boolean
      default: true
      description: Listen on port 80 too, and redirect to HTTPS.
    allowedCIDRs:
      maxItems: 25
      uniqueItems: true
      items:
        type: string
        pattern: '^((25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])\.){3}(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])/(3[0-2]|[12]?[0-9])$'
        maxLength: 18
      example: [10.0.0.0/16]
      description: The IPv4 ranges that may connect. The default is the private ranges, or everyone if internet-facing.
    idleTimeoutSeconds:
      type: integer
      default: 60
      minimum: 1
      maximum: 4000
      description: How long a silent connection stays open.
    deletionProtection:
      type: boolean
      default: false
      protectsDeletion: true
      description: Have AWS refuse to delete the load balancer. A deleted object waits, with its stack whole, until you set this to false.
    targetGroup:
      description: >-
        Where requests go. Changing port, protocol or targetType makes a new group, with a new ARN and no targets, so
        requests fail until you register them again. Set stack.approval to Destructive, and such an edit waits for approval.
      rules:
        - rule: >-
            self.?name.orValue('') == '' || self.name != oldSelf.?name.orValue('') ||
            self.port == oldSelf.port && self.protocol == oldSelf.protocol && self.targetType == oldSelf.targetType
          message: this makes a new target group, which needs a new name too
      fields:
        name:
          type: string
          reach: own
          pattern: '^[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?$'
          maxLength: 32
          example: shop
          description: >-
            The group's name in AWS, by which a TargetGroupBinding can find it. AWS picks one by default. Setting or changing
            it makes a new group, and a new group needs a new name.
        port: {type: integer, default: 80, minimum: 1, maximum: 65535, description: The port on which targets listen.}
        protocol: {type: string, enum: [HTTP, HTTPS], default: HTTP, description: The protocol to the targets.}
        targetType: {type: string, enum: [ip, instance], default: ip, description: Whether targets are pods (ip) or nodes (instance).}
        securityGroup:
          type: string
          reach: changes
          ref: {kind: SecurityGroup, output: groupID, idPattern: '^sg-[0-9A-Za-z]+$'}
          pattern: '^sg-[0-9A-Za-z]+$|^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'
          maxLength: 253
          example: sg-0123456789abcdef0
          description: The targets' security group, as an ID or the name of a SecurityGroup. It gets a rule that admits the load balancer on port.
        healthCheckPath:
          type: string
          default: /
          pattern: '^/\S*$'
          maxLength: 1024
          description: The path that healthy targets answer.
        healthyCodes:
          type: string
          default: "200"
          pattern: '^[2-4][0-9]{2}((,[2-4][0-9]{2})*|-[2-4][0-9]{2})$'
          maxLength: 64
          description: The status codes of a healthy answer, such as "200,204" or "200-399".
        deregistrationDelaySeconds:
          type: integer
          default: 30
          minimum: 0
          maximum: 3600
          description: How long a departing target has to finish its requests.
  template: |
    AWSTemplateFormatVersion: "2010-09-09"
    Description: An Application Load Balancer
    Resources:
      SecurityGroup:
        Type: AWS::EC2::SecurityGroup
        Properties:
          GroupDescription: Clients of a load balancer
          VpcId: !Ref VpcID
          SecurityGroupIngress: !If
            - IsRedirectHTTP
            - - &https
                Fn::Each: &ranges >-
                  cidr in has(spec.allowedCIDRs) ? spec.allowedCIDRs : spec.scheme == 'internet-facing' ? ['0.0.0.0/0'] :
                  ['10.0.0.0/8', '100.64.0.0/10', '172.16.0.0/12', '192.168.0.0/16']
                IpProtocol: tcp
                FromPort: 443
                ToPort: 443
                CidrIp: !CEL cidr
              - {Fn::Each: *ranges, IpProtocol: tcp, FromPort: 80, ToPort: 80, CidrIp: !CEL cidr}
            - [*https]
      TargetIngress:
        Type: AWS::EC2::SecurityGroupIngress
        Condition: HasTargetGroupSecurityGroup
        Properties:
          Description: From a load balancer
          GroupId: !Ref TargetGroupSecurityGroup
          SourceSecurityGroupId: !Ref SecurityGroup
          IpProtocol: tcp
          FromPort: !Ref TargetGroupPort
          ToPort: !Ref TargetGroupPort
      LoadBalancer:
        Type: AWS::ElasticLoadBalancingV2::LoadBalancer
        Properties:
          Type: application
          Name: !Ref LoadBalancerName
          Scheme: !Ref Scheme
          Subnets: !Ref Subnets
          SecurityGroups: [!Ref SecurityGroup]
          LoadBalancerAttributes:
            - {Key: idle_timeout.timeout_seconds, Value: !Ref IdleTimeoutSeconds}
            - {Key: deletion_protection.enabled, Value: !Ref DeletionProtection}
            - {Key: routing.http.drop_invalid_header_fields.enabled, Value: "true"}
      TargetGroup:
        Type: AWS::ElasticLoadBalancingV2::TargetGroup
        Properties:
          Name: !CEL spec.targetGroup.?name
          VpcId: !Ref VpcID
          Port: !Ref TargetGroupPort
          Protocol: !Ref TargetGroupProtocol
          TargetType: !Ref TargetGroupTargetType
          HealthCheckProtocol: !Ref TargetGroupProtocol
          HealthCheckPath: !Ref TargetGroupHealthCheckPath
          Matcher: {HttpCode: !Ref TargetGroupHealthyCodes}
          TargetGroupAttributes:
            - {Key: deregistration_delay.timeout_seconds, Value: !Ref TargetGroupDeregistrationDelaySeconds}
      HTTPSListener:
        Type: AWS::ElasticLoadBalancingV2::Listener
        Properties:
          LoadBalancerArn: !Ref LoadBalancer
          Port: 443
          Protocol: HTTPS
          SslPolicy: !Ref SslPolicy
          Certificates: [{CertificateArn: !Ref DefaultCertificate}]
          DefaultActions: [{Type: forward, TargetGroupArn: !Ref TargetGroup}]
      # One resource for each: a longer list in one resource loses certificates on update.
      Certificate:
        Fn::Each: arn in spec.certificates
        Type: AWS::ElasticLoadBalancingV2::ListenerCertificate
        Properties:
          ListenerArn: !Ref HTTPSListener
          Certificates: [{CertificateArn: !CEL arn}]
      HTTPListener:
        Type: AWS::ElasticLoadBalancingV2::Listener
        Condition: IsRedirectHTTP
        Properties:
          LoadBalancerArn: !Ref LoadBalancer
          Port: 80
          Protocol: HTTP
          DefaultActions:
            - Type: redirect
              RedirectConfig: {Protocol: HTTPS, Port: "443", StatusCode: HTTP_301}
    Outputs:
      DNSName: {Value: !GetAtt LoadBalancer.DNSName, Description: The host name to point DNS records at.}
      HostedZoneID: {Value: !GetAtt LoadBalancer.CanonicalHostedZoneID, Description: The zone for Route 53 alias records.}
      LoadBalancerARN: {Value: !Ref LoadBalancer, Description: The load balancer's ARN.}
      ListenerARN: {Value: !Ref HTTPSListener, Description: The HTTPS listener's ARN.}
      TargetGroupARN: {Value: !Ref TargetGroup, Description: The target group's ARN.}
      SecurityGroup: {Value: !Ref SecurityGroup, Description: The ID of the load balancer's security group.}
  publish:
    configMap: {}
