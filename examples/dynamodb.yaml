# An on-demand table with one index. The ConfigMap "customer-orders" gets its name, ARN and region.
apiVersion: service-operator.aws/v1alpha1
kind: DynamoDB
metadata:
  name: customer-orders
spec:
  billingMode: PAY_PER_REQUEST
  hashAttribute: {name: customerID}
  rangeAttribute: {name: createdAt, type: "N"} # unquoted, YAML reads N as false
  globalSecondaryIndexes:
    - name: by-status
      hashAttribute: {name: status}
      rangeAttribute: {name: createdAt, type: "N"}
  timeToLiveAttribute: expiresAt
  pointInTimeRecovery: true
