# Uses nearly every keyword of the format.
apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata:
  name: widgets
spec:
  kind: Widget
  shortNames: [wd]
  stateful: true
  driver: nodeGroup
  fields:
    widgetName: {type: string, defaultFrom: object.name, maxLength: 12}
    clusterName: {type: string, defaultFrom: object.clusterName}
    tier: {type: string, enum: [small, large], default: small, immutable: true}
    note: {type: string, minLength: 3}
    suffix: {type: string, default: ""}
    keyID: {type: string, pattern: '^key-\d+$', as: KMSKey, parameterType: AWS::EC2::KeyPair::KeyName}
    ratio: {type: number, minimum: 0, maximum: 1}
    public: {type: boolean, default: false}
    password: {type: string, secret: true, minLength: 8}
    image: {type: string, driver: fills, parameter: ImageId, parameterType: AWS::EC2::Image::Id, example: ami-1}
    version: {type: string, driver: reads}
    autoScalingGroup:
      fields:
        minSize: {type: integer, default: 1}
        maxSize: {type: integer, default: 4}
        desiredCapacity: {type: integer, driver: only}
      rules:
        - {rule: self.minSize <= self.maxSize, message: minSize is above maxSize}
    network:
      required: true
      fields:
        subnets:
          type: stringList
          required: true
          immutable: true
          parameter: Subnets
          maxItems: 3
          items: {pattern: '^subnet-[a-z]+$'}
        port: {type: integer, required: true, example: 80}
    range:
      fields:
        name: {type: string, required: true, immutable: true}
        namespace: {type: string, default: S}
    protocol: {type: string, default: sqs, unused: true}
    endpoint:
      type: string
      ref: {kind: SQSQueue, output: queueARN, when: spec.protocol == 'sqs'}
    queueURL: {type: string, from: {field: endpoint, output: queueURL}}
    buckets:
      key: name
      maxItems: 10
      items:
        fields:
          name: {type: string, pattern: '^[a-z:]+$', ref: {kind: S3Bucket, output: bucketARN, allowARN: false}}
          write: {type: boolean, default: false, immutable: true}
    labels: {values: {type: string}, keyPattern: '^[A-Za-z.:/]+$', maxProperties: 20}
    policy: {type: object}
  rules:
    - {rule: self.network.port != 22, message: port 22 is closed}
    - {rule: "self.metadata.name != 'admin' || self.spec.tier == 'large'", message: admin must be large, scope: object}
    - {rule: "!spec.public || size(spec.network.subnets) > 1", message: a public widget needs two subnets, scope: render}
  parameters:
    Labelled: size(spec.labels) > 0
  overrideParameters:
    ClusterName: object.name
    Size: spec.autoScalingGroup.?desiredCapacity
  template: |
    Resources:
      Main:
        Type: Test::Widget::Main
        DependsOn: Grant
        Properties:
          Name: !Sub ${ClusterName}-${WidgetName}${Suffix}
          Tier: !Ref Tier
          Note: !If [HasNote, !Join ["", [!Ref Note, !Ref Suffix]], none]
          Key: !Ref KMSKey
          Ratio: !Ref Ratio
          Public: !If [IsPublic, !Ref Namespace, !If [IsLabelled, labelled, closed]]
          Password: !Ref Password
          Image: !Ref ImageId
          Sizes: [!Ref AutoScalingGroupMinSize, !Ref AutoScalingGroupMaxSize]
          Subnets: !Ref Subnets
          Port: !Ref NetworkPort
          Range: !If [HasRange, !Sub "${RangeName}:${RangeNamespace}", !Ref AWS::NoValue]
          Target: [!Ref Endpoint, !Ref QueueURL]
          Policy: !CEL properties.?Policy
          Labels:
            - {Fn::Each: label in spec.labels, Key: !CEL label.key, Value: !CEL label.value}
      Grant:
        Fn::Each: b in spec.buckets
        Type: Test::Widget::Grant
        Properties: {Bucket: !CEL b.name, Write: !CEL b.write}
    Outputs:
      WidgetARN: {Value: !GetAtt Main.Arn, Description: Its ARN.}
      DNSName: {Value: !GetAtt Main.Host}
      Port: {Value: !GetAtt Main.Port, Condition: IsPublic}
  outputAliases:
    dnsName: [Address]
  publish:
    values:
      link: "'https://' + outputs.dnsName + '/' + region"
    configMap: {allOutputs: true, keys: {region: region, service: serviceName, link: link}, literals: {scheme: https}}
    service: {host: dnsName, port: [port, 443]}
