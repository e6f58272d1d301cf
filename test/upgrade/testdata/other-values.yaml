# The released chart values, and forms of values, that cannot go with those in every-value.yaml.
operator: {clusterName: prod, resources: "sqsqueue, snstopic"}
image: {tag: v1}
shards: [green]
rbac: {create: false, serviceAccountName: mine}
podDisruptionBudget: {enabled: false}
extraArgs: [--events=false]
extraEnv: [{name: ACCOUNT, value: "123456789012"}]
nameOverride: stacks
