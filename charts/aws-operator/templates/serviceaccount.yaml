{{- if include "aws-operator.createsServiceAccount" . }}
{{- $annotations := deepCopy (default dict .Values.serviceAccount.annotations) }}
{{- with .Values.serviceAccount.roleArn }}
{{- $_ := set $annotations "eks.amazonaws.com/role-arn" . }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "aws-operator.serviceAccountName" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "aws-operator.labels" . | nindent 4 }}
  {{- with $annotations }}
  annotations:
    {{- include "aws-operator.textMap" . | nindent 4 }}
  {{- end }}
{{- end }}
