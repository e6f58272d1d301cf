# All that a web shop needs in AWS. Put your own VPC, subnets, zone, domain and bucket name here.
# The order does not matter: each object waits for those that it names. docs/application.md has the steps.
apiVersion: service-operator.aws/v1alpha1
kind: KMSKey
metadata:
  name: shop
spec:
  allowedServices: [s3] # so that the bucket can notify the encrypted queue
---
apiVersion: service-operator.aws/v1alpha1
kind: SecurityGroup
metadata:
  name: data
spec:
  vpcID: vpc-0123456789abcdef0
  ingress: # from the cluster security group, which the pods are in
    - {source: sg-0123456789abcdef0, port: 5432}
    - {source: sg-0123456789abcdef0, port: 6379}
  egress: []
---
apiVersion: service-operator.aws/v1alpha1
kind: AuroraCluster
metadata:
  name: database
spec:
  databaseName: shop
  instances: 2
  maxCapacity: 16
  backupRetentionDays: 14
  iamAuthentication: true
  kmsKeyID: shop
  securityGroups: [data]
  subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
  stack:
    valuesFrom:
      - targetPath: masterPassword
        secretKeyRef: {name: database-password, key: PGPASSWORD, generate: true}
    publish:
      configMap:
        keys: {PGHOST: endpointAddress, PGPORT: endpointPort, PGDATABASE: databaseName, PGUSER: masterUsername}
        literals: {PGSSLMODE: require}
---
apiVersion: service-operator.aws/v1alpha1
kind: ElastiCache
metadata:
  name: cache
spec:
  cacheName: example-shop
  engine: valkey
  cacheNodeType: cache.t4g.small
  replicas: 1
  autoMinorVersionUpgrade: true
  snapshotRetentionLimit: 7
  kmsKeyID: shop
  vpcSecurityGroupIds: [data]
  subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
  stack:
    valuesFrom:
      - targetPath: authToken
        secretKeyRef: {name: cache-password, key: CACHE_PASSWORD, generate: true}
    publish:
      configMap:
        keys: {CACHE_HOST: redisEndpointAddress, CACHE_PORT: redisEndpointPort}
---
apiVersion: service-operator.aws/v1alpha1
kind: SQSQueue
metadata:
  name: new-images
spec:
  delaySeconds: 0
  visibilityTimeout: 60
  receiveMessageWaitTimeSeconds: 20
  usedeadletterQueue: true
  kmsKeyID: shop
  stack:
    publish:
      configMap:
        keys: {QUEUE_URL: queueURL, DEAD_LETTER_QUEUE_URL: deadLetterQueueURL}
---
apiVersion: service-operator.aws/v1alpha1
kind: S3Bucket
metadata:
  name: images
spec:
  bucketName: example-shop-images # unique among all AWS accounts
  versioning: true
  requireTLS: true
  kmsKeyID: shop
  notifications:
    - {queue: new-images, prefix: incoming/}
  stack:
    publish:
      configMap:
        keys: {BUCKET_NAME: bucketName, AWS_REGION: region}
---
apiVersion: service-operator.aws/v1alpha1
kind: Certificate
metadata:
  name: shop
spec:
  domainName: shop.example.com
  hostedZoneID: Z0123456789ABCDEFGHIJ
---
apiVersion: service-operator.aws/v1alpha1
kind: LoadBalancer
metadata:
  name: front
spec:
  scheme: internet-facing
  vpcID: vpc-0123456789abcdef0
  subnets: [subnet-0123456789abcdef2, subnet-0123456789abcdef3] # public ones
  defaultCertificate: shop
  targetGroup:
    name: example-shop # binding.yaml finds the group by this
    port: 8080
    healthCheckPath: /healthz
    securityGroup: sg-0123456789abcdef0 # the cluster security group
  stack:
    approval: Destructive
---
apiVersion: service-operator.aws/v1alpha1
kind: DNSRecord
metadata:
  name: shop
spec:
  hostedZoneID: Z0123456789ABCDEFGHIJ
  name: shop.example.com
  loadBalancer: front
---
apiVersion: service-operator.aws/v1alpha1
kind: PodIdentity
metadata:
  name: shop
spec:
  serviceAccountName: shop
  buckets: [{name: images, access: ReadWrite}]
  queues: [{name: new-images}]
  deadLetterQueues: [{name: new-images}]
  auroraClusters: [{name: database, users: [shop]}]
