# A public load balancer with three certificates. Put your own VPC, subnets and certificates here.
apiVersion: service-operator.aws/v1alpha1
kind: LoadBalancer
metadata:
  name: storefront
spec:
  scheme: internet-facing
  vpcID: vpc-0123456789abcdef0
  subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
  defaultCertificate: arn:aws:acm:us-east-1:111122223333:certificate/00000000-0000-4000-8000-000000000000
  certificates:
    - arn:aws:acm:us-east-1:111122223333:certificate/11111111-1111-4111-8111-111111111111
    - arn:aws:acm:us-east-1:111122223333:certificate/22222222-2222-4222-8222-222222222222
  targetGroup:
    port: 8080
    healthCheckPath: /healthz
  stack:
    # A new port, protocol or targetType replaces the target group with an empty one. This makes that wait for approval.
    approval: Destructive
