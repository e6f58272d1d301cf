# An application and all that it needs in AWS. The order does not matter: each object waits for those that it names,
# and the pods wait for their ConfigMaps. EKS gives credentials only to pods created after the PodIdentity is Ready,
# so the first time, follow with:
#
#   kubectl wait --for=condition=Ready --timeout=10m podidentity/shop && kubectl rollout restart deployment/shop
apiVersion: service-operator.aws/v1alpha1
kind: DynamoDB
metadata:
  name: orders
spec:
  billingMode: PAY_PER_REQUEST
  hashAttribute: {name: orderID}
  pointInTimeRecovery: true
  stack:
    publish:
      configMap:
        keys: {TABLE_NAME: tableName}
---
apiVersion: service-operator.aws/v1alpha1
kind: SQSQueue
metadata:
  name: fulfilment
spec:
  delaySeconds: 0
  visibilityTimeout: 60
  usedeadletterQueue: true
  stack:
    publish:
      configMap:
        keys: {QUEUE_URL: queueURL}
---
apiVersion: service-operator.aws/v1alpha1
kind: SNSTopic
metadata:
  name: order-events
spec:
  stack:
    publish:
      configMap:
        keys: {TOPIC_ARN: topicARN}
---
apiVersion: service-operator.aws/v1alpha1
kind: SNSSubscription
metadata:
  name: order-events-to-fulfilment
spec:
  topicName: order-events
  protocol: sqs
  endpoint: fulfilment
  rawMessageDelivery: true
---
apiVersion: service-operator.aws/v1alpha1
kind: S3Bucket
metadata:
  name: invoices
spec:
  bucketName: example-shop-invoices # unique among all AWS accounts: choose your own
  versioning: true
  stack:
    publish:
      configMap:
        keys: {BUCKET_NAME: bucketName}
---
apiVersion: service-operator.aws/v1alpha1
kind: PodIdentity
metadata:
  name: shop
spec:
  serviceAccountName: shop
  tables:
    - {name: orders, access: ReadWrite}
  queues:
    - {name: fulfilment, access: Read}
  topics:
    - {name: order-events, access: ReadWrite}
  buckets:
    - {name: invoices, access: ReadWrite}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: shop
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      serviceAccountName: shop
      containers:
        - name: shop
          image: registry.example.com/shop:1.0.0 # your image
          envFrom:
            - configMapRef: {name: orders}
            - configMapRef: {name: fulfilment}
            - configMapRef: {name: order-events}
            - configMapRef: {name: invoices}
