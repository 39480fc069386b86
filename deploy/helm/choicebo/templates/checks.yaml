{{- /* Values that contradict each other fail here, and not later in a crashing pod. */ -}}
{{- $url := .Values.redis.external.url -}}
{{- if not (or .Values.allowInsecure (and .Values.tls.enabled .Values.tokens.enabled)) -}}
{{- fail "to go without TLS or tokens, set allowInsecure=true" -}}
{{- end -}}
{{- if and .Values.tls.mutual (not .Values.tls.enabled) -}}
{{- fail "tls.mutual needs tls.enabled" -}}
{{- end -}}
{{- if and $url .Values.redis.bundled.enabled -}}
{{- fail "to use redis.external.url, set redis.bundled.enabled=false" -}}
{{- end -}}
{{- if not (or .Values.redis.bundled.enabled (hasPrefix "redis" $url)) -}}
{{- fail "replicas share their studies through Redis: set redis.external.url to its URL" -}}
{{- end -}}
{{- if regexMatch "://[^@]*:.+@|password=" $url -}}
{{- fail "keep passwords out of redis.external.url: put them in the secret redis.secretName" -}}
{{- end -}}
