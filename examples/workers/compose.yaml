# PostgreSQL, Redis and two workers, built from a checkout of holdto: see docs/scaling.md.
# `docker compose config` accepts this file. It has never been run, and its image has never been built.
name: holdto

x-holdto: &holdto
  build: { context: ../.., dockerfile: examples/workers/Dockerfile }
  init: true
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-urls: &urls
  HOLDTO_DATABASE_URL: postgres://holdto:${POSTGRES_PASSWORD:?set it to letters and digits}@postgres:5432/holdto
  HOLDTO_REDIS_URL: redis://:${REDIS_PASSWORD:?set it to letters and digits}@redis:6379

services:
  postgres:
    image: postgres:15
    # Two for each holdto process, and some to spare.
    command: [postgres, -c, max_connections=250]
    environment:
      POSTGRES_USER: holdto
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [store:/var/lib/postgresql/data]
    healthcheck: { test: [CMD, pg_isready, -h, 127.0.0.1, -U, holdto], interval: 2s, retries: 30 }
    restart: unless-stopped

  # It keeps nothing on disk: `eval` queues again whatever is lost.
  redis:
    image: redis:7
    command: [redis-server, --requirepass, "${REDIS_PASSWORD}", --save, ""]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck: { test: [CMD-SHELL, redis-cli ping | grep -q PONG], interval: 2s, retries: 30 }
    restart: unless-stopped

  worker:
    <<: *holdto
    command: [worker, --concurrency, "4"]
    environment:
      <<: *urls
      ANTHROPIC_API_KEY:
      OPENAI_API_KEY:
    # Bubblewrap makes namespaces and mounts /proc, which Docker's defaults forbid.
    security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
    # Time to end the trials in hand.
    stop_grace_period: 1h
    deploy: { replicas: 2 }
    restart: unless-stopped

  # For your own commands, with no model key: `docker compose run --rm holdto jobs`.
  holdto:
    <<: *holdto
    profiles: [commands]
    command: [jobs]
    environment: *urls

volumes:
  store:
