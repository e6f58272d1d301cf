apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata:
  name: snstopics
spec:
  kind: SNSTopic
  shortNames: [sns, topic, topics]
  description: An encrypted SNS topic, standard or FIFO. Subscribe to it with SNSSubscription.
  fields:
    topicName:
      type: string
      reach: own
      pattern: '^[A-Za-z0-9_-]+(\.fifo)?$'
      maxLength: 256
      example: order-events
      description: The topic's name in AWS. The default is made from the stack's. Changing it replaces the topic.
    displayName:
      type: string
      maxLength: 100
      pattern: '^[^\x00-\x1f]+$'
      example: Order events
      description: The sender that email and SMS subscribers see.
    fifoTopic:
      type: boolean
      default: false
      description: Deliver each message once and in order, to SQS queues only. Changing it replaces the topic.
    contentBasedDeduplication:
      type: boolean
      default: true
      description: Treat messages with the same body as duplicates. Ignored unless fifoTopic is true.
    encrypted:
      type: boolean
      default: true
      description: >-
        Encrypt messages at rest, by default with alias/aws/sns. AWS services such as CloudWatch alarms and S3 cannot
        publish under that key: for them, set kmsKeyID to a key that admits them, or set this to false.
    kmsKeyID:
      type: string
      reach: uses
      ref: {kind: KMSKey, output: keyARN, idPattern: '^([0-9a-f-]{36}|mrk-[0-9a-f]{32})$'}
      pattern: '^[A-Za-z0-9:/_-]+$'
      maxLength: 2048
      example: alias/orders
      description: The name of a KMSKey, or the ID, ARN or alias of a key, in place of alias/aws/sns.
  rules:
    - rule: self.?topicName.orValue('') == '' || self.topicName.endsWith('.fifo') == self.fifoTopic
      message: topicName must end in .fifo if fifoTopic is true, and only then
      fieldPath: .topicName
    - rule: self.encrypted || self.?kmsKeyID.orValue('') == ''
      message: kmsKeyID needs encrypted to be true
      fieldPath: .kmsKeyID
  template: |
    AWSTemplateFormatVersion: "2010-09-09"
    Description: An SNS topic
    Resources:
      SNSTopic:
        Type: AWS::SNS::Topic
        Properties:
          # SNS insists on .fifo, so a FIFO topic is not left to CloudFormation to name.
          TopicName: !If
            - HasTopicName
            - !Ref TopicName
            - !If [IsFifoTopic, !Sub "${AWS::StackName}.fifo", !Ref AWS::NoValue]
          DisplayName: !Ref DisplayName
          FifoTopic: !If [IsFifoTopic, true, !Ref AWS::NoValue]
          ContentBasedDeduplication: !If [IsFifoTopic, !Ref ContentBasedDeduplication, !Ref AWS::NoValue]
          KmsMasterKeyId: !If [HasKmsKeyID, !Ref KmsKeyID, !If [IsEncrypted, alias/aws/sns, !Ref AWS::NoValue]]
    Outputs:
      TopicARN: {Value: !Ref SNSTopic, Description: The topic's ARN.}
      TopicName: {Value: !GetAtt SNSTopic.TopicName, Description: The topic's name.}
      KmsKeyID: {Condition: HasKmsKeyID, Value: !Ref KmsKeyID, Description: "The KMS key, if one was given."}
  outputAliases:
    topicARN: [TopicArn]
