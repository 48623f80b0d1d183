import type { Agent } from "@graph/formats/spec/graphforge";
import type { OutputFile } from "../file.ts";
import type { Layout } from "./layout.ts";
import { GENERATED } from "./module.ts";
import { chatPackagesOf, embeddingPackagesOf } from "./settings.ts";

/** From the versions that the generated code is tested on, up to the next that may break it. */
const VERSIONS: Record<string, string> = {
  langchain: ">=1.7,<2",
  "langchain-anthropic": ">=1.9,<2",
  "langchain-core": ">=1.9,<2",
  "langchain-deepseek": ">=1.2,<2",
  "langchain-google-genai": ">=4.6,<5",
  "langchain-groq": ">=1.2,<2",
  "langchain-mcp-adapters": ">=0.3,<0.4",
  "langchain-mistralai": ">=1.2,<2",
  "langchain-ollama": ">=1.2,<2",
  "langchain-openai": ">=1.8,<2",
  "langchain-openrouter": ">=0.2,<0.3",
  "langchain-xai": ">=1.4,<2",
  langgraph: ">=1.3,<2",
  "langgraph-checkpoint-sqlite": ">=3.1,<4",
  pydantic: ">=2.14,<3",
  "python-dotenv": ">=1.2,<2",
  "qdrant-client": ">=1.20,<2",
};

function packagesOf({ nodes, chains, tools, memory, retriever }: Agent): string[] {
  const models = [...chains, ...nodes.filter((node) => node.kind === "supervisor")];
  return [
    ...["langchain-core", "langgraph", "pydantic", "python-dotenv"],
    ...models.flatMap(({ model }) => chatPackagesOf(model)),
    ...(memory?.type === "sqlite" ? ["langgraph-checkpoint-sqlite"] : []),
    ...(tools.some(({ serverUrl }) => serverUrl !== undefined) ? ["langchain-mcp-adapters"] : []),
    ...(retriever ? embeddingPackagesOf(retriever) : []),
    ...(retriever?.url === undefined ? [] : ["qdrant-client"]),
  ];
}

/** The dependency list, and what Docker needs. */
export function deploymentFiles(layout: Layout): OutputFile[] {
  const { path, prefix } = layout.folder;
  const packages = [...new Set(layout.all().flatMap(({ agent }) => packagesOf(agent)))].sort();
  const inImage = `/app/${prefix.replaceAll(".", "/")}`;
  const requirements = `${GENERATED}
# For packages of your own, start another file with "-r requirements.txt".
${packages.map((name) => name + VERSIONS[name]).join("\n")}
`;
  const dockerfile = `FROM python:3.12-slim
COPY requirements*.txt /tmp/
RUN pip install --no-cache-dir -r /tmp/requirements.txt
COPY . ${inImage}
# A relative db_path starts here, on a volume.
WORKDIR /data
ENTRYPOINT ["python", "${inImage}main.py"]
`;
  const compose = `# docker compose run --rm agent "your question"
services:
  agent:
    build: .
    environment:
      OPENAI_API_KEY:
      ANTHROPIC_API_KEY:
      GROQ_API_KEY:
      GEMINI_API_KEY:
      OPENROUTER_API_KEY:
      DEEPSEEK_API_KEY:
      MISTRAL_API_KEY:
      XAI_API_KEY:
      AZURE_OPENAI_API_KEY:
      AZURE_OPENAI_ENDPOINT:
      OPENAI_API_VERSION:
      OLLAMA_HOST:
      QDRANT_URL: http://qdrant:6333
      REDIS_URL: redis://redis:6379
    volumes:
      - agent:/data
    depends_on: [qdrant, redis]
  qdrant:
    image: qdrant/qdrant
    ports:
      - 127.0.0.1:6333:6333
    volumes:
      - qdrant:/qdrant/storage
  redis:
    image: redis:7-alpine
    volumes:
      - redis:/data

volumes:
  agent:
  qdrant:
  redis:
`;
  return [
    { path: `${path}requirements.txt`, content: requirements, kind: "generated" },
    { path: `${path}Dockerfile`, content: dockerfile, kind: "stub" },
    {
      path: `${path}.dockerignore`,
      content: "**/.env\n**/.venv\n**/__pycache__\n**/.checkpoints\n",
      kind: "stub",
    },
    { path: `${path}docker-compose.yaml`, content: compose, kind: "stub" },
  ];
}
