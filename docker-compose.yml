# docker compose up -d                                        PostgreSQL and a server on 127.0.0.1:13100
#                                                             (gRPC) and 127.0.0.1:13103 (HTTP)
# docker compose --profile workers up -d --scale worker=4     and example workers
# docker compose --profile dashboard up -d                    and a dashboard on 127.0.0.1:13101
# docker compose --profile replica up -d                      and a second server on 127.0.0.1:13102
#
# docs/deployment.md lists the variables, which may also be set in a file named .env.

x-images: &images
  PYTHON_IMAGE: ${PYTHON_IMAGE:-python:3.15-slim-trixie}
  RUST_IMAGE: ${RUST_IMAGE:-rust:1.100-slim-trixie}

x-logging: &logging
  driver: json-file
  options: {max-size: 10m, max-file: "5"}

x-hardening: &hardening
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: *logging

x-server: &server
  <<: *hardening
  build: {context: ., target: server, args: *images}
  restart: unless-stopped
  # The server takes up to 8 s to finish its pending calls.
  stop_grace_period: 15s
  environment:
    TUNAD_HTTP: 0.0.0.0:13103
    TUNAD_STORAGE: postgresql://tunad@postgres/tunad
    # Separate from the URL, so that the password needs no escaping.
    PGPASSWORD: ${POSTGRES_PASSWORD:-tunad}
    # Only this host and these containers reach the ports. Before you publish one any wider, set a
    # token and remove this line.
    TUNAD_TRUSTED_NETWORK: "true"
    TUNAD_TOKEN: ${TUNAD_TOKEN:-}
  depends_on:
    postgres: {condition: service_healthy}
  networks:
    database:
    default:
      # Every replica answers to this name, and a client spreads its calls over them.
      aliases: [tunad]

x-client: &client
  <<: *hardening
  environment:
    TUNAD_URL: tunad://tunad:13100
    TUNAD_TOKEN: ${TUNAD_TOKEN:-}
  depends_on:
    server: {condition: service_healthy}

services:
  postgres:
    # PostgreSQL opens only a volume of its own major version, and existing volumes are of 17.
    image: ${POSTGRES_IMAGE:-postgres:17-bookworm}
    # The fast shutdown, which does not wait for clients to disconnect.
    stop_signal: SIGINT
    restart: unless-stopped
    environment:
      # From version 18 on, the image's default is another directory.
      PGDATA: /var/lib/postgresql/data
      POSTGRES_USER: tunad
      POSTGRES_DB: tunad
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-tunad}
    volumes: ["studies:/var/lib/postgresql/data"]
    networks: [database]
    logging: *logging
    healthcheck:
      # Over TCP, because the image's first start runs a temporary server on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tunad]
      interval: 2s
      start_period: 120s

  server:
    <<: *server
    ports: ["127.0.0.1:${SERVER_PORT:-13100}:13100", "127.0.0.1:${HTTP_PORT:-13103}:13103"]

  replica:
    <<: *server
    profiles: [replica]
    ports: ["127.0.0.1:${REPLICA_PORT:-13102}:13100"]

  worker:
    <<: *client
    profiles: [workers]
    build: {context: ., target: worker, args: *images}
    command: [python, /app/worker.py, "--trials=${WORKER_TRIALS:-1000}"]
    # A worker exits when the study has all its trials.
    restart: on-failure
    # As on Ctrl-C, the worker then fails its trial as interrupted.
    stop_signal: SIGINT

  dashboard:
    <<: *client
    profiles: [dashboard]
    build:
      context: .
      target: server
      args: {<<: *images, EXTRAS: dashboard}
    command: [dashboard, "--listen=0.0.0.0:13101", --trusted-network]
    restart: unless-stopped
    ports: ["127.0.0.1:${DASHBOARD_PORT:-13101}:13101"]
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 13101))"]

networks:
  database: {internal: true}

volumes:
  studies:
