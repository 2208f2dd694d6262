# A server and a Prometheus that scrapes it: docker compose -f deploy/compose.yaml up --build
name: nsnt

services:
  nsnt:
    build: ..
    image: nsnt
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    environment:
      # Every caller is an admin, so the ports are published on loopback only. Before you open them
      # further, replace this with NSNT_TOKENS, and set up TLS.
      NSNT_ALLOW_ANONYMOUS: "true"
      # Keeps a web page from reaching the HTTP port under a name of its own. Localhost and
      # addresses always pass. Set the variable to list other names, or to nothing to admit all.
      NSNT_ALLOWED_HOSTS: ${NSNT_ALLOWED_HOSTS-nsnt,nsnt-nsnt-1,host.docker.internal}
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
