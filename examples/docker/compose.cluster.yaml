# Studio and two workers, on PostgreSQL and Temporal. Untested: it has not been run by a Docker engine.
#
#   printf 'GRAPH_TOKEN=%s\nPGPASSWORD=%s\n' $(openssl rand -hex 24) $(openssl rand -hex 24) > .env
#   docker compose -f compose.cluster.yaml up --build
#
# Then open http://localhost:8000 and give it the token. Vendors' keys go in .env too.
x-graph: &graph
  build:
    context: ../..
    dockerfile: examples/docker/Dockerfile
    args: { EXTRAS: "@temporalio/activity @temporalio/client @temporalio/worker @temporalio/workflow" }
  environment:
    GRAPH_STORE: postgres://graph@postgres/graph
    PGPASSWORD: ${PGPASSWORD:?Put a PGPASSWORD in .env}
    GRAPH_TEMPORAL: temporal:7233
    GRAPH_TOKEN: ${GRAPH_TOKEN:?Put a GRAPH_TOKEN in .env}
    ANTHROPIC_API_KEY:
    OPENAI_API_KEY:
  volumes: ["graphs:/graphs"]
  depends_on:
    postgres: { condition: service_healthy }
    temporal: { condition: service_healthy }
  init: true
  restart: unless-stopped

services:
  studio:
    <<: *graph
    ports: ["127.0.0.1:8000:8000"]

  worker:
    <<: *graph
    entrypoint: [graph, worker]
    healthcheck: { disable: true }
    deploy: { replicas: 2 }
    stop_grace_period: 20s

  postgres:
    image: pgvector/pgvector:pg17
    environment:
      POSTGRES_USER: graph
      POSTGRES_PASSWORD: ${PGPASSWORD}
    healthcheck: { test: [CMD, pg_isready, -h, 127.0.0.1, -U, graph], interval: 2s, retries: 30 }
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped

  # The development server, in memory. After it restarts, `graph resume ID` gives a run a new workflow.
  # For production, name a cluster or Temporal Cloud in GRAPH_TEMPORAL.
  temporal:
    image: temporalio/temporal
    command: [server, start-dev, --ip, 0.0.0.0]
    ports: ["127.0.0.1:8233:8233"]
    healthcheck: { test: [CMD, temporal, operator, cluster, health], interval: 2s, retries: 30 }
    restart: unless-stopped

volumes:
  graphs:
  postgres:
