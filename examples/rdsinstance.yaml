# PostgreSQL at the Service "ledger". RDS keeps the password in Secrets Manager, at status.outputs.masterSecretARN.
# Put your own subnets and security group here.
apiVersion: service-operator.aws/v1alpha1
kind: RDSInstance
metadata:
  name: ledger
spec:
  engine: postgres
  databaseName: ledger
  maxAllocatedStorage: 100
  subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
  securityGroups: [sg-0123456789abcdef0]
  # To bring your own password, label a Secret service-operator.aws/input=true and add:
  # stack:
  #   valuesFrom:
  #     - targetPath: masterPassword
  #       secretKeyRef: {name: ledger-admin, key: password}
