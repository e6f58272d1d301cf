apiVersion: service-operator.aws/v1alpha1
kind: RDSInstance
metadata: {name: database-least}
spec:
  subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
---
apiVersion: service-operator.aws/v1alpha1
kind: RDSInstance
metadata: {name: database-fullest}
spec:
  instanceIdentifier: shop-orders
  engine: mysql
  engineVersion: 8.0.42
  allowMajorVersionUpgrade: true
  autoMinorVersionUpgrade: false
  instanceClass: db.m6g.large
  allocatedStorage: 50
  maxAllocatedStorage: 200
  multiAZ: true
  databaseName: orders
  masterUsername: admin
  iamAuthentication: true
  port: 3307
  subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
  securityGroups: [sg-0123456789abcdef0]
  parameterGroupName: default.mysql8.0
  backupRetentionDays: 14
  backupWindow: "04:00-05:00"
  maintenanceWindow: sun:02:00-sun:03:00
  deletionProtection: false
  kmsKeyID: arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab
  stack:
    valuesFrom:
      - targetPath: masterPassword
        secretKeyRef: {name: database-admin, key: password}
---
apiVersion: v1
kind: Secret
metadata:
  name: database-admin
  labels: {service-operator.aws/input: "true"}
stringData: {password: not-a-real-password}
---
apiVersion: service-operator.aws/v1alpha1
kind: RDSInstance
metadata: {name: database-restored}
spec:
  subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
  snapshot: orders-final
  databaseName: orders
