apiVersion: service-operator.aws/v1alpha1
kind: AuroraCluster
metadata: {name: aurora-least}
spec:
  subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
---
apiVersion: service-operator.aws/v1alpha1
kind: AuroraCluster
metadata: {name: aurora-fullest}
spec:
  clusterIdentifier: shop-catalog
  engine: aurora-mysql
  engineVersion: 8.0.mysql_aurora.3.08.2
  allowMajorVersionUpgrade: true
  autoMinorVersionUpgrade: false
  instanceClass: db.r7g.large
  instances: 3
  databaseName: catalog
  masterUsername: admin
  iamAuthentication: true
  port: 3307
  subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
  securityGroups: sg-0123456789abcdef0, group-least
  parameterGroupName: default.aurora-mysql8.0
  backupRetentionDays: 14
  backupWindow: "04:00-05:00"
  maintenanceWindow: sun:02:00-sun:03:00
  deletionProtection: false
  kmsKeyID: key-least
  stack:
    valuesFrom:
      - targetPath: masterPassword
        secretKeyRef: {name: aurora-admin, key: password, generate: true}
---
apiVersion: service-operator.aws/v1alpha1
kind: AuroraCluster
metadata: {name: aurora-restored}
spec:
  subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
  snapshot: catalog-final
  databaseName: catalog
  minCapacity: 0
  maxCapacity: 2.5
