# An encrypted Valkey cache with a replica. The operator puts its password into the Secret "sessions-auth".
# Put your own subnets and security group here.
apiVersion: service-operator.aws/v1alpha1
kind: ElastiCache
metadata:
  name: sessions
spec:
  engine: valkey
  cacheNodeType: cache.t4g.small
  replicas: 1
  subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
  vpcSecurityGroupIds: [sg-0123456789abcdef0]
  stack:
    valuesFrom:
      - targetPath: authToken
        secretKeyRef: {name: sessions-auth, key: CACHE_PASSWORD, generate: true}
    publish:
      # The certificate names AWS's host, so TLS clients need that rather than the Service.
      configMap:
        keys: {CACHE_HOST: redisEndpointAddress, CACHE_PORT: redisEndpointPort}
