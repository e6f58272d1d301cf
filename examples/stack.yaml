# Any CloudFormation template, run as it is.
apiVersion: service-operator.aws/v1alpha1
kind: Stack
metadata:
  name: access-log
spec:
  template: |
    Parameters:
      Days:
        Type: Number
    Resources:
      Log:
        Type: AWS::Logs::LogGroup
        Properties:
          RetentionInDays: !Ref Days
    Outputs:
      LogGroupName:
        Value: !Ref Log
  parameters:
    Days: "30"
  stack:
    publish:
      configMap:
        keys: {LOG_GROUP: logGroupName}
