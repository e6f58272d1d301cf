{{- /* A Service for each Deployment gives each shard a job label of its own in Prometheus. */}}
{{- range $name, $instance := include "aws-operator.instances" . | fromJson }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "aws-operator.labels" $ | nindent 4 }}
spec:
  clusterIP: None
  ports:
    - name: metrics
      port: 9090
      targetPort: metrics
  selector:
    {{- include "aws-operator.selector" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $instance.component }}
{{- end }}
