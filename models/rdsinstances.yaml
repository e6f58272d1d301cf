apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata:
  name: rdsinstances
spec:
  kind: RDSInstance
  shortNames: [rds]
  description: >-
    A private, encrypted PostgreSQL or MySQL database, behind a Service of the object's name. Deleting or replacing it
    leaves a final snapshot.
  stateful: true
  fields:
    instanceIdentifier:
      type: string
      reach: own
      pattern: '^[A-Za-z](-?[A-Za-z0-9])*$'
      maxLength: 63
      example: shop-orders
      description: The instance's name in AWS, which picks one by default. Changing it replaces the database.
    engine:
      type: string
      immutable: true
      enum: [postgres, mysql]
      default: postgres
      description: The database engine.
    engineVersion:
      type: string
      pattern: '^[0-9][0-9A-Za-z.-]*$'
      maxLength: 40
      example: "17"
      description: The engine's version, in quotes. AWS picks a recent one by default.
    allowMajorVersionUpgrade:
      type: boolean
      default: false
      description: Let a change of engineVersion cross a major version. That cannot be undone.
    autoMinorVersionUpgrade:
      type: boolean
      default: true
      description: Let AWS apply minor versions in the maintenance window.
    instanceClass:
      type: string
      default: db.t4g.micro
      pattern: '^db\.[a-z0-9-]+\.[a-z0-9.]+$'
      maxLength: 64
      description: The size of the server. Changing it restarts the database.
    allocatedStorage:
      type: integer
      default: 20
      minimum: 20
      maximum: 65536
      description: The gp3 storage in GiB. RDS can grow it, by a tenth or more at a time, and never shrinks it.
    maxAllocatedStorage:
      type: integer
      minimum: 22
      maximum: 65536
      example: 100
      description: Let RDS grow the storage by itself, up to this many GiB.
    multiAZ:
      type: boolean
      default: false
      description: Keep a standby in another zone.
    databaseName:
      type: string
      reach: own
      pattern: '^[A-Za-z][A-Za-z0-9_]*$'
      maxLength: 63
      example: orders
      description: A database to create at the start. Changing it replaces the instance.
    masterUsername:
      type: string
      default: dbadmin
      pattern: '^[A-Za-z][A-Za-z0-9_]*$'
      maxLength: 16
      description: The administrator's name. Changing it replaces the instance.
    masterPassword:
      type: string
      secret: true
      pattern: '^[!#-.0-?A-~]+$'
      minLength: 8
      maxLength: 128
      description: >-
        The administrator's password, from a Secret through stack.valuesFrom: printable ASCII without spaces, /, " or @,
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
      description: >-
        The database's security groups, as IDs or names of SecurityGroups. The cluster security group admits the cluster's
        pods. The default is the VPC's default group.
    parameterGroupName:
      type: string
      reach: uses
      maxLength: 255
      example: default.postgres17
      description: An existing parameter group. The default is the engine's.
    backupRetentionDays:
      type: integer
      default: 7
      minimum: 0
      maximum: 35
      description: How far back the database can be restored. 0 turns backups off.
    backupWindow:
      type: string
      pattern: '^([01][0-9]|2[0-3]):[0-5][0-9]-([01][0-9]|2[0-3]):[0-5][0-9]$'
      maxLength: 11
      example: "04:00-05:00"
      description: The daily half hour or more, in UTC, for backups.
    maintenanceWindow:
      type: string
      pattern: '^([A-Za-z]{3}:([01][0-9]|2[0-3]):[0-5][0-9])-([A-Za-z]{3}:([01][0-9]|2[0-3]):[0-5][0-9])$'
      maxLength: 19
      example: sun:02:00-sun:03:00
      description: The weekly half hour or more, in UTC, for maintenance. It must not overlap backupWindow.
    deletionProtection:
      type: boolean
      default: false
      protectsDeletion: true
      description: Have RDS refuse to delete the instance. A deleted object waits, with its stack whole, until you set this to false.
    kmsKeyID:
      type: string
      reach: uses
      ref: {kind: KMSKey, output: keyARN, idPattern: '^([0-9a-f-]{36}|mrk-[0-9a-f]{32})$'}
      pattern: '^[A-Za-z0-9:/_-]+$'
      maxLength: 2048
      example: arn:aws:kms:eu-west-1:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab
      description: The key of the storage, or the name of a KMSKey, in place of alias/aws/rds. Changing it replaces the instance.
    snapshot:
      type: string
      immutable: true
      reach: dbSnapshot
      pattern: '^[A-Za-z][A-Za-z0-9:-]*$'
      maxLength: 512
      example: shop-orders-final
      description: >-
        The name or ARN of a snapshot to start from. The database takes its encryption, administrator and databases, and gets a
        new password. Set engine, masterUsername and databaseName to what it has, and allocatedStorage to its size or more.
  rules:
    - rule: self.?snapshot.orValue('') == '' || self.?kmsKeyID.orValue('') == ''
      message: a restored instance has its snapshot's key; remove kmsKeyID, or copy the snapshot under the new key first
      fieldPath: .kmsKeyID
    - rule: "!has(self.maxAllocatedStorage) || self.maxAllocatedStorage * 10 >= self.allocatedStorage * 11"
      message: maxAllocatedStorage must be at least a tenth above allocatedStorage
      fieldPath: .maxAllocatedStorage
    - rule: self.masterUsername != 'rdsadmin' && (self.engine == 'mysql' || !(self.masterUsername in ['admin', 'user']))
      message: RDS reserves this name; choose another, such as dbadmin
      fieldPath: .masterUsername
  template: |
    AWSTemplateFormatVersion: "2010-09-09"
    Description: An RDS database instance
    Conditions:
      ManagedPassword: !Not [!Condition HasMasterPassword]
    Resources:
      SubnetGroup:
        Type: AWS::RDS::DBSubnetGroup
        Properties:
          DBSubnetGroupDescription: !Sub RDSInstance ${ResourceName}
          SubnetIds: !Ref Subnets
      DBInstance:
        Type: AWS::RDS::DBInstance
        DeletionPolicy: Snapshot
        UpdateReplacePolicy: Snapshot
        # A password from a Kubernetes Secret can only arrive as a NoEcho parameter.
        Metadata: {cfn-lint: {config: {ignore_checks: [W1011]}}}
        Properties:
          DBInstanceIdentifier: !Ref InstanceIdentifier
          Engine: !Ref Engine
          EngineVersion: !Ref EngineVersion
          AllowMajorVersionUpgrade: !Ref AllowMajorVersionUpgrade
          AutoMinorVersionUpgrade: !Ref AutoMinorVersionUpgrade
          DBInstanceClass: !Ref InstanceClass
          StorageType: gp3
          AllocatedStorage: !Ref AllocatedStorage
          MaxAllocatedStorage: !Ref MaxAllocatedStorage
          DBSnapshotIdentifier: !Ref Snapshot
          StorageEncrypted: !If [HasSnapshot, !Ref AWS::NoValue, true]
          KmsKeyId: !Ref KmsKeyID
          MultiAZ: !Ref MultiAZ
          DBName: !If [HasSnapshot, !Ref AWS::NoValue, !Ref DatabaseName]
          MasterUsername: !If [HasSnapshot, !Ref AWS::NoValue, !Ref MasterUsername]
          MasterUserPassword: !Ref MasterPassword
          ManageMasterUserPassword: !If [HasMasterPassword, false, true]
          EnableIAMDatabaseAuthentication: !Ref IamAuthentication
          Port: !Ref Port
          PubliclyAccessible: false
          DBSubnetGroupName: !Ref SubnetGroup
          VPCSecurityGroups: !Ref SecurityGroups
          DBParameterGroupName: !Ref ParameterGroupName
          BackupRetentionPeriod: !Ref BackupRetentionDays
          PreferredBackupWindow: !Ref BackupWindow
          PreferredMaintenanceWindow: !Ref MaintenanceWindow
          CopyTagsToSnapshot: true
          DeletionProtection: !Ref DeletionProtection
    Outputs:
      EndpointAddress: {Value: !GetAtt DBInstance.Endpoint.Address, Description: The database's host.}
      EndpointPort: {Value: !GetAtt DBInstance.Endpoint.Port, Description: The database's port.}
      InstanceIdentifier: {Value: !Ref DBInstance, Description: The instance's name in AWS.}
      InstanceARN:
        Value: !Sub arn:${AWS::Partition}:rds:${AWS::Region}:${AWS::AccountId}:db:${DBInstance}
        Description: The instance's ARN.
      MasterUsername: {Value: !Ref MasterUsername, Description: The administrator's name.}
      MasterSecretARN:
        Condition: ManagedPassword
        Value: !GetAtt DBInstance.MasterUserSecret.SecretArn
        Description: The Secrets Manager secret that holds the password, if RDS manages it.
      ConnectARN:
        Condition: IsIamAuthentication
        Value: !Sub arn:${AWS::Partition}:rds-db:${AWS::Region}:${AWS::AccountId}:dbuser:${DBInstance.DbiResourceId}
        Description: With iamAuthentication, the resource of rds-db:connect, short of a slash and the user's name.
      DatabaseName: {Condition: HasDatabaseName, Value: !Ref DatabaseName, Description: "The first database, if one was named."}
  publish:
    configMap: {}
    service:
      host: [endpointAddress]
      port: [endpointPort]
