# An encrypted topic. Its ARN is in status.outputs.topicARN.
apiVersion: service-operator.aws/v1alpha1
kind: SNSTopic
metadata:
  name: announcements
spec:
  displayName: Shop announcements
