apiVersion: v1
kind: Service
metadata:
  name: {{ include "choicebo.name" . }}
  labels: {{- include "choicebo.labels" . | nindent 4 }}
  annotations: {{- toYaml .Values.service.annotations | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "choicebo.serverPods" . | nindent 4 }}
  ports:
    - { name: grpc, port: {{ .Values.ports.grpc }}, targetPort: grpc }
    {{- if .Values.http.enabled }}
    - name: {{ ternary "https" "http" .Values.tls.enabled }}
      port: {{ .Values.ports.http }}
      targetPort: http
    {{- end }}
---
# The service above balances connections, and a gRPC client makes only one. This name resolves
# to every ready replica, so that the client can balance its calls.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "choicebo.name" . }}-headless
  labels: {{- include "choicebo.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "choicebo.serverPods" . | nindent 4 }}
  ports:
    - { name: grpc, port: {{ .Values.ports.grpc }}, targetPort: grpc }
