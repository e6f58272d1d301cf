# A TXT record. Put your own domain and its zone here. production/aws.yaml has an alias to a LoadBalancer.
apiVersion: service-operator.aws/v1alpha1
kind: DNSRecord
metadata:
  name: spf
spec:
  hostedZoneID: Z0123456789ABCDEFGHIJ
  name: example.com
  type: TXT
  values: ["v=spf1 include:amazonses.com -all"]
