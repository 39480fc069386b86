{{/* Short enough for the longest suffix, and for the hash that a StatefulSet adds to a label. */}}
{{- define "choicebo.name" -}}
{{- $name := ternary .Release.Name (printf "%s-choicebo" .Release.Name) (contains "choicebo" .Release.Name) -}}
{{- $name | trunc 46 | trimSuffix "-" -}}
{{- end -}}

{{- define "choicebo.release" -}}
app.kubernetes.io/name: choicebo
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "choicebo.labels" -}}
{{ include "choicebo.release" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "choicebo.serverPods" -}}
{{ include "choicebo.release" . }}
app.kubernetes.io/component: server
{{- end -}}

{{- define "choicebo.redisPods" -}}
{{ include "choicebo.release" . }}
app.kubernetes.io/component: redis
{{- end -}}

{{/* Empty for an external Redis that has no password. */}}
{{- define "choicebo.redisSecret" -}}
{{- if .Values.redis.secretName -}}
{{ .Values.redis.secretName }}
{{- else if .Values.redis.bundled.enabled -}}
{{ include "choicebo.name" . }}-redis
{{- end -}}
{{- end -}}

{{- define "choicebo.store" -}}
{{- if .Values.redis.bundled.enabled -}}
redis://{{ include "choicebo.name" . }}-redis:6379?wait_disk=true
{{- else -}}
{{ .Values.redis.external.url }}
{{- end -}}
{{- end -}}

{{- define "choicebo.allowedHosts" -}}
{{- $name := include "choicebo.name" . -}}
{{- $inNamespace := printf "%s.%s" $name .Release.Namespace -}}
{{- $own := list $name $inNamespace (printf "%s.svc" $inNamespace) (printf "%s.svc.cluster.local" $inNamespace) -}}
{{- concat $own .Values.http.allowedHosts | join "," -}}
{{- end -}}
