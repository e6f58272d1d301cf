apiVersion: service-operator.aws/v1alpha1
kind: SecurityGroup
metadata: {name: group-least}
spec:
  vpcID: vpc-0123456789abcdef0
---
apiVersion: service-operator.aws/v1alpha1
kind: SecurityGroup
metadata: {name: group-closed}
spec:
  vpcID: vpc-0123456789abcdef0
  egress: []
---
apiVersion: service-operator.aws/v1alpha1
kind: SecurityGroup
metadata: {name: group-fullest}
spec:
  vpcID: vpc-0123456789abcdef0
  groupName: shop
  ingress:
    - {source: 10.0.0.0/16, port: 8080, endPort: 8090, description: From the VPC}
    - {source: "2001:db8::/32", protocol: udp, port: 53}
    - {source: pl-0123456789abcdef0, protocol: icmp}
    - {source: sg-0123456789abcdef0, port: 443}
    - {source: group-least, port: 443}
    - {source: self, protocol: all}
  egress:
    - {destination: 10.0.0.0/16, protocol: udp, port: 8080, endPort: 8090, description: To the VPC}
    - {destination: "::/0", protocol: all}
    - {destination: pl-0123456789abcdef0, port: 443}
    - {destination: group-least, port: 443}
