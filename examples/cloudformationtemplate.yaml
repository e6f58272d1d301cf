# A template of your own in place of a kind's: here, a queue with an alarm on its backlog.
# It is sent the parameters that it declares, and its outputs become the object's.
apiVersion: service-operator.aws/v1alpha1
kind: CloudFormationTemplate
metadata:
  name: watched-queue
data:
  key: watched-queue.yaml
  template: |
    Parameters:
      ResourceName:
        Type: String
      VisibilityTimeout:
        Type: Number
    Resources:
      SQSQueue:
        Type: AWS::SQS::Queue
        Properties:
          VisibilityTimeout: !Ref VisibilityTimeout
      Backlog:
        Type: AWS::CloudWatch::Alarm
        Properties:
          AlarmDescription: !Sub Messages in ${ResourceName} have waited for ten minutes
          Namespace: AWS/SQS
          MetricName: ApproximateAgeOfOldestMessage
          Dimensions:
            - {Name: QueueName, Value: !GetAtt SQSQueue.QueueName}
          Statistic: Maximum
          Period: 60
          EvaluationPeriods: 1
          ComparisonOperator: GreaterThanThreshold
          Threshold: 600
    Outputs:
      QueueURL:
        Value: !Ref SQSQueue
      QueueARN:
        Value: !GetAtt SQSQueue.Arn
---
apiVersion: service-operator.aws/v1alpha1
kind: SQSQueue
metadata:
  name: emails
spec:
  cloudFormationTemplateName: watched-queue
  visibilityTimeout: 120
