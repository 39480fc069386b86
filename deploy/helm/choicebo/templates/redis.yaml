{{- if .Values.redis.bundled.enabled }}
{{- $name := printf "%s-redis" (include "choicebo.name" .) }}
{{- $redis := .Values.redis.bundled }}
{{- if not .Values.redis.secretName }}
{{- $existing := lookup "v1" "Secret" .Release.Namespace $name }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "choicebo.labels" . | nindent 4 }}
data:
  password: {{ dig "data" "password" (randAlphaNum 40 | b64enc) $existing | quote }}
---
{{- end }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "choicebo.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "choicebo.redisPods" . | nindent 4 }}
  ports:
    - { name: redis, port: 6379 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- include "choicebo.labels" . | nindent 4 }}
spec:
  serviceName: {{ $name }}
  replicas: 1
  selector:
    matchLabels: {{- include "choicebo.redisPods" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "choicebo.redisPods" . | nindent 8 }}
    spec:
      {{- include "choicebo.podSecurity" 999 | nindent 6 }}
      imagePullSecrets: {{- toYaml .Values.image.pullSecrets | nindent 8 }}
      containers:
        - name: redis
          image: {{ $redis.image | quote }}
          {{- include "choicebo.containerSecurity" . | nindent 10 }}
          command: [redis-server]
          args:
            - --dir
            - /data
            - --appendonly
            - "yes"
            - --appendfsync
            - always
            - --maxmemory
            - {{ $redis.maxMemory | quote }}
            - --maxmemory-policy
            - noeviction
            - --requirepass
            - $(REDISCLI_AUTH)
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: { name: {{ include "choicebo.redisSecret" . | quote }}, key: password }
          ports:
            - { name: redis, containerPort: 6379 }
          # Redis accepts connections while it loads its data, which may take minutes.
          livenessProbe:
            tcpSocket: { port: redis }
            periodSeconds: 10
            failureThreshold: 6
          readinessProbe:
            exec:
              command: [sh, -c, redis-cli ping | grep -q PONG]
            periodSeconds: 5
            timeoutSeconds: 3
          resources: {{- toYaml $redis.resources | nindent 12 }}
          volumeMounts:
            - { name: data, mountPath: /data }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $redis.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ $redis.storage }}
{{- end }}
