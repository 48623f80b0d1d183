# Studio with a SearXNG server for web search. Untested: it has not been run by a Docker engine.
#
#   printf 'GRAPH_TOKEN=%s\nSEARXNG_SECRET=%s\n' $(openssl rand -hex 24) $(openssl rand -hex 24) > .env
#   docker compose up --build
#
# Then open http://localhost:8000 and give it the token. Vendors' keys go in .env too.
services:
  studio:
    build: { context: ../.., dockerfile: examples/docker/Dockerfile }
    # For other machines, drop 127.0.0.1 below, and add the name or address that they use:
    # command: [--allow-host, graphs.example.com]
    ports: ["127.0.0.1:8000:8000"]
    environment:
      GRAPH_TOKEN: ${GRAPH_TOKEN:?Put a GRAPH_TOKEN in .env}
      SEARXNG_URL: http://searxng:8080
      OLLAMA_BASE_URL: ${OLLAMA_BASE_URL:-http://host.docker.internal:11434/v1}
      ANTHROPIC_API_KEY:
      OPENAI_API_KEY:
    extra_hosts: ["host.docker.internal:host-gateway"]
    volumes: ["graphs:/graphs"]
    depends_on: [searxng]
    init: true
    restart: unless-stopped

  searxng:
    image: searxng/searxng
    environment:
      SEARXNG_SECRET: ${SEARXNG_SECRET:?Put a SEARXNG_SECRET in .env}
    volumes: ["./searxng.yaml:/etc/searxng/settings.yml:ro"]
    restart: unless-stopped

volumes:
  graphs:
