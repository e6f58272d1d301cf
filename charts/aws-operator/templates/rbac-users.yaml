{{- if and .Values.rbac.create .Values.rbac.aggregate }}
{{- $ordinary := include "aws-operator.ordinaryKinds" . | fromYaml }}
{{- $plurals := $ordinary.plurals }}
{{- $scales := $ordinary.scales }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "aws-operator.fullname" . }}-view
  labels:
    {{- include "aws-operator.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [service-operator.aws]
    resources:
      {{- concat $plurals $scales | toYaml | nindent 6 }}
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "aws-operator.fullname" . }}-edit
  labels:
    {{- include "aws-operator.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [service-operator.aws]
    resources:
      {{- toYaml $plurals | nindent 6 }}
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [service-operator.aws]
    resources:
      {{- toYaml $scales | nindent 6 }}
    verbs: [get, update, patch]
{{- end }}
