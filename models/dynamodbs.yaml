apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata:
  name: dynamodbs
spec:
  kind: DynamoDB
  shortNames: [ddb, ddbs, dynamo, dynamotable, dynamotables]
  description: An encrypted DynamoDB table with its global secondary indexes.
  stateful: true
  fields:
    tableName:
      type: string
      reach: own
      defaultFrom: object.name
      pattern: '^[A-Za-z0-9_.-]+$'
      minLength: 3
      maxLength: 255
      example: shop-orders
      description: The table's name in AWS. The default is the object's name. Changing it replaces the table.
    hashAttribute:
      required: true
      description: The partition key. Changing it replaces the table, which then needs a new tableName too.
      fields:
        name: {type: string, required: true, minLength: 1, maxLength: 255, example: customerID, description: The attribute's name.}
        type: &attributeType {type: string, enum: [S, "N", B], default: S, description: 'The type: S (string), "N" (number, in quotes) or B (binary).'}
    rangeAttribute:
      description: The sort key, if any. Changing it replaces the table, which then needs a new tableName too.
      fields:
        name: {type: string, maxLength: 255, example: createdAt, description: The attribute's name.}
        type: *attributeType
    billingMode:
      type: string
      enum: [PROVISIONED, PAY_PER_REQUEST]
      default: PROVISIONED
      description: PAY_PER_REQUEST is on-demand billing, and ignores all capacity units.
    readCapacityUnits: {type: integer, default: 5, minimum: 1, description: Provisioned reads per second.}
    writeCapacityUnits: {type: integer, default: 5, minimum: 1, description: Provisioned writes per second.}
    globalSecondaryIndexes:
      description: Other keys to query by. DynamoDB adds or removes one index per update, so wait for Ready in between.
      maxItems: 20
      key: name
      example: [{name: by-status, hashAttribute: {name: status}}]
      items:
        rules:
          - rule: (self.projection == 'INCLUDE') == (has(self.nonKeyAttributes) && size(self.nonKeyAttributes) > 0)
            message: projection INCLUDE and nonKeyAttributes go together
          - rule: "!has(self.rangeAttribute) || self.rangeAttribute.name != self.hashAttribute.name"
            message: an index's two keys must be different attributes
        fields:
          name:
            type: string
            required: true
            pattern: '^[A-Za-z0-9_.-]+$'
            minLength: 3
            maxLength: 255
            example: by-status
            description: The index's name.
          hashAttribute:
            required: true
            description: The index's partition key. To change it, add an index of another name.
            fields:
              name: {type: string, required: true, minLength: 1, maxLength: 255, example: status, description: The attribute's name.}
              type: *attributeType
          rangeAttribute:
            description: The index's sort key, if any.
            fields:
              name: {type: string, required: true, minLength: 1, maxLength: 255, example: createdAt, description: The attribute's name.}
              type: *attributeType
          projection:
            type: string
            enum: [ALL, KEYS_ONLY, INCLUDE]
            default: ALL
            description: Which attributes the index copies.
          nonKeyAttributes:
            maxItems: 20
            uniqueItems: true
            items: {type: string, minLength: 1, maxLength: 255}
            example: [total]
            description: The attributes that projection INCLUDE copies besides the keys.
          readCapacityUnits: {type: integer, minimum: 1, example: 10, description: Provisioned reads per second. The default is the table's.}
          writeCapacityUnits: {type: integer, minimum: 1, example: 10, description: Provisioned writes per second. The default is the table's.}
    timeToLiveAttribute:
      type: string
      maxLength: 255
      example: expiresAt
      description: The attribute that holds the time, in seconds since 1970, after which an item is deleted.
    timeToLiveEnabled:
      type: boolean
      default: true
      description: >-
        Set it to false, and wait for Ready, before you change or remove timeToLiveAttribute. DynamoDB allows one such
        change an hour. Ignored without timeToLiveAttribute.
    streamViewType:
      type: string
      enum: [KEYS_ONLY, NEW_IMAGE, OLD_IMAGE, NEW_AND_OLD_IMAGES]
      example: NEW_AND_OLD_IMAGES
      description: Turns the stream of changes on, and says what each record holds.
    pointInTimeRecovery:
      type: boolean
      default: false
      description: Keep continuous backups of the last 35 days.
    deletionProtection:
      type: boolean
      default: false
      protectsDeletion: true
      description: Have DynamoDB refuse to delete the table. A deleted object waits, with its stack whole, until you set this to false.
    tableClass:
      type: string
      enum: [STANDARD, STANDARD_INFREQUENT_ACCESS]
      example: STANDARD_INFREQUENT_ACCESS
      description: Infrequent access costs less to store and more to read and write. DynamoDB's default is STANDARD.
    kmsKeyID:
      type: string
      reach: uses
      ref: {kind: KMSKey, output: keyARN, idPattern: '^([0-9a-f-]{36}|mrk-[0-9a-f]{32})$'}
      pattern: '^[A-Za-z0-9:/_-]+$'
      maxLength: 2048
      example: alias/orders
      description: The name of a KMSKey, or the ID, ARN or alias of a key, in place of the key that DynamoDB owns.
  rules:
    - scope: object
      rule: >-
        size(self.metadata.name) >= 3 || self.?spec.?tableName.orValue('') != '' ||
        self.?spec.?stack.?valuesFrom.hasValue()
      message: a table's name has at least 3 characters; set spec.tableName
    - rule: self.?rangeAttribute.?name.orValue('') != self.hashAttribute.name
      message: hashAttribute and rangeAttribute must be different attributes
      fieldPath: .rangeAttribute
    - rule: >-
        !has(self.globalSecondaryIndexes) || self.globalSecondaryIndexes.all(i,
        (i.hashAttribute.name != self.hashAttribute.name || self.hashAttribute.type in ['', i.hashAttribute.type]) &&
        (i.hashAttribute.name != self.?rangeAttribute.?name.orValue('') || self.rangeAttribute.type in ['', i.hashAttribute.type]) &&
        (!has(i.rangeAttribute) ||
        (i.rangeAttribute.name != self.hashAttribute.name || self.hashAttribute.type in ['', i.rangeAttribute.type]) &&
        (i.rangeAttribute.name != self.?rangeAttribute.?name.orValue('') || self.rangeAttribute.type in ['', i.rangeAttribute.type])))
      message: an attribute must have the same type in an index as in the table's key
      fieldPath: .globalSecondaryIndexes
    - rule: >-
        !has(self.globalSecondaryIndexes) || self.globalSecondaryIndexes.all(i, self.globalSecondaryIndexes.all(j,
        (i.hashAttribute.name != j.hashAttribute.name || i.hashAttribute.type == j.hashAttribute.type) &&
        (!has(j.rangeAttribute) ||
        (i.hashAttribute.name != j.rangeAttribute.name || i.hashAttribute.type == j.rangeAttribute.type) &&
        (!has(i.rangeAttribute) || i.rangeAttribute.name != j.rangeAttribute.name || i.rangeAttribute.type == j.rangeAttribute.type))))
      message: an attribute must have the same type in every index
      fieldPath: .globalSecondaryIndexes
    - scope: step
      rule: >-
        (has(self.tableName) && (!has(oldSelf.tableName) || self.tableName != oldSelf.tableName)) ||
        (!has(self.globalSecondaryIndexes) ? 0 : size(self.globalSecondaryIndexes.filter(i,
        !has(oldSelf.globalSecondaryIndexes) || !oldSelf.globalSecondaryIndexes.exists(o, o.name == i.name)))) +
        (!has(oldSelf.globalSecondaryIndexes) ? 0 : size(oldSelf.globalSecondaryIndexes.filter(o,
        !has(self.globalSecondaryIndexes) || !self.globalSecondaryIndexes.exists(i, o.name == i.name)))) <= 1
      message: DynamoDB adds or removes one index per update; make one change, wait for Ready, then make the next
      fieldPath: .globalSecondaryIndexes
    - scope: step
      rule: >-
        (has(self.tableName) && (!has(oldSelf.tableName) || self.tableName != oldSelf.tableName)) ||
        !has(self.globalSecondaryIndexes) || !has(oldSelf.globalSecondaryIndexes) ||
        self.globalSecondaryIndexes.all(i, oldSelf.globalSecondaryIndexes.all(o, o.name != i.name ||
        o.hashAttribute.name == i.hashAttribute.name && o.hashAttribute.type == i.hashAttribute.type &&
        (has(o.rangeAttribute) ? has(i.rangeAttribute) && o.rangeAttribute.name == i.rangeAttribute.name &&
        o.rangeAttribute.type == i.rangeAttribute.type : !has(i.rangeAttribute)) && o.projection == i.projection &&
        (o.projection != 'INCLUDE' || size(o.nonKeyAttributes) == size(i.nonKeyAttributes) &&
        o.nonKeyAttributes.all(a, a in i.nonKeyAttributes))))
      message: DynamoDB cannot change an index's keys or projection; add an index of another name, wait for Ready, then remove this one
      fieldPath: .globalSecondaryIndexes
    - scope: step
      rule: >-
        !has(oldSelf.timeToLiveAttribute) || oldSelf.timeToLiveAttribute == '' || !oldSelf.timeToLiveEnabled ||
        (has(self.timeToLiveAttribute) && self.timeToLiveAttribute == oldSelf.timeToLiveAttribute) ||
        (has(self.tableName) && (!has(oldSelf.tableName) || self.tableName != oldSelf.tableName))
      message: DynamoDB needs the old attribute to stop expiry; set timeToLiveEnabled to false, wait for Ready, then make this change
      fieldPath: .timeToLiveAttribute
  template: |
    AWSTemplateFormatVersion: "2010-09-09"
    Description: A DynamoDB table
    Conditions:
      Provisioned: !Equals [!Ref BillingMode, PROVISIONED]
    Resources:
      DynamoDBTable:
        Type: AWS::DynamoDB::Table
        Properties:
          TableName: !Ref TableName
          KeySchema: !If
            - HasRangeAttributeName
            - - &hashKey {AttributeName: !Ref HashAttributeName, KeyType: HASH}
              - {AttributeName: !Ref RangeAttributeName, KeyType: RANGE}
            - [*hashKey]
          # Exactly the attributes that some key uses, each once.
          AttributeDefinitions: !If
            - HasRangeAttributeName
            - - &hashAttribute {AttributeName: !Ref HashAttributeName, AttributeType: !Ref HashAttributeType}
              - {AttributeName: !Ref RangeAttributeName, AttributeType: !Ref RangeAttributeType}
              - &indexAttributes
                Fn::Each: >-
                  a in (spec.globalSecondaryIndexes.map(i, [i.hashAttribute.name, i.hashAttribute.type]) +
                  spec.globalSecondaryIndexes.map(i, has(i.rangeAttribute), [i.rangeAttribute.name, i.rangeAttribute.type]))
                  .filter(a, a[0] != spec.hashAttribute.name && a[0] != spec.rangeAttribute.?name.orValue('')).distinct()
                AttributeName: !CEL a[0]
                AttributeType: !CEL a[1]
            - [*hashAttribute, *indexAttributes]
          BillingMode: !Ref BillingMode
          ProvisionedThroughput: !If
            - Provisioned
            - {ReadCapacityUnits: !Ref ReadCapacityUnits, WriteCapacityUnits: !Ref WriteCapacityUnits}
            - !Ref AWS::NoValue
          GlobalSecondaryIndexes:
            - Fn::Each: i in spec.globalSecondaryIndexes
              IndexName: !CEL i.name
              KeySchema:
                - {AttributeName: !CEL i.hashAttribute.name, KeyType: HASH}
                - Fn::Each: "name in has(i.rangeAttribute) ? [i.rangeAttribute.name] : []"
                  AttributeName: !CEL name
                  KeyType: RANGE
              Projection:
                ProjectionType: !CEL i.projection
                NonKeyAttributes: !CEL i.?nonKeyAttributes
              ProvisionedThroughput: !If
                - Provisioned
                - ReadCapacityUnits: !CEL i.?readCapacityUnits.orValue(spec.readCapacityUnits)
                  WriteCapacityUnits: !CEL i.?writeCapacityUnits.orValue(spec.writeCapacityUnits)
                - !Ref AWS::NoValue
          TimeToLiveSpecification: !If
            - HasTimeToLiveAttribute
            - {Enabled: !Ref TimeToLiveEnabled, AttributeName: !Ref TimeToLiveAttribute}
            - !Ref AWS::NoValue
          StreamSpecification: !If [HasStreamViewType, {StreamViewType: !Ref StreamViewType}, !Ref AWS::NoValue]
          PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: !Ref PointInTimeRecovery}
          DeletionProtectionEnabled: !If [IsDeletionProtection, true, false]
          TableClass: !Ref TableClass
          SSESpecification: !If
            - HasKmsKeyID
            - {SSEEnabled: true, SSEType: KMS, KMSMasterKeyId: !Ref KmsKeyID}
            - !Ref AWS::NoValue
    Outputs:
      TableName: {Value: !Ref DynamoDBTable, Description: The table's name.}
      TableARN: {Value: !GetAtt DynamoDBTable.Arn, Description: The table's ARN.}
      StreamARN:
        Condition: HasStreamViewType
        Value: !GetAtt DynamoDBTable.StreamArn
        Description: The stream's ARN, if there is a stream.
      KmsKeyID: {Condition: HasKmsKeyID, Value: !Ref KmsKeyID, Description: "The KMS key, if one was given."}
  outputAliases:
    tableARN: [TableArn]
  publish:
    configMap:
      allOutputs: true
      keys: {region: region}
