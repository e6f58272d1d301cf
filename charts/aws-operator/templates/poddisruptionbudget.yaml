{{- if .Values.podDisruptionBudget.enabled }}
{{- range $name, $instance := include "aws-operator.instances" . | fromJson }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "aws-operator.labels" $ | nindent 4 }}
spec:
  {{- /* Unlike minAvailable, this never blocks the drain of a node when there is one replica. */}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "aws-operator.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $instance.component }}
{{- end }}
{{- end }}
