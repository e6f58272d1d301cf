# A template with what real ones do to a converter.
---
AWSTemplateFormatVersion: 2010-09-09
Description: Awkward on purpose

Metadata:
  AWS::CloudFormation::Interface:
    ParameterLabels:
      Retention: {default: Days to keep logs}

Parameters:  # the knobs
  # Named like a built-in parameter
  ClusterName:
    Type: String
    Default: blue   # not the operator's
  Namespace: {Type: String}
  Stack: {Type: String, Default: web}
  2ndZone: {Type: "AWS::EC2::AvailabilityZone::Name"}
  DBName: {Type: String, Default: one}
  DbName: {Type: String, Default: two}
  Retention: {Type: Number, Default: "30", AllowedValues: [7, "30", 365]}
  Ratio: {Type: Number, Default: 0.5, MinValue: 0, MaxValue: "1"}
  EngineVersion: {Type: Number, Default: 8.0}
  Account: {Type: String, Default: 012345678901, AllowedPattern: '\d{12}'}
  Public: {Type: String, Default: false, AllowedValues: [true, "false"]}
  Backups: {Type: String, Default: No, AllowedValues: [Yes, No]}
  Suffix: {Type: String, Default: ""}
  Owner: {Type: String, Default: "", MinLength: 3}
  Size: {Type: String, Default: huge, AllowedValues: [small, large]}
  Bucket: {Type: String, AllowedPattern: '^(?!xn--)[a-z]+$', ConstraintDescription: lower case}
  Label: {Type: String, Default: é, AllowedPattern: '[\u00e0-\u00ff]+'}
  Password: {Type: String, NoEcho: true, MinLength: 8}
  Token: {Type: String, NoEcho: "true", Default: hunter2}
  Pin: {Type: Number, NoEcho: true, Default: 1234}
  Keys: {Type: CommaDelimitedList, NoEcho: true, Default: ""}
  Subnets: {Type: "List<AWS::EC2::Subnet::Id>"}
  Ports: {Type: List<Number>, Default: "80, 443"}
  Methods: {Type: CommaDelimitedList, Default: GET, AllowedValues: [GET, PUT]}
  Extra: {Type: CommaDelimitedList, Default: ""}
  Image: {Type: "AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>", Default: /images/latest}
  Zones: {Type: "AWS::SSM::Parameter::Value<List<String>>"}
  KeyName: {Type: "AWS::EC2::KeyPair::KeyName", Default: ""}
  Region: {Type: String, Default: eu-west-1}
  Forgotten: {Type: String, Default: x}

# Checked before anything is made
Rules:
  KnownRegion:
    Assertions:
      - Assert: !Equals [!Ref Region, eu-west-1]

Conditions:
  IsPublic: !Equals [!Ref Public, "false"]   # the template's own meaning wins
  HasSuffix: !Not [!Equals [!Ref Suffix, ""]]

Resources:
  Topic:
    Type: AWS::SNS::Topic
    Condition: IsPublic
    Metadata:
      Login: !Ref Password
    Properties: &shared
      DisplayName: !Sub "${ClusterName}-${Namespace}-${Stack}-${2ndZone}-${DBName}-${DbName}-${!Literal}"
  Thing:
    Type: Custom::Thing
    Properties:
      <<: *shared
      ServiceToken: arn:aws:lambda:eu-west-1:012345678901:function:thing
      Numbers: [!Ref Retention, !Ref Ratio, !Ref EngineVersion, !Ref Account, 1.30, 012]
      Words: [!Ref Backups, !If [HasSuffix, !Ref Suffix, none], !Ref Owner, !Ref Size, !Ref Bucket, !Ref Label]
      Secrets: [!Ref Token, !Ref Pin, !Ref Keys, "{{resolve:ssm:/a/b}}"]
      Lists: [!Ref Subnets, !Ref Ports, !Ref Methods, !Ref Extra, !Ref Zones]
      Machine: [!Ref Image, !Ref KeyName]
      Script: |
        #!/bin/sh
        	echo "a tab, and spaces after"   

        exit 0

Outputs:
  URL: {Value: !Ref Thing, Export: {Name: the-thing}}
  Url: {Value: !GetAtt Thing.Url}
