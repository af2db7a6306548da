# Replicas behind HAProxy: docker compose -f deploy/compose.yaml up
name: localmass

services:
  replica:
    image: localmass
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    deploy:
      replicas: 3
      resources:
        limits: {cpus: "2", memory: 4G}
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    # Longer than the server's drain delay and drain timeout together.
    stop_grace_period: 30s

  proxy:
    image: haproxy:lts-alpine
    volumes: ["./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    # This port has no TLS, so it is published to this machine alone.
    ports: ["127.0.0.1:50051:50051"]
    depends_on:
      replica: {condition: service_healthy}
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
