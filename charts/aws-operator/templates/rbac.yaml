{{- if .Values.rbac.create }}
{{- $name := include "aws-operator.fullname" . }}
{{- include "aws-operator.grant" (dict "root" . "name" $name "rules" (include "aws-operator.rules.cluster" .)) }}
{{- include "aws-operator.grant" (dict "root" . "name" (print $name "-lease") "namespace" .Release.Namespace "rules" (include "aws-operator.rules.lease" .)) }}
{{- with .Values.operator.k8sNamespace }}
{{- include "aws-operator.grant" (dict "root" $ "name" $name "namespace" . "rules" (include "aws-operator.rules.objects" $)) }}
{{- $shared := $.Values.operator.defaultNamespace | default "default" }}
{{- if ne $shared . }}
{{- include "aws-operator.grant" (dict "root" $ "name" (print $name "-templates") "namespace" $shared "rules" (include "aws-operator.rules.templates" $)) }}
{{- end }}
{{- end }}
{{- end }}
