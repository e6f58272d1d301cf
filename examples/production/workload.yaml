# The shop's pods. They wait for their ConfigMaps and Secrets, which come from aws.yaml.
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
  replicas: 2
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
          ports: [{name: http, containerPort: 8080}]
          readinessProbe:
            httpGet: {path: /healthz, port: http}
          envFrom:
            - configMapRef: {name: database}
            - secretRef: {name: database-password}
            - configMapRef: {name: cache}
            - secretRef: {name: cache-password}
            - configMapRef: {name: new-images}
            - configMapRef: {name: images}
---
apiVersion: v1
kind: Service
metadata:
  name: shop
spec:
  selector: {app: shop}
  ports: [{name: http, port: 80, targetPort: http}]
