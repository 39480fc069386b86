image:
  # Build it from deploy/Dockerfile, and push it where the cluster can pull it.
  repository: choicebo
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Ignored while autoscaling is on.
replicas: 2

server:
  # Each worker needs one core. The workers share `resources.limits.memory`, less 1 GiB for the
  # serving process, and a fit that needs more than a share is refused. Keep `resources` in step.
  workers: 2
  queue: 32
  fitSeconds: 300
  # Calls a second for each caller, on each replica.
  rate: 1000
  # A stopping replica takes calls for this long, because gRPC clients may keep an old DNS answer.
  drainDelay: 10
  drainSeconds: 60
  logLevel: info
  # "[::]" on a cluster with IPv6.
  bindHost: 0.0.0.0
  # More environment variables, as in a container's `env`.
  extraEnv: []

ports:
  grpc: 50051
  http: 8080
  health: 50052
  metrics: 9090

http:
  # The pages and the JSON calls.
  enabled: true
  # The names that browsers use. The service's own names are always allowed.
  allowedHosts: []

tls:
  enabled: true
  # A secret with tls.crt and tls.key. A running server follows changes to it.
  secretName: choicebo-tls
  # Require client certificates, signed by the ca.crt in the same secret.
  mutual: false

tokens:
  enabled: true
  # A secret with the tokens.toml that `choicebo token` writes. A running server follows it too.
  secretName: choicebo-tokens

# Needed to turn off either of the two above, as behind a service mesh.
allowInsecure: false

redis:
  # A secret with the key "password" and, for Sentinel, optionally "sentinel-password".
  # If this is empty, the bundled Redis gets a random password that upgrades keep. Tools that
  # only render the chart cannot read that one back, so give them a secret.
  secretName: ""
  # One Redis that writes to disk before it answers. It loses nothing in a restart, but studies
  # are unavailable meanwhile. For failover, use an external one.
  bundled:
    enabled: true
    image: redis:7.2-alpine
    storage: 8Gi
    storageClass: ""
    # When it is full, writes are refused. Keep it to about half of the memory limit.
    maxMemory: 1gb
    resources:
      requests: { cpu: 100m, memory: 1Gi }
      limits: { memory: 2Gi }
  external:
    # A store URL with no password in it, such as
    # redis+sentinel://a,b,c/main?wait_disk=true&wait_replicas=1
    url: ""
    # A secret to mount at /etc/choicebo/redis, for the URL's ca_file, cert_file and key_file.
    tlsSecretName: ""

resources:
  requests: { cpu: "2", memory: 2Gi }
  # No CPU limit: throttling would stall Tells along with the fits.
  # 2 GiB for each worker holds the largest study in benchmarks/speed/README.md.
  limits: { memory: 5Gi }

service:
  type: ClusterIP
  annotations: {}

autoscaling:
  enabled: true
  minReplicas: 2
  maxReplicas: 6
  # Of the CPU request. With one core for each worker, this is the share of workers that are busy.
  cpuPercent: 60

disruptionBudget:
  enabled: true
  maxUnavailable: 1

networkPolicy:
  enabled: true
  # Who may call, and who may scrape: lists of peers. By default, any pod of this namespace.
  clients:
    - podSelector: {}
  scrapers:
    - podSelector: {}
  # How an external Redis is reached. Managed ones serve TLS on 6378 or 6380. Add `to` to narrow
  # it down.
  redisEgress:
    - ports: [{ port: 6378 }, { port: 6379 }, { port: 6380 }, { port: 26379 }]

monitoring:
  # A PodMonitor and the alerts of files/alerts.yaml. Both need the Prometheus Operator.
  enabled: false
  labels: {}

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
