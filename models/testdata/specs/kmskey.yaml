apiVersion: service-operator.aws/v1alpha1
kind: KMSKey
metadata: {name: key-least}
---
apiVersion: service-operator.aws/v1alpha1
kind: KMSKey
metadata: {name: key-fullest}
spec:
  alias: alias/shop
  description: Orders
  rotation: true
  rotationPeriodDays: 180
  multiRegion: true
  allowedServices: [s3, sns, cloudwatch, logs, autoscaling]
