apiVersion: service-operator.aws/v1alpha1
kind: LoadBalancer
metadata: {name: balancer-least}
spec:
  vpcID: vpc-0123456789abcdef0
  subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
  defaultCertificate: arn:aws:acm:us-east-1:123456789012:certificate/00000000-0000-4000-8000-000000000000
---
apiVersion: service-operator.aws/v1alpha1
kind: LoadBalancer
metadata: {name: balancer-fullest}
spec:
  loadBalancerName: shop
  scheme: internet-facing
  vpcID: vpc-0123456789abcdef0
  subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
  defaultCertificate: arn:aws:acm:us-east-1:123456789012:certificate/00000000-0000-4000-8000-000000000000
  certificates:
    - arn:aws:acm:us-east-1:123456789012:certificate/11111111-1111-4111-8111-111111111111
    - arn:aws:acm:us-east-1:123456789012:certificate/22222222-2222-4222-8222-222222222222
  sslPolicy: ELBSecurityPolicy-TLS13-1-3-2021-06
  redirectHTTP: false
  allowedCIDRs: [192.0.2.0/24]
  idleTimeoutSeconds: 120
  deletionProtection: false
  targetGroup:
    port: 8443
    protocol: HTTPS
    targetType: instance
    securityGroup: sg-0123456789abcdef0
    healthCheckPath: /healthz
    healthyCodes: 200-299
    deregistrationDelaySeconds: 10
---
apiVersion: service-operator.aws/v1alpha1
kind: LoadBalancer
metadata: {name: balancer-by-names}
spec:
  vpcID: vpc-0123456789abcdef0
  subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
  defaultCertificate: certificate-least
  certificates: [certificate-fullest]
  targetGroup: {name: shop, securityGroup: group-least}
