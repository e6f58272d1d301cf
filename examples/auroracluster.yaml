# PostgreSQL on two serverless instances, at the Service "catalog". The operator puts a password into the Secret "catalog-admin".
# Put your own subnets and security group here.
apiVersion: service-operator.aws/v1alpha1
kind: AuroraCluster
metadata:
  name: catalog
spec:
  databaseName: catalog
  instances: 2
  maxCapacity: 16
  backupRetentionDays: 14
  subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
  securityGroups: [sg-0123456789abcdef0]
  stack:
    valuesFrom:
      - targetPath: masterPassword
        secretKeyRef: {name: catalog-admin, key: password, generate: true}
