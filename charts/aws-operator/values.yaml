# docs/configuration.md describes every value.

# Each key is a flag of `aws-operator server`. One left empty is not passed, so the config file or the
# flag's default (in brackets) applies.
operator:
  # Required, and fixed for the life of the stacks: it is part of their names and tags.
  clusterName: ""
  region: ""
  # Refuse credentials of any other account. Quote it.
  accountId: ""
  # The role that CloudFormation acts as: the output StackRoleARN of configs/iam.yaml.
  stackRoleArn: ""
  # For templates too large to send inline.
  bucket: ""
  defaultTags: {}
  defaultNamespace: "" # [default]
  # Serve one namespace, some kinds or one shard only.
  k8sNamespace: ""
  resources:
  shard: ""
  events: # [true]
  topicArn: ""
  queueUrl: ""
  syncPeriod: "" # [10m]
  driftInterval: "" # [1h]
  awsRate: # [20]
  workers: # [8]
  allowAdoption: # [false]
  rolloutOutdated: # [0]
  installCrds: # [true]
  loglevel: "" # [info]
  logFormat: "" # [text]
  # Paths inside the pod.
  logfile: ""
  config: ""
  kubeconfig: ""

# The spec of a Guardrail that is installed with the release and kept on uninstall. Empty installs none.
# Recommended: {protectDeletion: Stateful, minimumApproval: Destructive, isolateNamespaces: true}
guardrail: {}

approval:
  # Approving a plan takes the RBAC verb `approve`, which edit and admin lack. Needs Kubernetes 1.30.
  restricted: false

# `make image IMAGE=REGISTRY/NAME` builds and pushes an image.
image:
  repository: aws-operator
  tag: "" # [the chart's appVersion]
  digest: ""
  pullPolicy: IfNotPresent
  pullSecret: ""

# One leads; the others stand by.
replicas: 2

# Each name adds a Deployment for the objects labelled service-operator.aws/shard=NAME.
shards: []

rbac:
  create: true
  # Add the ordinary kinds to Kubernetes' view role, and tenantKinds to edit and admin.
  aggregate: true
  # The kinds that edit and admin may write; [] for none. Give a kind of your own as PLURAL.service-operator.aws.
  # Kinds that came after the first release, such as KMSKey, are included only if you add them.
  # Recommended: drop the two node groups, since whoever adds nodes can become cluster-admin.
  tenantKinds:
    - DynamoDB
    - ECRRepository
    - EKSManagedNodeGroup
    - EKSNodeGroup
    - ElastiCache
    - LoadBalancer
    - PodIdentity
    - RDSInstance
    - S3Bucket
    - SNSSubscription
    - SNSTopic
    - SQSQueue
  # Let the operator cordon Nodes, and list and evict the pods of all namespaces. Without it no EKSNodeGroup is drained.
  drainNodes: # [true, unless operator.k8sNamespace is set or operator.resources leaves out eksnodegroup]
  # The same as serviceAccount.name.
  serviceAccountName: ""

serviceAccount:
  create: # [rbac.create]
  name: ""
  # For IRSA. EKS Pod Identity needs nothing here.
  roleArn: ""
  annotations: {}

podDisruptionBudget:
  enabled: true

metrics:
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  prometheusRule:
    enabled: false
    labels: {}
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"

# Left empty, the pod asks for 100m of CPU and 256Mi of memory, with no limit.
resources: {}
nodeSelector: {}
tolerations: []
affinity: {}
# Left empty, replicas prefer different nodes.
topologySpreadConstraints: []
priorityClassName: ""
podAnnotations: {}
podLabels: {}
# These replace the defaults, which meet the restricted Pod Security profile.
podSecurityContext: {}
securityContext: {}

# Each is a map or a list.
extraArgs:
extraEnv:

extraVolumes: []
extraVolumeMounts: []

nameOverride: ""
fullnameOverride: ""
