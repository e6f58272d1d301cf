{{- define "aws-operator.monitoringMetadata" -}}
metadata:
  name: {{ include "aws-operator.fullname" .root }}{{ .suffix }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels:
    {{- include "aws-operator.textMap" (merge (include "aws-operator.labels" .root | fromYaml) (default dict .labels)) | nindent 4 }}
{{- end }}
{{- with .Values.metrics }}
{{- if .serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "aws-operator.monitoringMetadata" (dict "root" $ "suffix" "" "labels" .serviceMonitor.labels) }}
spec:
  selector:
    matchLabels:
      {{- include "aws-operator.selector" $ | nindent 6 }}
  endpoints:
    - port: metrics
      {{- with .serviceMonitor.interval }}
      interval: {{ . }}
      {{- end }}
{{- end }}
{{- if .prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "aws-operator.monitoringMetadata" (dict "root" $ "suffix" "" "labels" .prometheusRule.labels) }}
spec:
  {{- $.Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
{{ include "aws-operator.monitoringMetadata" (dict "root" $ "suffix" "-dashboard" "labels" .dashboard.labels) }}
data:
  aws-operator.json: |
    {{- $.Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
{{- end }}
