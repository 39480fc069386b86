{{- if .Values.networkPolicy.enabled }}
# Probes need no rule: a pod's own node may always reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "choicebo.name" . }}
  labels: {{- include "choicebo.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "choicebo.serverPods" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: {{- toYaml .Values.networkPolicy.clients | nindent 8 }}
      ports:
        - port: {{ .Values.ports.grpc }}
        {{- if .Values.http.enabled }}
        - port: {{ .Values.ports.http }}
        {{- end }}
    - from: {{- toYaml .Values.networkPolicy.scrapers | nindent 8 }}
      ports:
        - port: {{ .Values.ports.metrics }}
  egress:
    - ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
    {{- if .Values.redis.bundled.enabled }}
    - to:
        - podSelector:
            matchLabels: {{- include "choicebo.redisPods" . | nindent 14 }}
      ports:
        - port: 6379
    {{- else if .Values.networkPolicy.redisEgress }}
    {{- toYaml .Values.networkPolicy.redisEgress | nindent 4 }}
    {{- end }}
{{- if .Values.redis.bundled.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "choicebo.name" . }}-redis
  labels: {{- include "choicebo.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "choicebo.redisPods" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {{- include "choicebo.serverPods" . | nindent 14 }}
      ports:
        - port: 6379
{{- end }}
{{- end }}
