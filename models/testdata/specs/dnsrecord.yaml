apiVersion: service-operator.aws/v1alpha1
kind: DNSRecord
metadata: {name: record-least}
spec:
  hostedZoneID: Z0123456789ABCDEFGHIJ
  name: a.example.com
  values: [192.0.2.1]
---
apiVersion: service-operator.aws/v1alpha1
kind: DNSRecord
metadata: {name: record-fullest}
spec:
  hostedZoneID: Z0123456789ABCDEFGHIJ
  name: _note.example.com
  type: TXT
  ttl: 60
  values: ['say "hi" \ ${there}']
---
apiVersion: service-operator.aws/v1alpha1
kind: DNSRecord
metadata: {name: record-to-balancer}
spec:
  hostedZoneID: Z0123456789ABCDEFGHIJ
  name: "*.example.com"
  loadBalancer: balancer-least
---
apiVersion: service-operator.aws/v1alpha1
kind: DNSRecord
metadata: {name: record-to-distribution}
spec:
  hostedZoneID: Z0123456789ABCDEFGHIJ
  name: cdn.example.com
  type: AAAA
  alias: {dnsName: d111111abcdef8.cloudfront.net, hostedZoneID: Z2FDTNDATAQYW2}
