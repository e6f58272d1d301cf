apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata:
  name: podidentities
spec:
  kind: PodIdentity
  shortNames: [podid]
  description: >-
    Gives the pods of one service account access to the buckets, queues, topics, tables, databases and keys of their own
    namespace, through an IAM role and an EKS Pod Identity association. The cluster needs the Pod Identity agent, and only
    pods that start afterwards get the role. IAM takes 10,240 characters of policy for a role, enough for about 40 grants.
  fields:
    serviceAccountName:
      type: string
      reach: own
      defaultFrom: object.name
      pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'
      maxLength: 253
      example: checkout
      description: The service account in this namespace, which can have one PodIdentity. The default is the object's name.
    clusterName:
      type: string
      reach: cluster
      defaultFrom: object.clusterName
      pattern: '^[0-9A-Za-z][A-Za-z0-9_-]*$'
      maxLength: 100
      example: production
      description: The EKS cluster that the pods run in. The default is the operator's --cluster-name.
    buckets:
      description: The buckets to grant.
      maxItems: 20
      key: name
      example: [{name: invoices, access: ReadWrite}]
      items:
        fields:
          name:
            type: string
            required: true
            ref: {kind: S3Bucket, output: bucketARN, allowARN: false, dropWhenGone: true}
            pattern: &objectName '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'
            maxLength: 253
            example: invoices
            description: The name of an S3Bucket in this namespace.
          access:
            type: string
            enum: [Read, ReadWrite]
            default: Read
            description: Read lists and gets objects. ReadWrite also puts and deletes them.
          kmsKeyID:
            type: string
            unused: true
            from: {field: name, output: kmsKeyID}
            description: The bucket's KMS key, if it has one.
    queues:
      description: The queues to grant.
      maxItems: 20
      key: name
      example: [{name: orders, access: ReadWrite}]
      items:
        fields:
          name:
            type: string
            required: true
            ref: {kind: SQSQueue, output: queueARN, allowARN: false, dropWhenGone: true}
            pattern: *objectName
            maxLength: 253
            example: orders
            description: The name of an SQSQueue in this namespace.
          access:
            type: string
            enum: [Read, Write, ReadWrite]
            default: Read
            description: Read consumes messages, which includes deleting them. Write sends them.
          kmsKeyID:
            type: string
            unused: true
            from: {field: name, output: kmsKeyID}
            description: The queue's KMS key, if it has one.
    topics:
      description: The topics to grant.
      maxItems: 20
      key: name
      example: [{name: order-events, access: ReadWrite}]
      items:
        fields:
          name:
            type: string
            required: true
            ref: {kind: SNSTopic, output: topicARN, allowARN: false, dropWhenGone: true}
            pattern: *objectName
            maxLength: 253
            example: order-events
            description: The name of an SNSTopic in this namespace.
          access:
            type: string
            enum: [Read, ReadWrite]
            default: Read
            description: Read sees the topic's attributes and subscriptions. ReadWrite also publishes.
          kmsKeyID:
            type: string
            from: {field: name, output: kmsKeyID}
            description: The topic's KMS key, if it has one.
    tables:
      description: The tables to grant.
      maxItems: 20
      key: name
      example: [{name: orders, access: ReadWrite}]
      items:
        fields:
          name:
            type: string
            required: true
            ref: {kind: DynamoDB, output: tableARN, allowARN: false, dropWhenGone: true}
            pattern: *objectName
            maxLength: 253
            example: orders
            description: The name of a DynamoDB in this namespace.
          access:
            type: string
            enum: [Read, ReadWrite]
            default: Read
            description: Read gets, queries and scans the table, its indexes and its stream. ReadWrite also changes items.
          kmsKeyID:
            type: string
            from: {field: name, output: kmsKeyID}
            description: The table's KMS key, if it has one.
    deadLetterQueues:
      description: The queues whose dead-letter queues to grant.
      maxItems: 20
      key: name
      example: [{name: orders}]
      items:
        fields:
          name:
            type: string
            required: true
            ref: {kind: SQSQueue, output: deadLetterQueueARN, allowARN: false, dropWhenGone: true}
            pattern: *objectName
            maxLength: 253
            example: orders
            description: The name of an SQSQueue in this namespace that has usedeadletterQueue.
          access:
            type: string
            enum: [Read, Write, ReadWrite]
            default: Read
            description: Read consumes messages, which includes deleting them. Write sends them.
    databases:
      description: The RDS instances to grant.
      maxItems: 10
      key: name
      example: [{name: ledger, users: [app]}]
      items:
        rules: &databaseRules
          - rule: self.masterSecret || has(self.users) && size(self.users) > 0
            message: grant something; list users, or set masterSecret to true
        fields:
          name:
            type: string
            required: true
            ref: {kind: RDSInstance, output: instanceARN, allowARN: false, dropWhenGone: true}
            pattern: *objectName
            maxLength: 253
            example: ledger
            description: The name of an RDSInstance in this namespace.
          users: &users
            maxItems: 5
            uniqueItems: true
            items: {type: string, pattern: '^[A-Za-z_][A-Za-z0-9_.-]*$', maxLength: 63}
            example: [app]
            description: The database users as whom pods may sign in with an IAM token. The database needs iamAuthentication.
          masterSecret: &masterSecret
            type: boolean
            default: false
            description: Let pods read the administrator's password from Secrets Manager, where RDS keeps it if there is no masterPassword.
          connectARN: &connectARN {type: string, from: {field: name, output: connectARN}, description: The start of each user's ARN.}
          secretARN: &secretARN {type: string, from: {field: name, output: masterSecretARN}, description: The secret that RDS manages.}
    auroraClusters:
      description: The Aurora clusters to grant.
      maxItems: 10
      key: name
      example: [{name: orders, users: [app]}]
      items:
        rules: *databaseRules
        fields:
          name:
            type: string
            required: true
            ref: {kind: AuroraCluster, output: clusterARN, allowARN: false, dropWhenGone: true}
            pattern: *objectName
            maxLength: 253
            example: orders
            description: The name of an AuroraCluster in this namespace.
          users: *users
          masterSecret: *masterSecret
          connectARN: *connectARN
          secretARN: *secretARN
    keys:
      description: The keys that pods call KMS with themselves. The key of a granted bucket, queue, topic or table needs no entry.
      maxItems: 20
      key: name
      example: [{name: tokens, access: ReadWrite}]
      items:
        fields:
          name:
            type: string
            required: true
            ref: {kind: KMSKey, output: keyARN, allowARN: false, dropWhenGone: true}
            pattern: *objectName
            maxLength: 253
            example: tokens
            description: The name of a KMSKey in this namespace.
          access:
            type: string
            enum: [Read, Write, ReadWrite]
            default: Read
            description: Read decrypts. Write encrypts, and makes data keys.
    arns:
      description: Resources that no object of this namespace stands for. If one has a key of its own, list that too, with ReadWrite if pods write.
      maxItems: 20
      key: arn
      example: [{arn: "arn:aws:s3:::example-shared-catalog"}]
      items:
        fields:
          arn:
            type: string
            required: true
            reach: grants
            pattern: '^arn:[a-z-]+:(s3:::[a-z0-9.-]+(/[A-Za-z0-9/_.=-]*\*?)?|kms:[a-z0-9-]+:[0-9]{12}:key/[A-Za-z0-9-]+|(dynamodb|events|kinesis|lambda|sns|sqs):[a-z0-9-]+:[0-9]{12}:[A-Za-z0-9/:_.-]+|(secretsmanager|ssm):[a-z0-9-]+:[0-9]{12}:[A-Za-z0-9/:_.+=@!-]+\*?)$'
            maxLength: 512
            example: arn:aws:s3:::example-shared-catalog
            description: >-
              A bucket or its objects, a table, event bus, stream, key, function, topic, queue, secret or SSM parameter. The ARN of
              objects, secrets and parameters may end in *. Listing objects takes the whole bucket.
          access:
            type: string
            enum: [Read, Write, ReadWrite]
            default: Read
            description: Read gets or consumes data. Write puts, sends or deletes data, or invokes a function. Neither changes settings.
  rules:
    - scope: render
      rule: spec.databases.all(d, !has(d.users) || has(d.connectARN)) && spec.auroraClusters.all(d, !has(d.users) || has(d.connectARN))
      message: >-
        a database with users lacks the output connectARN; set iamAuthentication on it, or update it with aws-operator retry if it is Outdated
    - scope: render
      rule: spec.databases.all(d, !d.masterSecret || has(d.secretARN)) && spec.auroraClusters.all(d, !d.masterSecret || has(d.secretARN))
      message: a database with a masterPassword has no secret in Secrets Manager; remove masterSecret, and give pods its Kubernetes Secret
  template: |
    AWSTemplateFormatVersion: "2010-09-09"
    Description: An IAM role for the pods of one service account
    Resources:
      Role:
        Type: AWS::IAM::Role
        Properties:
          Description: !Sub Pods of service account ${ServiceAccountName} in namespace ${Namespace}
          AssumeRolePolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Principal: {Service: pods.eks.amazonaws.com}
                Action: ["sts:AssumeRole", "sts:TagSession"]
                Condition:
                  StringEquals:
                    aws:RequestTag/eks-cluster-arn: !Sub arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:cluster/${ClusterName}
                    aws:RequestTag/kubernetes-namespace: !Ref Namespace
                    aws:RequestTag/kubernetes-service-account: !Ref ServiceAccountName
          # Each statement takes all its ARNs at once, since a role's inline policies share 10,240 characters.
          Policies:
            - Fn::Each: buckets in [spec.buckets].filter(l, size(l) > 0)
              PolicyName: Buckets
              PolicyDocument:
                Version: "2012-10-17"
                Statement:
                  - Effect: Allow
                    Action: ["s3:GetBucketLocation", "s3:ListBucket", "s3:ListBucketVersions"]
                    Resource: !CEL buckets.map(b, b.name)
                  - Effect: Allow
                    Action: ["s3:GetObject", "s3:GetObjectTagging", "s3:GetObjectVersion"]
                    Resource: !CEL buckets.map(b, b.name + '/*')
                  - Fn::Each: arns in [buckets.map(b, b.access == 'ReadWrite', b.name + '/*')].filter(l, size(l) > 0)
                    Effect: Allow
                    Action:
                      - s3:AbortMultipartUpload
                      - s3:DeleteObject
                      - s3:ListMultipartUploadParts
                      - s3:PutObject
                      - s3:PutObjectTagging
                    Resource: !CEL arns
                  # A key may be an alias, which a policy cannot name: the encryption context confines the grant instead.
                  # A bucket or queue without a key gets it too, for what was stored while it had one.
                  - Effect: Allow
                    Action: !CEL "buckets.all(b, b.access == 'Read') ? ['kms:Decrypt'] : ['kms:Decrypt', 'kms:GenerateDataKey']"
                    Resource: &keys !Sub arn:${AWS::Partition}:kms:*:*:key/*
                    Condition:
                      StringLike:
                        kms:ViaService: s3.*
                        kms:EncryptionContext:aws:s3:arn: !CEL buckets.map(b, b.name) + buckets.map(b, b.name + '/*')
            - Fn::Each: queues in [spec.queues].filter(l, size(l) > 0)
              PolicyName: Queues
              PolicyDocument: &queuePolicy
                Version: "2012-10-17"
                Statement:
                  - Effect: Allow
                    Action: ["sqs:GetQueueAttributes", "sqs:GetQueueUrl"]
                    Resource: !CEL queues.map(q, q.name)
                    # Another team may later make a resource of the same name. IfExists is for accounts in which a service shows IAM no tags.
                    Condition: &owned
                      StringEqualsIfExists:
                        aws:ResourceTag/ClusterName: !CEL object.clusterName
                        aws:ResourceTag/Namespace: !Ref Namespace
                  - Fn::Each: arns in [queues.map(q, q.access != 'Write', q.name)].filter(l, size(l) > 0)
                    Effect: Allow
                    Action: ["sqs:ChangeMessageVisibility", "sqs:DeleteMessage", "sqs:ReceiveMessage"]
                    Resource: !CEL arns
                    Condition: *owned
                  - Fn::Each: arns in [queues.map(q, q.access != 'Read', q.name)].filter(l, size(l) > 0)
                    Effect: Allow
                    Action: ["sqs:SendMessage"]
                    Resource: !CEL arns
                    Condition: *owned
                  - Effect: Allow
                    Action: !CEL "queues.all(q, q.access == 'Read') ? ['kms:Decrypt'] : ['kms:Decrypt', 'kms:GenerateDataKey']"
                    Resource: *keys
                    Condition:
                      StringLike: {kms:ViaService: sqs.*}
                      StringEquals: {"kms:EncryptionContext:aws:sqs:arn": !CEL "queues.map(q, q.name)"}
            - Fn::Each: queues in [spec.deadLetterQueues].filter(l, size(l) > 0)
              PolicyName: DeadLetterQueues
              PolicyDocument: *queuePolicy
            - Fn::Each: topics in [spec.topics].filter(l, size(l) > 0)
              PolicyName: Topics
              PolicyDocument:
                Version: "2012-10-17"
                Statement:
                  - Effect: Allow
                    Action: ["sns:GetTopicAttributes", "sns:ListSubscriptionsByTopic"]
                    Resource: !CEL topics.map(t, t.name)
                    Condition: *owned
                  - Fn::Each: arns in [topics.map(t, t.access == 'ReadWrite', t.name)].filter(l, size(l) > 0)
                    Effect: Allow
                    Action: ["sns:Publish"]
                    Resource: !CEL arns
                    Condition: *owned
                  - Fn::Each: arns in [topics.map(t, has(t.kmsKeyID) && t.access == 'ReadWrite', t.name)].filter(l, size(l) > 0)
                    Effect: Allow
                    Action: ["kms:Decrypt", "kms:GenerateDataKey"]
                    Resource: *keys
                    Condition:
                      StringLike: {kms:ViaService: sns.*}
                      StringEquals: {"kms:EncryptionContext:aws:sns:topicArn": !CEL arns}
            - Fn::Each: tables in [spec.tables].filter(l, size(l) > 0)
              PolicyName: Tables
              PolicyDocument:
                Version: "2012-10-17"
                Statement:
                  - Effect: Allow
                    Action:
                      - dynamodb:BatchGetItem
                      - dynamodb:ConditionCheckItem
                      - dynamodb:DescribeTable
                      - dynamodb:GetItem
                      - dynamodb:PartiQLSelect
                      - dynamodb:Query
                      - dynamodb:Scan
                    Resource: !CEL tables.map(t, t.name) + tables.map(t, t.name + '/index/*')
                    Condition: *owned
                  - Effect: Allow
                    Action: ["dynamodb:DescribeStream", "dynamodb:GetRecords", "dynamodb:GetShardIterator"]
                    Resource: !CEL tables.map(t, t.name + '/stream/*')
                    Condition: *owned
                  - Fn::Each: arns in [tables.map(t, t.access == 'ReadWrite', t.name)].filter(l, size(l) > 0)
                    Effect: Allow
                    Action:
                      - dynamodb:BatchWriteItem
                      - dynamodb:DeleteItem
                      - dynamodb:PartiQLDelete
                      - dynamodb:PartiQLInsert
                      - dynamodb:PartiQLUpdate
                      - dynamodb:PutItem
                      - dynamodb:UpdateItem
                    Resource: !CEL arns
                    Condition: *owned
                  - Fn::Each: arns in [tables.map(t, has(t.kmsKeyID), t.name)].filter(l, size(l) > 0)
                    Effect: Allow
                    Action: ["kms:Decrypt"]
                    Resource: *keys
                    Condition:
                      StringLike: {kms:ViaService: dynamodb.*}
                      StringEquals:
                        kms:EncryptionContext:aws:dynamodb:tableName: !CEL arns.map(arn, arn.substring(arn.lastIndexOf('/') + 1))
                        kms:EncryptionContext:aws:dynamodb:subscriberId: !Ref AWS::AccountId
            # No later database, secret or key gets one of these ARNs, so they need no owner tags.
            - Fn::Each: databases in [spec.databases].filter(l, size(l) > 0)
              PolicyName: Databases
              PolicyDocument: &databasePolicy
                Version: "2012-10-17"
                Statement:
                  - Fn::Each: arns in [databases.map(d, d.users.map(user, d.connectARN + '/' + user)).flatten()].filter(l, size(l) > 0)
                    Effect: Allow
                    Action: ["rds-db:connect"]
                    Resource: !CEL arns
                  - Fn::Each: arns in [databases.map(d, d.masterSecret, d.secretARN)].filter(l, size(l) > 0)
                    Effect: Allow
                    Action: ["secretsmanager:DescribeSecret", "secretsmanager:GetSecretValue"]
                    Resource: !CEL arns
            - Fn::Each: databases in [spec.auroraClusters].filter(l, size(l) > 0)
              PolicyName: AuroraClusters
              PolicyDocument: *databasePolicy
            - Fn::Each: keys in [spec.keys].filter(l, size(l) > 0)
              PolicyName: Keys
              PolicyDocument:
                Version: "2012-10-17"
                Statement:
                  - Fn::Each: arns in [keys.map(k, k.access != 'Write', k.name)].filter(l, size(l) > 0)
                    Effect: Allow
                    Action: ["kms:Decrypt", "kms:DescribeKey"]
                    Resource: !CEL arns
                  - Fn::Each: arns in [keys.map(k, k.access != 'Read', k.name)].filter(l, size(l) > 0)
                    Effect: Allow
                    Action: ["kms:DescribeKey", "kms:Encrypt", "kms:GenerateDataKey", "kms:GenerateDataKeyWithoutPlaintext"]
                    Resource: !CEL arns
            - Fn::Each: entries in [spec.arns].filter(l, size(l) > 0)
              PolicyName: Outside
              PolicyDocument:
                Version: "2012-10-17"
                Statement:
                  - Fn::Each: a in entries
                    Effect: Allow
                    # Each row is a service, what Read may do, and what Write may do.
                    Action: !CEL >-
                      [
                        ['dynamodb', 'BatchGetItem ConditionCheckItem DescribeTable GetItem Query Scan', 'BatchWriteItem DeleteItem PutItem UpdateItem'],
                        ['events', 'DescribeEventBus', 'PutEvents'],
                        ['kinesis', 'DescribeStream DescribeStreamSummary GetRecords GetShardIterator ListShards', 'PutRecord PutRecords'],
                        ['kms', 'Decrypt DescribeKey', 'Encrypt GenerateDataKey'],
                        ['lambda', 'GetFunctionConfiguration', 'InvokeFunction'],
                        ['s3', 'GetBucketLocation GetObject GetObjectVersion ListBucket', 'AbortMultipartUpload DeleteObject PutObject'],
                        ['secretsmanager', 'DescribeSecret GetSecretValue', 'PutSecretValue'],
                        ['sns', 'GetTopicAttributes', 'Publish'],
                        ['sqs', 'ChangeMessageVisibility DeleteMessage GetQueueAttributes GetQueueUrl ReceiveMessage', 'GetQueueUrl SendMessage'],
                        ['ssm', 'GetParameter GetParameters', 'PutParameter']
                      ].filter(row, a.arn.split(':')[?2].orValue('') == row[0]).map(row,
                        ((a.access == 'Write' ? [] : row[1].split(' ')) + (a.access == 'Read' ? [] : row[2].split(' '))).map(action, row[0] + ':' + action)
                      ).flatten().distinct()
                    Resource: !CEL >-
                      [a.arn] + (a.arn.matches('^arn:[^:]+:s3:::[^/]+$') ? [a.arn + '/*'] : a.arn.matches(':table/[^/]+$') ? [a.arn + '/index/*'] : [])
      Association:
        Type: AWS::EKS::PodIdentityAssociation
        Properties:
          ClusterName: !Ref ClusterName
          Namespace: !Ref Namespace
          ServiceAccount: !Ref ServiceAccountName
          RoleArn: !GetAtt Role.Arn
    Outputs:
      RoleARN: {Value: !GetAtt Role.Arn, Description: The ARN of the pods' role.}
      RoleName: {Value: !Ref Role, Description: The name of the pods' role.}
      AssociationARN: {Value: !Ref Association, Description: The association's ARN.}
