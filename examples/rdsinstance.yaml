# PostgreSQL at the Service "ledger". RDS keeps the password in Secrets Manager, at status.outputs.masterSecretARN.
# Put your own subnets and security group here.
apiVersion: service-operator.aws/v1alpha1
kind: RDSInstance
metadata:
  name: ledger
spec:
  engine: postgres
  databaseName: ledger
  instanceClass: db.t4g.medium
  multiAZ: true
  maxAllocatedStorage: 100
  subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
  securityGroups: [sg-0123456789abcdef0]
  # To have the password in a Kubernetes Secret instead, add:
  # stack:
  #   valuesFrom:
  #     - targetPath: masterPassword
  #       secretKeyRef: {name: ledger-admin, key: password, generate: true}
