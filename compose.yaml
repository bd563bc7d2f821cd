# cp .env.example .env, fill it in, then: docker compose up --detach --build [--scale bot=3]
services:
  bot:
    build: .
    env_file: .env
    environment: # these win over .env
      REDIS_URL: redis://redis:6379
      THREADHAND_HOST: 0.0.0.0
      THREADHAND_PORT: "8080"
    ports:
      - 127.0.0.1::8080 # a free port for each replica: `docker compose port bot 8080`
    depends_on:
      redis:
        condition: service_healthy
    init: true
    restart: unless-stopped
    stop_grace_period: 20s # longer than THREADHAND_DRAIN_SECONDS
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  redis: # reachable only by the bot
    image: redis:7-alpine
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"] # not while it is still loading
      interval: 2s
      retries: 60
    restart: unless-stopped

volumes:
  redis:
