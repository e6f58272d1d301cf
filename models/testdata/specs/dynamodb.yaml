apiVersion: service-operator.aws/v1alpha1
kind: DynamoDB
metadata: {name: table-least}
spec:
  hashAttribute: {name: id}
---
apiVersion: service-operator.aws/v1alpha1
kind: DynamoDB
metadata: {name: table-fullest}
spec:
  tableName: Shop.Orders
  hashAttribute: {name: customerID, type: S}
  rangeAttribute: {name: createdAt, type: "N"}
  billingMode: PROVISIONED
  readCapacityUnits: 10
  writeCapacityUnits: 20
  globalSecondaryIndexes:
    - name: by-status
      hashAttribute: {name: status, type: S}
      rangeAttribute: {name: createdAt, type: "N"}
      projection: INCLUDE
      nonKeyAttributes: [total]
      readCapacityUnits: 1
      writeCapacityUnits: 2
    - name: by-digest
      hashAttribute: {name: digest, type: B}
      rangeAttribute: {name: status}
  timeToLiveAttribute: expiresAt
  timeToLiveEnabled: true
  streamViewType: NEW_AND_OLD_IMAGES
  pointInTimeRecovery: true
  deletionProtection: false
  tableClass: STANDARD_INFREQUENT_ACCESS
  kmsKeyID: arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab
---
apiVersion: service-operator.aws/v1alpha1
kind: DynamoDB
metadata: {name: table-on-demand}
spec:
  hashAttribute: {name: id}
  billingMode: PAY_PER_REQUEST
  globalSecondaryIndexes:
    - {name: by-owner, hashAttribute: {name: owner}, projection: KEYS_ONLY}
