# See docs/deployment.md. Every secret comes from .env, which `make .env` writes.

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "5"}

x-dissent: &dissent
  <<: *service
  build: .
  init: true
  user: dissent
  cap_drop: [ALL]
  volumes: ["dissent:/data"]
  environment:
    LABEL_STUDIO_URL: http://label-studio:8080
    LABEL_STUDIO_API_KEY: ${LABEL_STUDIO_API_KEY:?run make .env}
    REDIS_URL: redis://:${REDIS_PASSWORD:?run make .env}@redis:6379/0
    DISSENT_HOME: /data
    DISSENT_DATABASE_URL: postgresql://dissent:${DISSENT_DATABASE_PASSWORD:?run make .env}@postgres:5432/dissent
    DISSENT_BACKEND_URL: http://backend.internal:9090
    TASK_LOCK_TTL: ${TASK_LOCK_TTL:-1800}
    DISSENT_LABEL_STUDIO_LINK: ${LABEL_STUDIO_LINK:-http://localhost:8080}
    DISSENT_PASSWORD: ${DISSENT_PASSWORD:?run make .env}
    DISSENT_SECRET: ${DISSENT_SECRET:?run make .env}
    DISSENT_LOG_FORMAT: json
    DISSENT_ENCODER: ${DISSENT_ENCODER:-}
    DISSENT_IMAGE_ENCODER: ${DISSENT_IMAGE_ENCODER:-}
    DISSENT_AUDIO_ENCODER: ${DISSENT_AUDIO_ENCODER:-}
    DISSENT_ZERO_SHOT_MODEL: ${DISSENT_ZERO_SHOT_MODEL:-}
    DISSENT_FETCH_HOSTS: ${DISSENT_FETCH_HOSTS:-}
    DISSENT_SYNC_SECONDS: ${DISSENT_SYNC_SECONDS:-}
    DISSENT_TIMEOUT_SECONDS: ${DISSENT_TIMEOUT_SECONDS:-}
    DISSENT_PRECISION: ${DISSENT_PRECISION:-}
    DISSENT_RETRAIN_VOTES: ${DISSENT_RETRAIN_VOTES:-}
    DISSENT_RETRAIN_SCHEDULE: ${DISSENT_RETRAIN_SCHEDULE:-}
    DISSENT_KEEP_MODELS: ${DISSENT_KEEP_MODELS:-}
    DISSENT_SMALLEST_GROUP: ${DISSENT_SMALLEST_GROUP:-}
    OMP_NUM_THREADS: ${OMP_NUM_THREADS:-2}

services:
  postgres:
    <<: *service
    image: postgres:16.6-bookworm
    user: postgres
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make .env}
      LABEL_STUDIO_DATABASE_PASSWORD: ${LABEL_STUDIO_DATABASE_PASSWORD:?run make .env}
      DISSENT_DATABASE_PASSWORD: ${DISSENT_DATABASE_PASSWORD:?run make .env}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./deploy/databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      test: [CMD, pg_isready, --dbname, "postgresql://postgres@postgres:5432"]
      interval: 5s
      retries: 12

  # It saves nothing: what is pending is in the database.
  redis:
    <<: *service
    image: redis:7.4.2-bookworm
    user: redis
    command: [redis-server, --bind, 0.0.0.0, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?run make .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run make .env}
    healthcheck:
      test: [CMD, sh, -c, "redis-cli -u redis://redis:6379 ping | grep -q PONG"]
      interval: 5s
      retries: 12

  label-studio:
    <<: *service
    image: heartexlabs/label-studio:1.23.2
    user: "1001"
    command: [label-studio, start, --no-browser, --enable-legacy-api-token, --internal-host, 0.0.0.0, --port, "8080"]
    environment:
      DJANGO_DB: default
      POSTGRE_HOST: postgres
      POSTGRE_PORT: "5432"
      POSTGRE_NAME: label_studio
      POSTGRE_USER: label_studio
      POSTGRE_PASSWORD: ${LABEL_STUDIO_DATABASE_PASSWORD:?run make .env}
      LABEL_STUDIO_BASE_DATA_DIR: /label-studio/data
      LABEL_STUDIO_HOST: ${LABEL_STUDIO_LINK:-http://localhost:8080}
      CSRF_TRUSTED_ORIGINS: ${LABEL_STUDIO_LINK:-http://localhost:8080}
      LABEL_STUDIO_USERNAME: ${LABEL_STUDIO_USERNAME:?run make .env}
      LABEL_STUDIO_PASSWORD: ${LABEL_STUDIO_PASSWORD:?run make .env}
      LABEL_STUDIO_USER_TOKEN: ${LABEL_STUDIO_API_KEY:?run make .env}
      DISABLE_SIGNUP_WITHOUT_LINK: "true"
      TASK_LOCK_TTL: ${TASK_LOCK_TTL:-1800}
      # The backend has a private address.
      ML_BLOCK_LOCAL_IP: "false"
      SSRF_PROTECTION_ENABLED: "false"
      COLLECT_ANALYTICS: "false"
      LATEST_VERSION_CHECK: "false"
      SENTRY_DSN: ""
      FRONTEND_SENTRY_DSN: ""
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["label-studio:/label-studio/data"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://label-studio:8080/health')"]
      interval: 15s
      start_period: 3m

  backend:
    <<: *dissent
    command: [dissent, serve, --host, 0.0.0.0, --port, "9090", --no-workers]
    ports: ["127.0.0.1:9090:9090"]
    networks:
      default:
        # Label Studio refuses a webhook to a host with no dot in its name.
        aliases: [backend.internal]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
      label-studio: {condition: service_healthy}
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://backend:9090/health')"]
      interval: 15s
      start_period: 1m

  worker:
    <<: *dissent
    command: [dissent, worker]
    deploy:
      replicas: ${WORKERS:-1}
    depends_on:
      backend: {condition: service_healthy}
    healthcheck:
      test: [CMD, dissent, worker, --check]
      interval: 60s
      start_period: 1m

volumes:
  postgres:
  label-studio:
  dissent:
