# Every released chart value, away from its default, but for those in other-values.yaml.
operator:
  clusterName: prod
  region: eu-west-1
  accountId: "012345678901"
  stackRoleArn: arn:aws:iam::012345678901:role/stacks
  bucket: templates
  defaultTags: {team: shop}
  defaultNamespace: shared
  k8sNamespace: shop
  resources: [sqsqueue, snstopic]
  shard: blue
  events: true
  topicArn: arn:aws:sns:eu-west-1:012345678901:events
  queueUrl: https://queue.example.com/events
  syncPeriod: 1m
  driftInterval: 2h
  awsRate: 0.5
  workers: 3
  allowAdoption: true
  rolloutOutdated: 2
  installCrds: false
  loglevel: debug
  logFormat: json
  logfile: /log/operator.log
  config: /etc/operator.yaml
  kubeconfig: /etc/kubeconfig
image:
  repository: registry.example.com/operator
  tag: v1
  digest: sha256:0000000000000000000000000000000000000000000000000000000000000000
  pullPolicy: Always
  pullSecret: pull
replicas: 3
rbac: {aggregate: false}
serviceAccount:
  create: true
  name: runner
  roleArn: arn:aws:iam::012345678901:role/operator
  annotations: {team: shop}
metrics:
  serviceMonitor: {enabled: true, interval: 10s, labels: {release: monitor}}
  prometheusRule: {enabled: true, labels: {release: rules}}
  dashboard: {enabled: true, labels: {folder: aws}}
resources:
  requests: {cpu: 200m}
  limits: {memory: 1Gi}
  claims: [{name: device}]
nodeSelector: {pool: system}
tolerations: [{operator: Exists}]
affinity:
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack}]
topologySpreadConstraints: [{maxSkew: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
priorityClassName: critical
podAnnotations: {prometheus.io/port: 9090}
podLabels: {team: shop}
podSecurityContext: {runAsUser: 1000}
securityContext: {runAsGroup: 1000}
extraArgs: {master-url: "https://api.example.com"}
extraEnv: {ACCOUNT: 123456789012, NODE: {valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}}
extraVolumes: [{name: certs, secret: {secretName: certs}}]
extraVolumeMounts: [{name: certs, mountPath: /certs}]
fullnameOverride: stacks
global: {team: shop}
