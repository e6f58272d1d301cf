apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata:
  name: certificates
spec:
  kind: Certificate
  description: >-
    A public TLS certificate from ACM, validated by DNS and renewed by AWS. A change makes a new certificate and leaves the old
    one, which a load balancer may still be using. The validation records stay in the zone, since other certificates share them.
  fields:
    domainName:
      type: string
      required: true
      reach: own
      pattern: &domain '^(\*\.)?([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?\.)+[a-z][-a-z0-9]{0,61}[a-z0-9]$'
      maxLength: 64
      example: shop.example.com
      description: The certificate's name, which may start with *. for any one label. Put a longer one in alternativeNames.
    alternativeNames:
      reach: own
      maxItems: 99
      uniqueItems: true
      items: {type: string, pattern: *domain, maxLength: 253}
      example: ["*.shop.example.com"]
      description: More names. AWS's default quota is 9.
    hostedZoneID:
      type: string
      reach: changes
      pattern: '^[A-Z0-9]+$'
      maxLength: 32
      example: Z0123456789ABCDEFGHIJ
      description: >-
        The public Route 53 zone of all the names, in this account, which gets the validation records. Without it the create
        waits up to three days for you to make the records that ACM shows.
    keyAlgorithm:
      type: string
      enum: [RSA_2048, EC_prime256v1, EC_secp384r1]
      default: RSA_2048
      description: The type of the certificate's key.
  template: |
    AWSTemplateFormatVersion: "2010-09-09"
    Description: An ACM certificate
    Resources:
      Certificate:
        Type: AWS::CertificateManager::Certificate
        DeletionPolicy: Delete
        # The objects that name it move on only after this update, and ACM refuses to delete a certificate that is in use.
        UpdateReplacePolicy: Retain
        Properties:
          DomainName: !Ref DomainName
          SubjectAlternativeNames: !CEL spec.alternativeNames.filter(name, name != spec.domainName).sort()
          KeyAlgorithm: !Ref KeyAlgorithm
          ValidationMethod: DNS
          DomainValidationOptions:
            # A name and its wildcard have one record, which Route 53 does not take twice.
            - Fn::Each: >-
                name in cel.bind(all, [spec.domainName] + spec.alternativeNames.sort(), all.transformList(i, name,
                has(spec.hostedZoneID) && !all.slice(0, i).exists(earlier, earlier.replace('*.', '') == name.replace('*.', '')), name))
              DomainName: !CEL name
              HostedZoneId: !CEL spec.hostedZoneID
    Outputs:
      CertificateARN: {Value: !Ref Certificate, Description: The certificate's ARN.}
