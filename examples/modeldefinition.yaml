# A kind of your own. Once this is Ready, the cluster accepts:
#
#   apiVersion: service-operator.aws/v1alpha1
#   kind: LogGroup
#   metadata: {name: checkout}
#   spec: {retentionDays: 90}
apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata:
  name: loggroups
spec:
  kind: LogGroup
  description: A CloudWatch log group.
  stateful: true
  fields:
    retentionDays:
      type: integer
      enum: [7, 30, 90, 365]
      default: 30
      description: How long events are kept.
  template: |
    Resources:
      Log:
        Type: AWS::Logs::LogGroup
        Properties:
          RetentionInDays: !Ref RetentionDays
    Outputs:
      LogGroupName:
        Value: !Ref Log
        Description: The log group's name.
  publish:
    configMap: {}
