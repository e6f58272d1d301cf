{{- define "aws-operator.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* Short enough to take a shard's name as a suffix. */}}
{{- define "aws-operator.fullname" -}}
{{- $name := include "aws-operator.name" . }}
{{- $name = contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) }}
{{- $name = .Values.fullnameOverride | default $name }}
{{- if gt (len $name) 42 }}
{{- $name = printf "%s-%s" (trunc 33 $name | trimSuffix "-") (sha256sum $name | trunc 8) }}
{{- end }}
{{- $name }}
{{- end }}

{{- define "aws-operator.selector" -}}
app.kubernetes.io/name: {{ include "aws-operator.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "aws-operator.labels" -}}
{{ include "aws-operator.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 }}
{{- end }}

{{/* The Deployments of the release, as a JSON object of their names and what sets them apart. */}}
{{- define "aws-operator.instances" -}}
{{- $name := include "aws-operator.fullname" . }}
{{- $instances := dict $name (dict "component" "operator" "shard" .Values.operator.shard) }}
{{- range .Values.shards }}
{{- $_ := set $instances (printf "%s-%s" $name .) (dict "component" (printf "shard-%s" .) "shard" .) }}
{{- end }}
{{- toJson $instances }}
{{- end }}

{{- define "aws-operator.createsServiceAccount" -}}
{{- if kindIs "bool" .Values.serviceAccount.create | ternary .Values.serviceAccount.create .Values.rbac.create }}true{{ end }}
{{- end }}

{{/* aws-service-operator's values named the account "default" even where the chart made its own. */}}
{{- define "aws-operator.serviceAccountName" -}}
{{- $name := .Values.serviceAccount.name | default .Values.rbac.serviceAccountName | default "default" }}
{{- if and (eq $name "default") (include "aws-operator.createsServiceAccount" .) }}
{{- include "aws-operator.fullname" . }}
{{- else }}
{{- $name }}
{{- end }}
{{- end }}

{{- define "aws-operator.image" -}}
{{- with .Values.image }}
{{- .repository }}:{{ include "aws-operator.text" .tag | default $.Chart.AppVersion }}{{ with .digest }}@{{ . }}{{ end }}
{{- end }}
{{- end }}
