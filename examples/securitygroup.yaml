# A group whose members take PostgreSQL connections from the cluster, and make none. Put your own VPC and group here.
apiVersion: service-operator.aws/v1alpha1
kind: SecurityGroup
metadata:
  name: databases
spec:
  vpcID: vpc-0123456789abcdef0
  ingress:
    - {source: sg-0123456789abcdef0, port: 5432, description: From the cluster security group}
  egress: []
