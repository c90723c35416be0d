# Muster on one host: PostgreSQL, Temporal and its Web UI, two APIs behind HAProxy, and two workers.
# docs/operations.md says how to make .env and secrets/, which this file needs.

x-check: &check
  interval: 5s
  timeout: 5s
  retries: 24

x-muster: &muster
  build: .
  image: muster:local
  restart: unless-stopped
  stop_grace_period: 60s
  secrets: [keys, htpasswd]
  environment:
    MUSTER_DATABASE_URL: postgres://muster:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}@postgres/muster?sslmode=disable
    MUSTER_DATABASE_KEY_FILE: /run/secrets/keys
    MUSTER_TEMPORAL_ADDRESS: temporal:7233
    MUSTER_TEMPORAL_UI_URL: http://127.0.0.1:8233
    MUSTER_API_INTROSPECTION_LISTEN: 0.0.0.0:5050
    MUSTER_API_BAREMETAL_LISTEN: 0.0.0.0:6385
    MUSTER_API_HEALTH_LISTEN: 0.0.0.0:5050
    MUSTER_API_DRAIN_DELAY: 3s
    MUSTER_AUTH_STRATEGY: basic
    MUSTER_AUTH_HTPASSWD_FILE: /run/secrets/htpasswd
    MUSTER_LOG_FORMAT: json
  healthcheck:
    <<: *check
    test: [CMD, curl, -fsS, "http://127.0.0.1:5050/readyz"]
  depends_on:
    migrate: {condition: service_completed_successfully}

services:
  postgres:
    image: postgres:16.4-bookworm
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: muster
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
      POSTGRES_DB: muster
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *check
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, muster]

  temporal:
    image: temporalio/auto-setup:1.29.1
    restart: unless-stopped
    environment:
      DB: postgres12_pgx # It prepares its statements, which nearly halves what Temporal costs PostgreSQL.
      DB_PORT: "5432"
      GOGC: "300" # Collecting less often trades memory for CPU.
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: muster
      POSTGRES_PWD: ${POSTGRES_PASSWORD}
    healthcheck:
      <<: *check
      test: [CMD, temporal, operator, cluster, health, --address, "temporal:7233"]
    depends_on:
      postgres: {condition: service_healthy}

  temporal-ui:
    image: temporalio/ui:2.43.3
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports: ["127.0.0.1:8233:8080"] # it has no authentication
    healthcheck:
      <<: *check
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/"]
    depends_on:
      temporal: {condition: service_healthy}

  migrate:
    <<: *muster
    command: [migrate]
    restart: "no"
    healthcheck: {disable: true}
    depends_on:
      temporal: {condition: service_healthy}

  api1: {<<: *muster, command: [api]}
  api2: {<<: *muster, command: [api]}
  worker1: {<<: *muster, command: [worker]}
  worker2: {<<: *muster, command: [worker]}

  haproxy:
    image: haproxy:2.8.10-alpine
    restart: unless-stopped
    environment:
      INTROSPECTION: ":5050"
      BAREMETAL: ":6385"
      API1_INTROSPECTION: api1:5050
      API2_INTROSPECTION: api2:5050
      API1_BAREMETAL: api1:6385
      API2_BAREMETAL: api2:6385
    volumes:
      - ./deploy/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    ports: # LISTEN_IP is this host's address on the network that the ramdisks report from
      - ${LISTEN_IP:-127.0.0.1}:5050:5050
      - ${LISTEN_IP:-127.0.0.1}:6385:6385
    healthcheck:
      <<: *check
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:5050/healthz"]
    depends_on:
      api1: {condition: service_healthy}
      api2: {condition: service_healthy}

secrets:
  keys: {file: ./secrets/keys}
  htpasswd: {file: ./secrets/htpasswd}

volumes:
  postgres:
