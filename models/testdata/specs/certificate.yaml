apiVersion: service-operator.aws/v1alpha1
kind: Certificate
metadata: {name: certificate-least}
spec:
  domainName: shop.example.com
---
apiVersion: service-operator.aws/v1alpha1
kind: Certificate
metadata: {name: certificate-fullest}
spec:
  domainName: "*.example.com"
  alternativeNames: [example.com, "*.eu.example.com"]
  hostedZoneID: Z0123456789ABCDEFGHIJ
  keyAlgorithm: EC_prime256v1
