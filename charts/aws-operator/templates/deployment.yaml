{{- include "aws-operator.check" . }}
{{- $logDir := include "aws-operator.logDir" . }}
{{- range $name, $instance := include "aws-operator.instances" . | fromJson }}
{{- with $ }}
{{- $selector := set (include "aws-operator.selector" . | fromYaml) "app.kubernetes.io/component" $instance.component }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "aws-operator.labels" . | nindent 4 }}
    app.kubernetes.io/component: {{ $instance.component }}
spec:
  replicas: {{ int .Values.replicas }}
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "aws-operator.textMap" (merge (deepCopy $selector) (default dict .Values.podLabels)) | nindent 8 }}
      {{- $annotations := deepCopy (default dict .Values.podAnnotations) }}
      {{- with .Values.serviceAccount.roleArn }}
      {{- /* IRSA reaches a pod only when it is created, so a new role must replace the pods. */}}
      {{- $_ := set $annotations "checksum/role-arn" (sha256sum .) }}
      {{- end }}
      {{- with $annotations }}
      annotations:
        {{- include "aws-operator.textMap" . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "aws-operator.serviceAccountName" . | quote }}
      {{- with .Values.image.pullSecret }}
      imagePullSecrets:
        - name: {{ quote . }}
      {{- end }}
      securityContext:
        {{- with .Values.podSecurityContext }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
        {{- end }}
      containers:
        - name: aws-operator
          image: {{ include "aws-operator.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            {{- include "aws-operator.args" (dict "root" . "shard" $instance.shard) | nindent 12 }}
          {{- with .Values.extraEnv }}
          env:
            {{- include "aws-operator.env" . | nindent 12 }}
          {{- end }}
          {{- if and .Values.operator.logfile (not (isAbs .Values.operator.logfile)) }}
          workingDir: /var/log
          {{- end }}
          ports:
            - name: metrics
              containerPort: 9090
            - name: probes
              containerPort: 8081
          {{- /* The probes are served only once the CRDs are installed. */}}
          startupProbe:
            httpGet: {path: /healthz, port: probes}
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 5
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            {{- .Values.resources | default (dict "requests" (dict "cpu" "100m" "memory" "256Mi")) | toYaml | nindent 12 }}
          securityContext:
            {{- with .Values.securityContext }}
            {{- toYaml . | nindent 12 }}
            {{- else }}
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            {{- end }}
          {{- if or $logDir .Values.extraVolumeMounts }}
          volumeMounts:
            {{- with $logDir }}
            - name: logfile
              mountPath: {{ quote . }}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- end }}
      {{- if or $logDir .Values.extraVolumes }}
      volumes:
        {{- if $logDir }}
        - name: logfile
          emptyDir: {}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- end }}
      nodeSelector:
        {{- include "aws-operator.textMap" (merge (deepCopy (default dict .Values.nodeSelector)) (dict "kubernetes.io/os" "linux")) | nindent 8 }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- toYaml $selector | nindent 14 }}
        {{- end }}
      {{- range $key, $value := pick .Values "affinity" "tolerations" "priorityClassName" }}
      {{- if $value }}
      {{- dict $key $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
{{- end }}
{{- end }}
