apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata:
  name: kmskeys
spec:
  kind: KMSKey
  description: >-
    A symmetric KMS key that rotates, with an alias. The key stays in AWS when the object is deleted, since all that it has
    encrypted would be lost with it.
  stateful: true
  fields:
    alias:
      type: string
      reach: own
      defaultFrom: >-
        'alias/' + object.namespace + '-' + object.name.replace('.', '-').substring(0, math.least(size(object.name), 150)) + '-' +
        hash([object.clusterName, object.namespace, object.name])
      pattern: '^alias/[A-Za-z0-9/_-]+$'
      maxLength: 256
      example: alias/shop-orders
      description: The key's alias, which goes when the object does. The default is made from the namespace, the name and the cluster.
      rules:
        - rule: "!self.startsWith('alias/aws/')"
          message: AWS reserves aliases that start with alias/aws/
    description:
      type: string
      maxLength: 1024
      example: Orders and invoices
      description: What the key is for.
    rotation:
      type: boolean
      default: true
      description: Have KMS make new key material now and then. What was encrypted before stays readable.
    rotationPeriodDays:
      type: integer
      minimum: 90
      maximum: 2560
      example: 180
      description: The days between rotations. KMS's default is 365.
    multiRegion:
      type: boolean
      immutable: true
      default: false
      description: Allow replicas of the key in other regions.
    allowedServices:
      maxItems: 5
      uniqueItems: true
      items: {type: string, enum: [s3, sns, cloudwatch, logs, autoscaling]}
      example: [s3]
      description: >-
        The services that may use the key in their own name, for this account: s3 and cloudwatch to notify a queue or topic under
        it, sns to deliver into such a queue, logs for log groups, and autoscaling for the volumes of nodes. Storing data in a
        bucket, queue, table, cache or database needs none.
  rules:
    - rule: self.rotation || !has(self.rotationPeriodDays)
      message: rotationPeriodDays needs rotation
      fieldPath: .rotationPeriodDays
  template: |
    AWSTemplateFormatVersion: "2010-09-09"
    Description: A KMS key
    Resources:
      # Nothing is encrypted with the key of a failed create, and each retry would leave another.
      Key:
        Type: AWS::KMS::Key
        DeletionPolicy: RetainExceptOnCreate
        UpdateReplacePolicy: Retain
        Properties:
          Description: !Ref Description
          EnableKeyRotation: !Ref Rotation
          RotationPeriodInDays: !Ref RotationPeriodDays
          MultiRegion: !Ref MultiRegion
          KeyPolicy:
            Version: "2012-10-17"
            Statement:
              - Sid: LeaveItToIAM
                Effect: Allow
                Principal: {AWS: !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:root"}
                Action: kms:*
                Resource: "*"
              - Fn::Each: service in spec.allowedServices.filter(s, s in ['s3', 'sns', 'cloudwatch'])
                Sid: !CEL "'MessagesFrom' + service.upperAscii()"
                Effect: Allow
                Principal: {Service: !CEL service + '.amazonaws.com'}
                Action: [kms:Decrypt, kms:GenerateDataKey*]
                Resource: "*"
                Condition:
                  StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}
              - Fn::Each: service in spec.allowedServices.filter(s, s == 'logs')
                Sid: LogGroups
                Effect: Allow
                Principal: {Service: !Sub "logs.${AWS::Region}.amazonaws.com"}
                Action: &use [kms:Decrypt, kms:DescribeKey, kms:Encrypt, kms:GenerateDataKey*, kms:ReEncrypt*]
                Resource: "*"
                Condition:
                  ArnLike: {kms:EncryptionContext:aws:logs:arn: !Sub "arn:${AWS::Partition}:logs:${AWS::Region}:${AWS::AccountId}:*"}
              - Fn::Each: &autoScaling service in spec.allowedServices.filter(s, s == 'autoscaling')
                Sid: Volumes
                Effect: Allow
                Principal: &autoScalingRole
                  AWS: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling
                Action: *use
                Resource: "*"
              - Fn::Each: *autoScaling
                Sid: AttachVolumes
                Effect: Allow
                Principal: *autoScalingRole
                Action: kms:CreateGrant
                Resource: "*"
                Condition:
                  Bool: {kms:GrantIsForAWSResource: "true"}
      KeyAlias:
        Type: AWS::KMS::Alias
        Properties:
          AliasName: !Ref Alias
          TargetKeyId: !Ref Key
    Outputs:
      KeyARN: {Value: !GetAtt Key.Arn, Description: The key's ARN.}
      KeyID: {Value: !Ref Key, Description: The key's ID.}
      Alias: {Value: !Ref KeyAlias, Description: The key's alias.}
