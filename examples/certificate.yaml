# A certificate for a name and all below it. Put your own domain and its public zone here.
apiVersion: service-operator.aws/v1alpha1
kind: Certificate
metadata:
  name: example-com
spec:
  domainName: example.com
  alternativeNames: ["*.example.com"]
  hostedZoneID: Z0123456789ABCDEFGHIJ
