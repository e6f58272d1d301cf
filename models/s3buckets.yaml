apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata:
  name: s3buckets
spec:
  kind: S3Bucket
  shortNames: [s3, bucket, buckets]
  description: A private, encrypted S3 bucket. The bucket and its contents stay in AWS when the object is deleted.
  stateful: true
  fields:
    bucketName:
      type: string
      reach: own
      defaultFrom: object.name
      pattern: '^[a-z0-9][a-z0-9.-]*[a-z0-9]$'
      minLength: 3
      maxLength: 63
      example: example-shop-invoices
      description: >-
        The bucket's name, unique among all AWS accounts. The default is the object's name. Changing it makes a new,
        empty bucket and leaves the old one, without its bucket policy.
    versioning:
      type: boolean
      parameter: EnableVersioning
      default: false
      description: Keep every version of every object.
    accessControl:
      type: string
      parameter: BucketAccessControl
      enum: [Private, PublicRead, LogDeliveryWrite, BucketOwnerRead, BucketOwnerFullControl, PublicReadWrite, AuthenticatedRead, AwsExecRead]
      default: Private
      description: >-
        Access by bucket policy; no ACL is set. PublicRead lets anyone read objects, and LogDeliveryWrite lets S3 write
        this account's access logs. The two BucketOwner values mean Private. The rest need an override template.
    requireTLS:
      type: boolean
      default: false
      description: >-
        Refuse requests over plain HTTP, by bucket policy. When the object is deleted this stays with the bucket, and
        what accessControl granted does not.
    kmsKeyID:
      type: string
      reach: uses
      ref: {kind: KMSKey, output: keyARN, idPattern: '^([0-9a-f-]{36}|mrk-[0-9a-f]{32})$'}
      pattern: '^[A-Za-z0-9:/_-]+$'
      maxLength: 2048
      example: alias/invoices
      description: The name of a KMSKey, or the ID, ARN or alias of a key, for new objects, in place of S3's own encryption.
    logging:
      description: Access logs.
      fields:
        enabled:
          type: boolean
          parameter: EnableLogging
          default: false
          description: >-
            Write access logs to a second bucket, named like this one with "logging" appended. That bucket stays when
            this is switched off, and must be deleted before it is switched on again.
        prefix: {type: string, default: Archive, maxLength: 512, description: The start of each log object's key.}
    website:
      description: Static website hosting, over plain HTTP.
      fields:
        enabled:
          type: boolean
          parameter: EnableStaticSite
          default: false
          description: Serve the bucket as a website. Anyone can then read every object.
        indexPage:
          type: string
          parameter: StaticSiteIndex
          default: index.html
          pattern: '^[^/]+$'
          maxLength: 1024
          description: The object served for a folder.
        errorPage:
          type: string
          parameter: StaticSiteError
          default: 500.html
          maxLength: 1024
          description: The object served for an error.
    lifecycleRules:
      description: When objects move to cheaper storage or are deleted. By default, never.
      maxItems: 100
      key: id
      example: [{id: drafts, prefix: drafts/, expirationDays: 30}]
      items:
        rules:
          - rule: >-
              has(self.expirationDays) || has(self.noncurrentVersionExpirationDays) ||
              has(self.abortIncompleteUploadDays) || (has(self.transitions) && size(self.transitions) > 0)
            message: a lifecycle rule needs expirationDays, noncurrentVersionExpirationDays, abortIncompleteUploadDays or transitions
          - rule: "!has(self.expirationDays) || !has(self.transitions) || self.transitions.all(t, t.days < self.expirationDays)"
            message: every transition must come before expirationDays
        fields:
          id: {type: string, required: true, minLength: 1, maxLength: 255, example: drafts, description: The rule's name.}
          prefix: {type: string, maxLength: 1024, example: drafts/, description: The start of the keys that the rule covers. The default is all.}
          expirationDays: {type: integer, minimum: 1, example: 365, description: Delete objects at this age.}
          noncurrentVersionExpirationDays:
            type: integer
            minimum: 1
            example: 30
            description: Delete a version this many days after a newer one replaced it.
          abortIncompleteUploadDays:
            type: integer
            minimum: 1
            example: 7
            description: Discard the parts of uploads that are still unfinished after this many days.
          transitions:
            description: Moves to other storage classes.
            maxItems: 6
            key: storageClass
            example: [{storageClass: GLACIER, days: 90}]
            items:
              rules:
                - rule: "!(self.storageClass in ['STANDARD_IA', 'ONEZONE_IA']) || self.days >= 30"
                  message: S3 moves objects to STANDARD_IA or ONEZONE_IA only after 30 days or more
              fields:
                storageClass:
                  type: string
                  required: true
                  enum: [STANDARD_IA, ONEZONE_IA, INTELLIGENT_TIERING, GLACIER_IR, GLACIER, DEEP_ARCHIVE]
                  example: GLACIER
                  description: The class to move to.
                days: {type: integer, required: true, minimum: 0, example: 90, description: The age at which objects move.}
    corsRules:
      description: Which other sites' pages may call the bucket.
      maxItems: 100
      example: [{allowedOrigins: ["https://shop.example.com"], allowedMethods: [GET]}]
      items:
        fields:
          allowedOrigins:
            required: true
            minItems: 1
            maxItems: 100
            uniqueItems: true
            items: {type: string, pattern: '^[^*]*\*?[^*]*$', minLength: 1, maxLength: 255}
            example: ["https://shop.example.com"]
            description: The origins, each with at most one *.
          allowedMethods:
            required: true
            minItems: 1
            maxItems: 5
            uniqueItems: true
            items: {type: string, enum: [GET, HEAD, PUT, POST, DELETE]}
            example: [GET]
            description: The methods that they may use.
          allowedHeaders:
            maxItems: 100
            uniqueItems: true
            items: {type: string, pattern: '^[^*]*\*?[^*]*$', minLength: 1, maxLength: 255}
            example: ["*"]
            description: The headers that they may send, each with at most one *.
          exposedHeaders:
            maxItems: 100
            uniqueItems: true
            items: {type: string, pattern: '^[^*]+$', maxLength: 255}
            example: [ETag]
            description: The response headers that they may read.
          maxAge: {type: integer, minimum: 0, example: 3600, description: How many seconds a browser may cache the answer.}
    notifications:
      description: >-
        Where S3 reports changes to objects. A queue or topic that is named gets a policy that admits the bucket, beside the
        namespace's other buckets and subscriptions that name it; this replaces a policy made by hand. One given by ARN must admit
        the bucket already. Its KMSKey, if it has one, needs s3 in allowedServices.
      maxItems: 10
      example: [{queue: "arn:aws:sqs:eu-west-1:111122223333:uploads", prefix: incoming/}]
      rules:
        - rule: >-
            self.all(a, self.exists_one(b, (a.prefix.startsWith(b.prefix) || b.prefix.startsWith(a.prefix)) &&
            (a.suffix.endsWith(b.suffix) || b.suffix.endsWith(a.suffix)) &&
            a.events.exists(e, b.events.exists(f, e == f || e.endsWith('*') && f.startsWith(e.replace('*', '')) ||
            f.endsWith('*') && e.startsWith(f.replace('*', ''))))))
          message: S3 sends an event to one place only; give the notifications other events, prefixes or suffixes, or fan out through a topic
      items:
        rules:
          - rule: (self.?queue.orValue('') == '') != (self.?topic.orValue('') == '')
            message: give exactly one of queue and topic
          - rule: "!self.events.exists(e, e.endsWith('*') && self.events.exists(f, f != e && f.startsWith(e.replace('*', ''))))"
            message: one of the events already covers another; remove one
        fields:
          queue:
            type: string
            reach: writes
            ref: {kind: SQSQueue, output: queueARN, attaches: true, peers: {output: bucketARN}}
            pattern: '^arn:[a-z-]+:sqs:[a-z0-9-]+:[0-9]{12}:[A-Za-z0-9_-]+$|^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'
            maxLength: 253
            example: uploads
            description: The name of an SQSQueue in this namespace, or the ARN of a queue. Not a FIFO one.
          topic:
            type: string
            reach: writes
            ref: {kind: SNSTopic, output: topicARN, attaches: true, peers: {output: bucketARN}}
            pattern: '^arn:[a-z-]+:sns:[a-z0-9-]+:[0-9]{12}:[A-Za-z0-9_-]+$|^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'
            maxLength: 512
            example: uploads
            description: The name of an SNSTopic in this namespace, or the ARN of a topic. Not a FIFO one, and not under AWS's own key.
          events:
            minItems: 1
            maxItems: 10
            uniqueItems: true
            default: ["s3:ObjectCreated:*"]
            items:
              type: string
              maxLength: 48
              enum: ["s3:ObjectCreated:*", "s3:ObjectCreated:Put", "s3:ObjectCreated:Post", "s3:ObjectCreated:Copy",
                "s3:ObjectCreated:CompleteMultipartUpload", "s3:ObjectRemoved:*", "s3:ObjectRemoved:Delete",
                "s3:ObjectRemoved:DeleteMarkerCreated", "s3:ObjectRestore:*", "s3:ObjectTagging:*", "s3:LifecycleExpiration:*",
                "s3:LifecycleTransition", "s3:IntelligentTiering", "s3:Replication:*"]
            description: What to report.
          prefix:
            type: string
            default: ""
            pattern: &keyPart '^[^ *]*$'
            maxLength: 1024
            description: The start of the keys to report. S3 has no wildcard here, and wants a space as + and other special characters URL-encoded.
          suffix: {type: string, default: "", pattern: *keyPart, maxLength: 1024, description: "The end of the keys to report, written like prefix."}
          queueURL: {type: string, from: {field: queue, output: queueURL}, description: The URL of the SQSQueue.}
          queueKey: {type: string, unused: true, from: {field: queue, output: kmsKeyID}, description: "The SQSQueue's key, if it has one."}
          namedTopic: {type: string, from: {field: topic, output: topicARN}, description: The ARN of the SNSTopic.}
          topicKey: {type: string, unused: true, from: {field: topic, output: kmsKeyID}, description: "The SNSTopic's key, if it has one."}
          topicEncrypted: {type: string, unused: true, from: {field: topic, spec: encrypted}, description: Whether the SNSTopic is encrypted.}
  rules:
    - scope: render
      rule: "!spec.notifications.exists(n, n.?queue.or(n.?topic).orValue('').endsWith('.fifo'))"
      message: S3 cannot notify a FIFO queue or topic; name a standard one in spec.notifications
    - scope: render
      rule: >-
        !spec.notifications.exists(n, n.?queueKey.or(n.?topicKey).orValue('').contains('alias/aws/') ||
        n.?topicEncrypted.orValue('') == 'true' && !has(n.topicKey))
      message: >-
        S3 cannot notify a queue or topic under AWS's own key, which an SNSTopic has by default; set its kmsKeyID to a KMSKey with
        s3 in allowedServices, or set encrypted to false on the topic
    - scope: object
      rule: >-
        (size(self.metadata.name) >= 3 && size(self.metadata.name) <= 63) ||
        self.?spec.?bucketName.orValue('') != '' || self.?spec.?stack.?valuesFrom.hasValue()
      message: a bucket's name has 3 to 63 characters; set spec.bucketName
    - scope: object
      rule: >-
        !self.?spec.?logging.?enabled.orValue(false) || (self.spec.?bucketName.orValue('') != '' ?
        size(self.spec.bucketName) <= 56 : size(self.metadata.name) <= 56 || self.spec.?stack.?valuesFrom.hasValue())
      message: with logging, a bucket's name has at most 56 characters, since the log bucket appends "logging"; set a shorter spec.bucketName
    - rule: >-
        !has(self.bucketName) || !self.bucketName.matches(
        '[.][.]|^[0-9]+([.][0-9]+){3}$|^(xn--|sthree-|amzn-s3-demo-)|(-s3alias|--ol-s3|[.]mrap|--x-s3|--table-s3)$')
      message: S3 refuses a name with two dots in a row, in the form of an IP address, or with a prefix or suffix that it reserves
      fieldPath: .bucketName
    - rule: >-
        !(self.accessControl in ['PublicReadWrite', 'AuthenticatedRead', 'AwsExecRead']) ||
        self.?cloudFormationTemplateName.orValue('') != ''
      message: this value needs ACLs, which are off; use Private or PublicRead, and grant other access with a PodIdentity
      fieldPath: .accessControl
    - rule: self.?kmsKeyID.orValue('') == '' || !(self.website.enabled || self.accessControl in ['PublicRead', 'LogDeliveryWrite'])
      message: anonymous readers and S3's log delivery cannot use a KMS key; remove kmsKeyID, or keep the bucket private
      fieldPath: .kmsKeyID
    - rule: "!(self.requireTLS && self.website.enabled)"
      message: S3 serves websites over plain HTTP only; remove requireTLS
      fieldPath: .requireTLS
  template: |
    AWSTemplateFormatVersion: "2010-09-09"
    Description: An S3 bucket
    Conditions:
      Public: !Or [!Condition IsEnableStaticSite, !Equals [!Ref BucketAccessControl, PublicRead]]
      ReceivesLogs: !Equals [!Ref BucketAccessControl, LogDeliveryWrite]
      NeedsPolicy: !Or [!Condition Public, !Condition ReceivesLogs, !Condition IsRequireTLS]
    Resources:
      # A bucket kept after a failed create would make every retry fail with "already exists".
      # OwnershipControls is left out: new buckets have ACLs off, and S3 refuses it on an adopted one that has grants.
      S3bucket:
        Type: AWS::S3::Bucket
        DeletionPolicy: RetainExceptOnCreate
        UpdateReplacePolicy: Retain
        # S3 tries each destination when it is given the notifications.
        DependsOn: [QueuePolicy, TopicPolicy]
        Properties:
          BucketName: !Ref BucketName
          BucketEncryption:
            ServerSideEncryptionConfiguration:
              - BucketKeyEnabled: !If [HasKmsKeyID, true, !Ref AWS::NoValue]
                ServerSideEncryptionByDefault:
                  SSEAlgorithm: !If [HasKmsKeyID, "aws:kms", AES256]
                  KMSMasterKeyID: !Ref KmsKeyID
          PublicAccessBlockConfiguration:
            BlockPublicAcls: true
            IgnorePublicAcls: true
            BlockPublicPolicy: !If [Public, false, true]
            RestrictPublicBuckets: !If [Public, false, true]
          VersioningConfiguration: !If [IsEnableVersioning, {Status: Enabled}, !Ref AWS::NoValue]
          LoggingConfiguration: !If
            - IsEnableLogging
            - {DestinationBucketName: !Ref LoggingBucket, LogFilePrefix: !Ref LoggingPrefix}
            - !Ref AWS::NoValue
          WebsiteConfiguration: !If
            - IsEnableStaticSite
            - {IndexDocument: !Ref StaticSiteIndex, ErrorDocument: !Ref StaticSiteError}
            - !Ref AWS::NoValue
          LifecycleConfiguration: !CEL >-
            has(spec.lifecycleRules) ? optional.of({'Rules': spec.lifecycleRules.map(r, {
              'Id': r.id,
              'Status': 'Enabled',
              ?'Prefix': r.?prefix,
              ?'ExpirationInDays': r.?expirationDays,
              ?'NoncurrentVersionExpiration': r.?noncurrentVersionExpirationDays.optMap(days, {'NoncurrentDays': days}),
              ?'AbortIncompleteMultipartUpload': r.?abortIncompleteUploadDays.optMap(days, {'DaysAfterInitiation': days}),
              ?'Transitions': r.?transitions.optMap(all, all.map(t, {'StorageClass': t.storageClass, 'TransitionInDays': t.days}))
            })}) : optional.none()
          CorsConfiguration: !CEL "properties.?CorsRules.optMap(rules, {'CorsRules': rules})"
          NotificationConfiguration: !CEL >-
            spec.?notifications.optMap(all, cel.bind(entries, all.map(n, n.events.map(event, {
              ?'Queue': n.?queue,
              ?'Topic': n.?topic,
              'Event': event,
              ?'Filter': n.prefix + n.suffix == '' ? optional.none() : optional.of({'S3Key': {'Rules':
                [{'Name': 'prefix', 'Value': n.prefix}, {'Name': 'suffix', 'Value': n.suffix}].filter(r, r.Value != '')}})
            })).flatten(), {
              ?'QueueConfigurations': optional.ofNonZeroValue(entries.filter(e, 'Queue' in e)),
              ?'TopicConfigurations': optional.ofNonZeroValue(entries.filter(e, 'Topic' in e))
            }))
      # A queue or topic has one policy. Every bucket and SNSSubscription writes the same one and leaves it behind, so none cuts off another.
      QueuePolicy:
        Fn::Each: "q in spec.notifications.map(n, has(n.queueURL), {'arn': n.queue, 'url': n.queueURL}).distinct()"
        Fn::Key: q.arn
        Type: AWS::SQS::QueuePolicy
        DeletionPolicy: Retain
        UpdateReplacePolicy: Retain
        Properties:
          Queues: [!CEL q.url]
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Fn::Each: >-
                  topics in [object.peers[?q.arn].orValue([]).map(p, p.matches('^arn:[^:]+:sns:'), p.split(':').slice(0, 6).join(':'))]
                  .filter(l, object.isolated && size(l) > 0)
                Sid: TopicsOfThisNamespace
                Effect: Allow
                Principal: {Service: sns.amazonaws.com}
                Action: sqs:SendMessage
                Resource: !CEL q.arn
                Condition:
                  ArnEquals: {aws:SourceArn: !CEL topics.distinct().sort()}
              - Fn::Each: arn in [q.arn].filter(a, !object.isolated && object.peers[?a].orValue([]).exists(p, p.matches('^arn:[^:]+:sns:')))
                Sid: TopicsOfThisAccount
                Effect: Allow
                Principal: {Service: sns.amazonaws.com}
                Action: sqs:SendMessage
                Resource: !CEL arn
                Condition:
                  ArnLike: {aws:SourceArn: !Sub "arn:${AWS::Partition}:sns:*:${AWS::AccountId}:*"}
              - Sid: BucketsOfThisNamespace
                Effect: Allow
                Principal: {Service: s3.amazonaws.com}
                Action: sqs:SendMessage
                Resource: !CEL q.arn
                Condition:
                  ArnEquals:
                    aws:SourceArn:
                      - &thisBucket !Sub arn:${AWS::Partition}:s3:::${BucketName}
                      - {Fn::Each: "p in object.peers[?q.arn].orValue([]).filter(p, p.contains(':s3:::'))", Fn::CEL: p}
                  StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}
      TopicPolicy:
        Fn::Each: arn in spec.notifications.map(n, has(n.namedTopic), n.namedTopic).distinct()
        Type: AWS::SNS::TopicPolicy
        DeletionPolicy: Retain
        UpdateReplacePolicy: Retain
        Properties:
          Topics: [!CEL arn]
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              # What a new topic allows. Alarms and other services of the account publish under it.
              - Sid: ThisAccount
                Effect: Allow
                Principal: {AWS: "*"}
                Action: [sns:AddPermission, sns:DeleteTopic, sns:GetTopicAttributes, sns:ListSubscriptionsByTopic, sns:Publish,
                  sns:RemovePermission, sns:SetTopicAttributes, sns:Subscribe]
                Resource: !CEL arn
                Condition:
                  StringEquals: {AWS:SourceOwner: !Ref AWS::AccountId}
              - Sid: BucketsOfThisNamespace
                Effect: Allow
                Principal: {Service: s3.amazonaws.com}
                Action: sns:Publish
                Resource: !CEL arn
                Condition:
                  ArnEquals:
                    aws:SourceArn: [*thisBucket, {Fn::Each: "p in object.peers[?arn].orValue([])", Fn::CEL: p}]
                  StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}
      # The bucket's one policy, whatever it is for.
      WebsiteBucketPolicy:
        Type: AWS::S3::BucketPolicy
        Condition: NeedsPolicy
        Properties:
          Bucket: !Ref S3bucket
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - !If
                - Public
                - {Sid: PublicRead, Effect: Allow, Principal: "*", Action: "s3:GetObject", Resource: !Sub "${S3bucket.Arn}/*"}
                - !Ref AWS::NoValue
              - !If
                - ReceivesLogs
                - Sid: AccessLogs
                  Effect: Allow
                  Principal: {Service: logging.s3.amazonaws.com}
                  Action: s3:PutObject
                  Resource: !Sub ${S3bucket.Arn}/*
                  Condition:
                    StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}
                - !Ref AWS::NoValue
              - !If
                - IsRequireTLS
                - Sid: RequireTLS
                  Effect: Deny
                  Principal: "*"
                  Action: s3:*
                  Resource: [!GetAtt S3bucket.Arn, !Sub "${S3bucket.Arn}/*"]
                  Condition:
                    Bool: {aws:SecureTransport: "false"}
                - !Ref AWS::NoValue
      LoggingBucket:
        Type: AWS::S3::Bucket
        Condition: IsEnableLogging
        DeletionPolicy: RetainExceptOnCreate
        UpdateReplacePolicy: Retain
        Properties:
          BucketName: !Sub ${BucketName}logging
          BucketEncryption:
            ServerSideEncryptionConfiguration:
              - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
          PublicAccessBlockConfiguration:
            {BlockPublicAcls: true, IgnorePublicAcls: true, BlockPublicPolicy: true, RestrictPublicBuckets: true}
      LoggingBucketPolicy:
        Type: AWS::S3::BucketPolicy
        Condition: IsEnableLogging
        Properties:
          Bucket: !Ref LoggingBucket
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: AccessLogs
                Effect: Allow
                Principal: {Service: logging.s3.amazonaws.com}
                Action: s3:PutObject
                Resource: !Sub ${LoggingBucket.Arn}/*
                Condition:
                  ArnEquals: {aws:SourceArn: !GetAtt S3bucket.Arn}
                  StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}
    Outputs:
      BucketName: {Value: !Ref S3bucket, Description: The bucket's name.}
      BucketARN: {Value: !GetAtt S3bucket.Arn, Description: The bucket's ARN.}
      BucketURL: {Value: !GetAtt S3bucket.RegionalDomainName, Description: The bucket's host name.}
      WebsiteURL: {Value: !GetAtt S3bucket.WebsiteURL, Description: "The website's URL, which answers if website.enabled is true."}
      KmsKeyID: {Condition: HasKmsKeyID, Value: !Ref KmsKeyID, Description: "The KMS key, if one was given."}
  keepOnDelete:
    when: RequireTLS
    resources: [WebsiteBucketPolicy]
    parameters: {BucketAccessControl: Private, EnableStaticSite: "false"}
  outputAliases:
    bucketARN: [BucketArn]
  publish:
    values:
      # An override template need not have the output BucketURL.
      host: >-
        'bucketURL' in outputs ? outputs.bucketURL :
        outputs.bucketName + '.s3.' + region + (region.startsWith('cn-') ? '.amazonaws.com.cn' : '.amazonaws.com')
    configMap:
      allOutputs: true
      keys: {region: region, serviceName: serviceName, bucketURL: host}
    service:
      host: [host]
      port: [443]
