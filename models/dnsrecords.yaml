apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata:
  name: dnsrecords
spec:
  kind: DNSRecord
  description: >-
    A Route 53 record, or an alias to a LoadBalancer. Give each name and type to one object only: CloudFormation may take over a
    record that exists, and then deletes it with the stack.
  fields:
    hostedZoneID:
      type: string
      required: true
      reach: changes
      pattern: &zoneID '^[A-Z0-9]+$'
      maxLength: 32
      example: Z0123456789ABCDEFGHIJ
      description: The zone that gets the record.
    name:
      type: string
      required: true
      reach: own
      pattern: '^(\*\.)?([a-z0-9_]([-a-z0-9_]{0,61}[a-z0-9_])?\.)*[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$'
      maxLength: 253
      example: shop.example.com
      description: The whole name, with the zone's and without a final dot.
    type:
      type: string
      enum: [A, AAAA, CAA, CNAME, MX, SRV, TXT]
      default: A
      description: The record's type.
    values:
      maxItems: 50
      uniqueItems: true
      items: {type: string, pattern: '^[ -~]+$', maxLength: 2040}
      example: [192.0.2.10]
      description: The answers, in Route 53's format for the type. A TXT value is plain text, which is quoted and split for you.
    ttl:
      type: integer
      default: 300
      minimum: 0
      maximum: 2147483647
      description: How many seconds resolvers keep the answers. An alias has its target's.
    loadBalancer:
      type: string
      ref: {kind: LoadBalancer, output: dnsName, allowARN: false}
      pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'
      maxLength: 253
      example: shop
      description: The name of a LoadBalancer in this namespace, to make the record an alias of.
    loadBalancerZoneID:
      type: string
      from: {field: loadBalancer, output: hostedZoneID}
      description: The zone of the LoadBalancer's host name.
    alias:
      description: Another AWS resource to make the record an alias of, such as a CloudFront distribution.
      fields:
        dnsName:
          type: string
          required: true
          reach: uses
          pattern: '^[A-Za-z0-9._-]+$'
          maxLength: 254
          example: d111111abcdef8.cloudfront.net
          description: Its host name.
        hostedZoneID:
          type: string
          required: true
          reach: uses
          pattern: *zoneID
          maxLength: 32
          example: Z2FDTNDATAQYW2
          description: The zone that AWS keeps that name in.
  rules:
    - scope: object
      rule: >-
        !has(self.spec) || has(self.spec.stack.valuesFrom) || has(self.spec.values) && size(self.spec.values) > 0 ||
        self.spec.?loadBalancer.orValue('') != '' || has(self.spec.alias)
      message: give one of spec.values, spec.loadBalancer and spec.alias
    - scope: render
      rule: has(spec.values) || has(spec.loadBalancer) || has(spec.alias)
      message: give one of spec.values, spec.loadBalancer and spec.alias
    - rule: size([has(self.values) && size(self.values) > 0, self.?loadBalancer.orValue('') != '', has(self.alias)].filter(given, given)) <= 1
      message: give only one of values, loadBalancer and alias
    - rule: self.?loadBalancer.orValue('') == '' || self.type == 'A'
      message: a LoadBalancer has IPv4 addresses, so its alias has the type A
      fieldPath: .type
    - rule: self.type != 'CNAME' || !has(self.values) || size(self.values) <= 1
      message: a CNAME has one value
      fieldPath: .values
    - rule: >-
        self.type != 'A' || !has(self.values) ||
        self.values.all(v, v.matches('^((25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])[.]){3}(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])$'))
      message: the values of an A record are IPv4 addresses; for a host name, set type to CNAME
      fieldPath: .values
    - rule: >-
        !has(self.values) || self.values.all(v, self.type == 'AAAA' ? v.matches('^[0-9A-Fa-f]*:[0-9A-Fa-f:.]+$') :
        self.type == 'CNAME' ? v.matches('^[A-Za-z0-9*._-]+$') : self.type == 'MX' ? v.matches('^[0-9]+ [^ ]+$') :
        self.type == 'SRV' ? v.matches('^([0-9]+ ){3}[^ ]+$') : self.type != 'CAA' || v.matches('^[0-9]+ [A-Za-z0-9]+ ".*"$'))
      message: >-
        a value does not suit the type; write AAAA as 2001:db8::1, CNAME as a host name, MX as 10 mail.example.com,
        SRV as 10 5 443 host.example.com and CAA as 0 issue "amazon.com"
      fieldPath: .values
    - rule: self.type != 'TXT' || !has(self.values) || !self.values.exists(v, v.startsWith('"') && v.endsWith('"'))
      message: leave out the quotes around a TXT value, which are added for you
      fieldPath: .values
  template: |
    AWSTemplateFormatVersion: "2010-09-09"
    Description: A Route 53 record
    Resources:
      Record:
        Type: AWS::Route53::RecordSet
        Properties:
          HostedZoneId: !Ref HostedZoneID
          Name: !Ref Name
          Type: !Ref Type
          TTL: !CEL spec.?values.optMap(values, string(spec.ttl))
          ResourceRecords: !CEL >-
            spec.values.map(v, spec.type != 'TXT' ? v : lists.range((size(v) + 254) / 255).map(i,
              '"' + v.substring(i * 255, math.least(size(v), i * 255 + 255)).replace('\\', '\\134').replace('"', '\\042') + '"').join(' '))
          AliasTarget: !CEL >-
            spec.?loadBalancer.optMap(host, {'DNSName': host, 'HostedZoneId': spec.loadBalancerZoneID})
            .or(spec.?alias.optMap(alias, {'DNSName': alias.dnsName, 'HostedZoneId': alias.hostedZoneID}))
    Outputs:
      DomainName: {Value: !Ref Record, Description: The record's name.}
