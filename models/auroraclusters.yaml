apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata:
  name: auroraclusters
spec:
  kind: AuroraCluster
  description: >-
    A private, encrypted Aurora cluster for PostgreSQL or MySQL, on Serverless v2 or provisioned instances, behind a Service of
    the object's name. Deleting it leaves a final snapshot.
  stateful: true
  fields:
    clusterIdentifier:
      type: string
      immutable: true
      reach: own
      pattern: '^[A-Za-z](-?[A-Za-z0-9])*$'
      maxLength: 63
      example: shop-orders
      description: The cluster's name in AWS, which picks one by default.
    engine:
      type: string
      immutable: true
      enum: [aurora-postgresql, aurora-mysql]
      default: aurora-postgresql
      description: The database engine.
    engineVersion:
      type: string
      pattern: '^[0-9][0-9A-Za-z._-]*$'
      maxLength: 40
      example: "16.8"
      description: The engine's version, in quotes. AWS picks a recent one by default.
    allowMajorVersionUpgrade:
      type: boolean
      default: false
      unused: true
      description: Let an edit change engineVersion to another major version, or set it for the first time. An upgrade cannot be undone.
    autoMinorVersionUpgrade:
      type: boolean
      default: true
      description: Let AWS apply minor versions in the maintenance window.
    instanceClass:
      type: string
      default: db.serverless
      pattern: '^db\.(serverless|[a-z0-9-]+\.[a-z0-9]+)$'
      maxLength: 64
      description: >-
        The size of each instance, such as db.r7g.large, or db.serverless for Serverless v2. Changing it restarts the first
        instance, and then the others.
    instances:
      type: integer
      default: 1
      minimum: 1
      maximum: 16
      description: How many instances there are. One writes; the others serve reads, and take over when it fails.
    minCapacity:
      type: number
      default: 0.5
      minimum: 0
      maximum: 256
      # Kubernetes refuses every whole number under multipleOf: 0.5.
      rules: &halves [{rule: double(int(self * 2.0)) == self * 2.0, message: capacity goes in steps of 0.5}]
      description: The least capacity units of a serverless instance, each about 2 GiB. At 0 it pauses when idle, on recent versions.
    maxCapacity:
      type: number
      default: 4
      minimum: 1
      maximum: 256
      rules: *halves
      description: The most capacity units of a serverless instance.
    databaseName:
      type: string
      immutable: true
      reach: own
      pattern: '^[A-Za-z][A-Za-z0-9_]*$'
      maxLength: 63
      example: orders
      description: A database to create at the start.
    masterUsername:
      type: string
      immutable: true
      default: dbadmin
      pattern: '^[A-Za-z][A-Za-z0-9_]*$'
      maxLength: 16
      description: The administrator's name.
    masterPassword:
      type: string
      secret: true
      pattern: '^[!#-&(-.0-?A-~]+$'
      minLength: 8
      maxLength: 99
      description: >-
        The administrator's password, from a Secret through stack.valuesFrom: printable ASCII without spaces, quotes, / or @,
        and at most 41 characters for MySQL. By default RDS keeps and rotates one in Secrets Manager, at the output
        masterSecretARN.
    iamAuthentication:
      type: boolean
      default: false
      description: Let database users sign in with IAM tokens.
    port:
      type: integer
      minimum: 1150
      maximum: 65535
      example: 5432
      description: The port; by default 5432 for PostgreSQL and 3306 for MySQL.
    subnets:
      type: stringList
      required: true
      reach: uses
      minItems: 2
      maxItems: 20
      items: {type: string, pattern: '^subnet-[0-9A-Za-z]+$', maxLength: 64}
      example: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
      description: Subnets in two or more zones.
    securityGroups:
      type: stringList
      reach: uses
      maxItems: 5
      items:
        type: string
        ref: {kind: SecurityGroup, output: groupID, idPattern: '^sg-[0-9A-Za-z]+$'}
        pattern: '^sg-[0-9A-Za-z]+$|^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'
        maxLength: 253
      example: [sg-0123456789abcdef0]
      description: The database's security groups, as IDs or names of SecurityGroups. The default is the VPC's default group.
    parameterGroupName:
      type: string
      reach: uses
      maxLength: 255
      example: default.aurora-postgresql16
      description: An existing cluster parameter group. The default is the engine's.
    backupRetentionDays:
      type: integer
      default: 7
      minimum: 1
      maximum: 35
      description: How far back the database can be restored.
    backupWindow:
      type: string
      pattern: '^([01][0-9]|2[0-3]):[0-5][0-9]-([01][0-9]|2[0-3]):[0-5][0-9]$'
      maxLength: 11
      example: "04:00-05:00"
      description: The daily half hour or more, in UTC, for backups.
    maintenanceWindow:
      type: string
      pattern: '^(mon|tue|wed|thu|fri|sat|sun):([01][0-9]|2[0-3]):[0-5][0-9]-(mon|tue|wed|thu|fri|sat|sun):([01][0-9]|2[0-3]):[0-5][0-9]$'
      maxLength: 19
      example: sun:02:00-sun:03:00
      description: The weekly half hour or more, in UTC, for maintenance. It must not overlap backupWindow.
    deletionProtection:
      type: boolean
      default: false
      protectsDeletion: true
      description: Have RDS refuse to delete the cluster. A deleted object waits, with its stack whole, until you set this to false.
    kmsKeyID:
      type: string
      immutable: true
      reach: uses
      ref: {kind: KMSKey, output: keyARN, idPattern: '^([0-9a-f-]{36}|mrk-[0-9a-f]{32})$'}
      pattern: '^[A-Za-z0-9:/._-]+$'
      maxLength: 2048
      example: arn:aws:kms:eu-west-1:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab
      description: The key of the storage, or the name of a KMSKey, in place of alias/aws/rds or a snapshot's own.
    snapshot:
      type: string
      immutable: true
      reach: dbClusterSnapshot
      pattern: '^[A-Za-z][A-Za-z0-9:-]*$'
      maxLength: 512
      example: shop-orders-final
      description: >-
        The name or ARN of a cluster snapshot to start from. The cluster takes its administrator and databases, and gets a new
        password. Set engine, masterUsername and databaseName to what it has. An unencrypted one stays so without kmsKeyID.
  rules:
    - rule: self.minCapacity <= self.maxCapacity
      message: minCapacity is above maxCapacity
      fieldPath: .minCapacity
    - rule: self.masterUsername != 'rdsadmin' && (self.engine == 'aurora-mysql' || !(self.masterUsername in ['admin', 'user']))
      message: RDS reserves this name; choose another, such as dbadmin
      fieldPath: .masterUsername
    - rule: self.?engineVersion.orValue('') == '' || self.engineVersion.contains('mysql_aurora') == (self.engine == 'aurora-mysql')
      message: the version does not suit the engine; write "16.8" for PostgreSQL and 8.0.mysql_aurora.3.08.2 for MySQL
      fieldPath: .engineVersion
    - rule: "!self.instanceClass.matches('^db[.](m[0-9]|t[0-9a-z]+[.](nano|micro)$)')"
      message: Aurora has no db.m classes and no micro instances; use db.serverless, db.t4g.medium or a db.r class
      fieldPath: .instanceClass
    # CloudFormation would cross a major version unasked.
    - scope: step
      strict: true
      rule: >-
        self.allowMajorVersionUpgrade || !has(self.engineVersion) || self.engineVersion == '' || has(oldSelf.engineVersion) &&
        (self.engine == 'aurora-mysql' ? self.engineVersion.split('.mysql')[0] == oldSelf.engineVersion.split('.mysql')[0] :
        self.engineVersion.split('.')[0] == oldSelf.engineVersion.split('.')[0])
      message: this may be a new major version, which cannot be undone; set allowMajorVersionUpgrade to true with it
      fieldPath: .engineVersion
  template: |
    AWSTemplateFormatVersion: "2010-09-09"
    Description: An Aurora cluster
    Conditions:
      ManagedPassword: !Not [!Condition HasMasterPassword]
      Serverless: !Equals [!Ref InstanceClass, db.serverless]
      MySQL: !Equals [!Ref Engine, aurora-mysql]
      EncryptedAsSnapshot: !And [!Condition HasSnapshot, !Not [!Condition HasKmsKeyID]]
    Resources:
      SubnetGroup:
        Type: AWS::RDS::DBSubnetGroup
        Properties:
          DBSubnetGroupDescription: !Sub AuroraCluster ${ResourceName}
          SubnetIds: !Ref Subnets
      DBCluster:
        Type: AWS::RDS::DBCluster
        DeletionPolicy: Snapshot
        UpdateReplacePolicy: Snapshot
        # A password from a Kubernetes Secret can only arrive as a NoEcho parameter.
        Metadata: {cfn-lint: {config: {ignore_checks: [W1011]}}}
        Properties:
          DBClusterIdentifier: !Ref ClusterIdentifier
          Engine: !Ref Engine
          EngineVersion: !Ref EngineVersion
          ServerlessV2ScalingConfiguration: !If [Serverless, {MinCapacity: !Ref MinCapacity, MaxCapacity: !Ref MaxCapacity}, !Ref AWS::NoValue]
          SnapshotIdentifier: !Ref Snapshot
          StorageEncrypted: !If [EncryptedAsSnapshot, !Ref AWS::NoValue, true]
          KmsKeyId: !Ref KmsKeyID
          DatabaseName: !If [HasSnapshot, !Ref AWS::NoValue, !Ref DatabaseName]
          MasterUsername: !If [HasSnapshot, !Ref AWS::NoValue, !Ref MasterUsername]
          MasterUserPassword: !Ref MasterPassword
          ManageMasterUserPassword: !If [HasMasterPassword, false, true]
          EnableIAMDatabaseAuthentication: !Ref IamAuthentication
          # CloudFormation's default is 3306 for either engine.
          Port: !If [HasPort, !Ref Port, !If [MySQL, 3306, 5432]]
          DBSubnetGroupName: !Ref SubnetGroup
          VpcSecurityGroupIds: !Ref SecurityGroups
          DBClusterParameterGroupName: !Ref ParameterGroupName
          BackupRetentionPeriod: !Ref BackupRetentionDays
          PreferredBackupWindow: !Ref BackupWindow
          PreferredMaintenanceWindow: !Ref MaintenanceWindow
          CopyTagsToSnapshot: true
          DeletionProtection: !Ref DeletionProtection
      FirstInstance:
        Type: AWS::RDS::DBInstance
        Properties: &instance
          DBClusterIdentifier: !Ref DBCluster
          Engine: !Ref Engine
          DBInstanceClass: !Ref InstanceClass
          AutoMinorVersionUpgrade: !Ref AutoMinorVersionUpgrade
          PubliclyAccessible: false
      Instance:
        Fn::Each: number in lists.range(spec.instances - 1).map(i, i + 2)
        Type: AWS::RDS::DBInstance
        # So that a change does not restart all of them at once.
        DependsOn: FirstInstance
        Properties: *instance
    Outputs:
      EndpointAddress: {Value: !GetAtt DBCluster.Endpoint.Address, Description: The host of the instance that writes.}
      EndpointPort: {Value: !GetAtt DBCluster.Endpoint.Port, Description: The database's port.}
      ReaderEndpointAddress: {Value: !GetAtt DBCluster.ReadEndpoint.Address, Description: The host that spreads reads over the other instances.}
      ClusterIdentifier: {Value: !Ref DBCluster, Description: The cluster's name in AWS.}
      ClusterARN: {Value: !GetAtt DBCluster.DBClusterArn, Description: The cluster's ARN.}
      MasterUsername: {Value: !Ref MasterUsername, Description: The administrator's name.}
      MasterSecretARN:
        Condition: ManagedPassword
        Value: !GetAtt DBCluster.MasterUserSecret.SecretArn
        Description: The Secrets Manager secret that holds the password, if RDS manages it.
      ConnectARN:
        Condition: IsIamAuthentication
        Value: !Sub arn:${AWS::Partition}:rds-db:${AWS::Region}:${AWS::AccountId}:dbuser:${DBCluster.DBClusterResourceId}
        Description: With iamAuthentication, the resource of rds-db:connect, short of a slash and the user's name.
      DatabaseName: {Condition: HasDatabaseName, Value: !Ref DatabaseName, Description: "The first database, if one was named."}
  publish:
    configMap: {}
    service:
      host: [endpointAddress]
      port: [endpointPort]
