{{/* A scalar as it was typed. Helm reads every number as a float, and would print 1.23456789012e+11. */}}
{{- define "aws-operator.text" -}}
{{- if kindIs "invalid" . }}
{{- else if and (kindIs "float64" .) (eq (floor .) .) }}{{ printf "%.0f" . }}
{{- else }}{{ . }}
{{- end }}
{{- end }}

{{/* A map as YAML whose values are all strings, as labels and annotations must be. */}}
{{- define "aws-operator.textMap" -}}
{{- $texts := dict }}
{{- range $key, $value := . }}
{{- $_ := set $texts $key (include "aws-operator.text" $value) }}
{{- end }}
{{- toYaml $texts }}
{{- end }}

{{/* operator.resources, a list or a string, as lower-case names with commas between them. */}}
{{- define "aws-operator.kinds" -}}
{{- .Values.operator.resources | default list | join "," | lower | nospace | splitList "," | compact | join "," }}
{{- end }}

{{/* Mistakes that the schema cannot see, or could not explain. */}}
{{- define "aws-operator.check" -}}
{{- $o := .Values.operator }}
{{- if not $o.clusterName }}
{{- fail "operator.clusterName is required: it keeps two clusters in one account from sharing stacks. Give the EKS cluster's name." }}
{{- end }}
{{- $account := include "aws-operator.text" $o.accountId }}
{{- if and $account (not (regexMatch "^[0-9]{12}$" $account)) }}
{{- fail (printf "operator.accountId was read as %s, which is not 12 digits. If it starts with 0, put it in quotes, or the leading zero is lost." $account) }}
{{- end }}
{{- if not (has (lower (default "info" $o.loglevel)) (list "trace" "debug" "info" "warn" "warning" "error" "fatal" "panic")) }}
{{- fail (printf "operator.loglevel %q is not debug, info, warn or error." $o.loglevel) }}
{{- end }}
{{- if ne (empty $o.topicArn) (empty $o.queueUrl) }}
{{- fail "operator.topicArn and operator.queueUrl go together; give both or neither." }}
{{- end }}
{{- if and $o.queueUrl (eq (toString $o.events) "false") }}
{{- fail "operator.topicArn and operator.queueUrl have no use while operator.events is false; drop one or the other." }}
{{- end }}
{{- if and $o.queueUrl .Values.shards }}
{{- fail "shards cannot share operator.queueUrl: they would take each other's messages. Let the operator create the queues, or install a release for each operator.shard." }}
{{- end }}
{{- if and $o.shard (has $o.shard (default list .Values.shards)) }}
{{- fail (printf "%q is both operator.shard and in shards; drop one." $o.shard) }}
{{- end }}
{{- if and $o.logfile (eq (dir $o.logfile) "/") }}
{{- fail "operator.logfile cannot be in /, which is read-only. Give a path such as /var/log/aws-operator.log." }}
{{- end }}
{{- if and (or .Values.serviceAccount.roleArn .Values.serviceAccount.annotations) (not (include "aws-operator.createsServiceAccount" .)) }}
{{- fail "serviceAccount.roleArn and serviceAccount.annotations need serviceAccount.create=true. Annotate an existing account yourself." }}
{{- end }}
{{- $kinds := include "aws-operator.kinds" . | splitList "," | compact }}
{{- if not (has "modeldefinition" $kinds) }}
{{- $known := list }}
{{- range $path, $_ := .Files.Glob "{crds,later-crds}/*.yaml" }}
{{- $known = append $known (base $path | trimSuffix ".yaml") }}
{{- end }}
{{- range $kinds }}
{{- if not (has . $known) }}
{{- fail (printf "operator.resources: %q is no built-in kind; those are %s. To serve a kind of your own, list modeldefinition too." . (join ", " $known)) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* The container's arguments. It takes the root context and a shard. */}}
{{- define "aws-operator.args" -}}
{{- $values := .root.Values }}
{{- $args := list "server" "--leader-elect" }}
{{- $flags := omit $values.operator "defaultTags" }}
{{- $_ := set $flags "resources" (include "aws-operator.kinds" .root) }}
{{- $_ = set $flags "shard" .shard }}
{{- range $key, $value := $flags }}
{{- with include "aws-operator.text" $value }}
{{- $args = append $args (printf "--%s=%s" (regexReplaceAll "[A-Z]" $key "-$0" | lower) .) }}
{{- end }}
{{- end }}
{{- range $key, $value := $values.operator.defaultTags }}
{{- $args = append $args (printf "--default-tags=%s=%s" $key (include "aws-operator.text" $value)) }}
{{- end }}
{{- range $key, $value := $values.extraArgs }}
{{- $arg := include "aws-operator.text" $value }}
{{- if kindIs "map" $values.extraArgs }}
{{- $arg = printf "%s%s%s" (hasPrefix "-" $key | ternary "" "--") $key (empty $arg | ternary "" (print "=" $arg)) }}
{{- end }}
{{- $args = append $args $arg }}
{{- end }}
{{- toYaml $args }}
{{- end }}

{{/* extraEnv, a map or a list, as a container's env. */}}
{{- define "aws-operator.env" -}}
{{- $env := list }}
{{- range $key, $value := . }}
{{- $entry := kindIs "map" $value | ternary $value (dict "value" $value) | deepCopy }}
{{- if kindIs "map" $ }}
{{- $_ := set $entry "name" $key }}
{{- end }}
{{- if hasKey $entry "value" }}
{{- $_ := set $entry "value" (include "aws-operator.text" $entry.value) }}
{{- end }}
{{- $env = append $env $entry }}
{{- end }}
{{- toYaml $env }}
{{- end }}

{{/* The folder that needs a volume for operator.logfile to be writable, if the user has mounted none there. */}}
{{- define "aws-operator.logDir" -}}
{{- with .Values.operator.logfile }}
{{- $dir := isAbs . | ternary . (print "/var/log/" .) | dir }}
{{- $writable := regexMatch "^/(dev|proc)(/|$)" $dir }}
{{- range $.Values.extraVolumeMounts }}
{{- $writable = or $writable (hasPrefix (print (clean .mountPath) "/") (print $dir "/")) }}
{{- end }}
{{- if not $writable }}{{ $dir }}{{ end }}
{{- end }}
{{- end }}
