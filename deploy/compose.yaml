# A server and a Prometheus that scrapes it: docker compose -f deploy/compose.yaml up --build
# The ports are published on loopback only. Set tokens and TLS before you open them further.
name: nsnt

services:
  nsnt:
    build: ..
    image: nsnt
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ports:
      - 127.0.0.1:50051:50051
      - 127.0.0.1:8080:8080
    volumes:
      - models:/var/lib/nsnt

  prometheus:
    image: prom/prometheus:v2.53.0
    restart: unless-stopped
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - samples:/prometheus

volumes:
  models:
  samples:
