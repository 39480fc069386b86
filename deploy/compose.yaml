# One server and a persistent Redis, reachable from this machine alone:
#   docker compose -f deploy/compose.yaml up --detach
# Before publishing the ports more widely, add TLS and tokens as docs/deployment.md describes.
name: choicebo

services:
  server:
    image: choicebo:0.3.0
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args: [TORCH_INDEX]
    environment:
      CHOICEBO_STORE: redis://redis:6379?wait_disk=true
      CHOICEBO_HTTP: 0.0.0.0:8080
      CHOICEBO_ALLOW_INSECURE: "true"
    ports:
      - 127.0.0.1:50051:50051
      - 127.0.0.1:8080:8080
    networks: [default, store]
    depends_on:
      redis:
        condition: service_healthy
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - |
          import os, grpc
          from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
          from grpc_health.v1.health_pb2_grpc import HealthStub
          port = os.environ["CHOICEBO_HEALTH"].rpartition(":")[2]
          direct = [("grpc.enable_http_proxy", 0)]  # Docker may set https_proxy in a container
          health = HealthStub(grpc.insecure_channel(f"127.0.0.1:{port}", direct))
          reply = health.Check(HealthCheckRequest(service="readiness"), timeout=5)
          raise SystemExit(reply.status != HealthCheckResponse.SERVING)
      interval: 15s
      timeout: 10s
      start_period: 30s
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 70s # longer than the drain
    restart: unless-stopped

  redis:
    image: redis:7.2-alpine
    command:
      [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    volumes: ["studies:/data"]
    networks: [store]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
    restart: unless-stopped

networks:
  store:
    internal: true

volumes:
  studies:
