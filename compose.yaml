# Kavach on PostgreSQL and Redis. Set POSTGRES_PASSWORD in .env, then: docker compose up --build
x-kavach: &kavach
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgres://kavach:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}@postgres/kavach
    REDIS_URL: redis://redis:6379/0
    KAVACH_HOME: /data
  volumes:
    - keys:/data # every process signs with the same keys
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_started }

services:
  migrate:
    <<: *kavach
    command: migrate
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *kavach
    ports:
      - 127.0.0.1:8080:8080 # for a TLS proxy on this host
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/health')"]
      interval: 30s
      start_period: 30s

  worker:
    <<: *kavach
    command: worker

  beat:
    <<: *kavach
    command: beat

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: kavach
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, kavach]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # it holds nothing that the database does not

volumes:
  database:
  keys:
