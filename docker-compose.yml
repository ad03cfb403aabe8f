# See docs/deployment.md.
name: nextbasket

services:
  api:
    build: {context: ., target: serve}
    environment:
      NEXTBASKET_API_KEY: ${NEXTBASKET_API_KEY:?put a key in .env, as .env.example shows}
      NEXTBASKET_READ_KEY: ${NEXTBASKET_READ_KEY:-}
      NEXTBASKET_SHOPIFY_SECRET: ${NEXTBASKET_SHOPIFY_SECRET:-}
      NEXTBASKET_WOOCOMMERCE_SECRET: ${NEXTBASKET_WOOCOMMERCE_SECRET:-}
      NEXTBASKET_WORKERS: ${NEXTBASKET_WORKERS:-2}
      NEXTBASKET_REDIS_URL: &redis-url redis://redis:6379
    ports: ["${NEXTBASKET_PUBLISH:-127.0.0.1:8000}:8000"]
    volumes: ["models:/models:ro"]
    networks: [default, store]
    depends_on: &redis-is-up
      redis: {condition: service_healthy}
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    init: true
    stop_grace_period: 30s # the service drains for up to 20
    restart: unless-stopped

  # docker compose run --rm cli train /orders/orders.csv
  cli:
    profiles: [cli]
    <<: &commands
      build:
        context: .
        target: train
        args: [PIP_EXTRA_INDEX_URL]
      environment:
        NEXTBASKET_REDIS_URL: *redis-url
        NEXTBASKET_KEEP_BACKUPS: ${NEXTBASKET_KEEP_BACKUPS:-14}
        NEXTBASKET_MAINTAIN_AT: ${NEXTBASKET_MAINTAIN_AT:-03:00}
      # What a command writes goes here unless it is given a path, and so outlives its container.
      working_dir: /files
      volumes: ["models:/models", "backups:/backups", "files:/files", "./orders:/orders:ro"]
      networks: [store]
      depends_on: *redis-is-up
      init: true

  # Runs `nextbasket maintain` each day at NEXTBASKET_MAINTAIN_AT, in UTC. A failure shows in /v1/status.
  maintain:
    <<: *commands
    entrypoint: [sh, -c]
    command:
      - |
        while today=$$(date -u -d "$$NEXTBASKET_MAINTAIN_AT" +%s); do
          sleep $$((86400 - ($$(date +%s) - today + 86400) % 86400))
          nextbasket maintain
        done
    restart: unless-stopped

  redis:
    image: redis:7.4-alpine
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction, --save, ""]
    volumes: ["redis:/data"]
    networks: [store]
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 5s
      timeout: 3s
      start_period: 10m # a large history takes a while to load
    stop_grace_period: 1m
    restart: unless-stopped

networks:
  store: {internal: true}

volumes:
  backups:
  files:
  models:
  redis:
