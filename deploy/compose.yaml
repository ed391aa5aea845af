# PostgreSQL, one gateway and two workers on one machine. docs/operating.md has the steps.
name: sasha

x-sasha: &sasha
  image: sasha
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: sasha
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD, letters and digits only, in deploy/.env}
    volumes: [postgres:/var/lib/postgresql/data]
    networks: [database]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, sasha]
      interval: 2s
      retries: 30

  gateway:
    <<: *sasha
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      SASHA_DATABASE_URL: postgres://sasha:${POSTGRES_PASSWORD}@postgres/sasha
      SASHA_PUBLIC_URL: ${SASHA_PUBLIC_URL:-http://127.0.0.1:7272}
      SASHA_LOG: ${SASHA_LOG:-info}
    ports: ["127.0.0.1:7272:7272"]
    networks: [database, fleet]
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:7272/readyz"]
      interval: 5s
      retries: 12

  # Workers share no network with PostgreSQL, and are given none of its credentials.
  worker:
    <<: *sasha
    pull_policy: never
    command: [sasha-worker, --gateway, "http://gateway:7272"]
    environment:
      - SASHA_WORKER_TOKEN
      - SASHA_WORKER_CONTACT
      - SASHA_WORKER_OFFLINE
      - SASHA_LOG
      - SASHA_MODEL
      - SASHA_MODEL_KEY
      - SASHA_MODEL_URL
      - SASHA_SEARXNG_URL
      - SASHA_BRAVE_KEY
      - SASHA_TAVILY_KEY
      - SASHA_COMPANIES_HOUSE_KEY
      - HTTPS_PROXY
      - HTTP_PROXY
      - NO_PROXY
    networks: [fleet]
    depends_on:
      gateway: { condition: service_healthy }
    # A stopping worker finishes its runs first: this is research.timeout_seconds and a minute.
    stop_grace_period: 26m
    deploy:
      replicas: 2

networks:
  database: { internal: true }
  fleet:

volumes:
  postgres:
