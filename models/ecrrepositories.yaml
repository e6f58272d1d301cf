apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata:
  name: ecrrepositories
spec:
  kind: ECRRepository
  shortNames: [ecr, repository]
  description: A private, encrypted ECR repository for container images.
  stateful: true
  fields:
    repositoryName:
      type: string
      reach: own
      defaultFrom: object.name
      pattern: '^[a-z0-9]+((\.|_|__|-+)[a-z0-9]+)*(/[a-z0-9]+((\.|_|__|-+)[a-z0-9]+)*)*$'
      minLength: 2
      maxLength: 256
      example: shop/checkout
      description: The repository's name in AWS. The default is the object's name. Changing it replaces the repository.
    scanOnPush:
      type: boolean
      default: true
      description: Scan each pushed image for known vulnerabilities.
    imageTagMutability:
      type: string
      enum: [MUTABLE, IMMUTABLE]
      default: MUTABLE
      description: IMMUTABLE refuses a push that would move an existing tag.
    lifecycle:
      description: Which images ECR deletes by itself. By default, none.
      fields:
        expireUntaggedAfterDays:
          type: integer
          minimum: 1
          maximum: 36500
          example: 14
          description: Delete images with no tag this many days after their push.
        keepLastImages:
          type: integer
          minimum: 1
          maximum: 100000
          example: 200
          description: Delete all but this many of the newest images, tagged or not.
    emptyOnDelete:
      type: boolean
      default: false
      description: Delete the images with the repository. Otherwise deleting the object waits until it is empty.
    kmsKeyID:
      type: string
      reach: uses
      ref: {kind: KMSKey, output: keyARN, idPattern: '^([0-9a-f-]{36}|mrk-[0-9a-f]{32})$'}
      pattern: '^[A-Za-z0-9:/_-]+$'
      maxLength: 2048
      example: alias/images
      description: >-
        The name of a KMSKey, or the ID, ARN or alias of a key, in place of ECR's own encryption. Changing it replaces the repository, which
        then needs a new repositoryName too.
  rules:
    - scope: object
      rule: >-
        size(self.metadata.name) >= 2 || self.?spec.?repositoryName.orValue('') != '' ||
        self.?spec.?stack.?valuesFrom.hasValue()
      message: a repository's name has at least 2 characters; set spec.repositoryName
  template: |
    AWSTemplateFormatVersion: "2010-09-09"
    Description: An ECR repository
    Resources:
      ECRRepository:
        Type: AWS::ECR::Repository
        Properties:
          RepositoryName: !Ref RepositoryName
          ImageScanningConfiguration: {ScanOnPush: !If [IsScanOnPush, true, false]}
          ImageTagMutability: !Ref ImageTagMutability
          EmptyOnDelete: !Ref EmptyOnDelete
          # ECR encrypts by default. The property is create-only, so spelling that out would replace an adopted repository.
          EncryptionConfiguration: !If [HasKmsKeyID, {EncryptionType: KMS, KmsKey: !Ref KmsKeyID}, !Ref AWS::NoValue]
          # ECR needs the rule for any tag status to come last.
          LifecyclePolicy: !CEL >-
            cel.bind(rules, [
              ?spec.lifecycle.?expireUntaggedAfterDays.optMap(days, {
                'rulePriority': 1,
                'action': {'type': 'expire'},
                'selection': {'tagStatus': 'untagged', 'countType': 'sinceImagePushed', 'countUnit': 'days', 'countNumber': days}}),
              ?spec.lifecycle.?keepLastImages.optMap(count, {
                'rulePriority': 2,
                'action': {'type': 'expire'},
                'selection': {'tagStatus': 'any', 'countType': 'imageCountMoreThan', 'countNumber': count}})
            ], size(rules) > 0 ? optional.of({'LifecyclePolicyText': json({'rules': rules})}) : optional.none())
    Outputs:
      RepositoryName: {Value: !Ref ECRRepository, Description: The repository's name.}
      RepositoryARN: {Value: !GetAtt ECRRepository.Arn, Description: The repository's ARN.}
      RepositoryURL: {Value: !GetAtt ECRRepository.RepositoryUri, Description: What to push to and pull from.}
  outputAliases:
    repositoryARN: [RepositoryArn]
    repositoryURL: [RepositoryUri]
