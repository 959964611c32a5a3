# A team's site on one machine. See docs/deploy.md.
name: spanloop

x-spanloop: &spanloop
  build: .
  restart: unless-stopped
  init: true
  environment:
    SPANLOOP_DATABASE_URL: postgresql://spanloop:${PASSWORD:?Put PASSWORD=... in .env, of letters and digits}@postgres/spanloop
    SPANLOOP_REDIS_URL: redis://:${PASSWORD}@redis:6379/0
    SPANLOOP_PUBLIC_URL: ${PUBLIC_URL:-http://localhost:8000}
  volumes:
    - data:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started

services:
  web:
    <<: *spanloop
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
  worker:
    <<: *spanloop
    command: [worker, --lane, batch]
    deploy:
      replicas: 2  # so that one project's long training holds up no other
  predictor:
    <<: *spanloop
    command: [worker, --lane, interactive]
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: spanloop
      POSTGRES_PASSWORD: ${PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, spanloop]
      interval: 2s
      retries: 30
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --requirepass, "${PASSWORD}", --save, ""]

volumes:
  data:
  postgres:
