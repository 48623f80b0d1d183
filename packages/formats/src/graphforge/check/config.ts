import { type Diagnostic, parseDocument } from "@graph/spec";
import { Place } from "@graph/spec/internal";
import type { Config, Model, Retriever } from "../model.ts";
import { type ChainShape, CONFIG, type RetrieverShape, readLeniently, type StoreShape } from "./shape.ts";

const PROVIDERS = ["openai", "anthropic", "ollama", "groq"];

/** Applications keep settings of their own in this file, so keys that are not known earn no warning. */
export function parseConfig(text: string, file: string, diagnostics: Diagnostic[]): Config {
  const { document, diagnostics: found } = parseDocument(text, file);
  const top = document && Place.top(document, found);
  const shape = top && readLeniently(CONFIG, document.value ?? {}, top, found);
  const { models, vector_store: written, ingestion } = shape ?? {};
  const store = top && written && storeOf(written, top.at("vector_store"));
  diagnostics.push(...found.filter(({ code }) => code !== "unknown-key"));

  const { provider = "openai", name = "gpt-4o", temperature = 0, max_tokens: maxTokens } = models?.chat ?? {};
  return {
    chat: {
      provider,
      name,
      ...(temperature !== "default" && { temperature }),
      ...(maxTokens && { maxTokens }),
    },
    embedding: { provider: "openai", name: "text-embedding-3-small", ...models?.embedding },
    ...(store && { vectorStore: store }),
    urls: ingestion?.urls ?? [],
  };
}

/** A plan is stored with each run, so it may name a key's variable and never hold the key. */
function storeOf({ api_key: key, ...store }: StoreShape, place: Place): Config["vectorStore"] {
  const name = store.name?.toLowerCase() ?? "qdrant";
  checkStoreName(name, place.at("name"));
  const variable = key?.match(/^\$\{(\w+)\}$/)?.[1];
  // On the block, since a diagnostic shows its line.
  if (key && !variable)
    place.warning(
      "invalid-config",
      `Its "api_key" is ignored. Write \${QDRANT_API_KEY}, and set that variable.`,
      { key: true },
    );
  return { ...store, name, ...(variable && { keyVariable: variable }) };
}

export function checkStoreName(name: string | undefined, place: Place): void {
  if (name !== undefined && name !== "qdrant" && name !== "sqlite")
    place.warning(
      "unknown-provider",
      `"${name}" is not qdrant or sqlite, so a SQLite index in .graph/index is used.`,
    );
}

/** The global provider goes with the global model, and with no other. */
export function modelOf(shape: ChainShape, { chat }: Config, place: Place): Model {
  const {
    llm,
    provider = llm === undefined ? chat.provider : "openai",
    temperature = chat.temperature,
  } = shape;
  const [prefix = ""] = llm?.includes("/") ? llm.split("/") : [];
  if (shape.provider === undefined && PROVIDERS.includes(prefix)) {
    const advice = `For that provider, write "provider: ${prefix}" and take it out of the name.`;
    place.at("llm").warning("unknown-model", `"${llm}" goes to openai as it is. ${advice}`);
  }
  if (shape.provider !== undefined && !PROVIDERS.includes(provider)) {
    const message = `"${provider}" is not one of ${PROVIDERS.join(", ")}, so the runtime needs a provider of that name.`;
    place.at("provider").warning("unknown-provider", message);
  }
  return {
    provider,
    name: llm ?? chat.name,
    ...(typeof temperature === "number" && { temperature }),
    ...(chat.maxTokens && { maxTokens: chat.maxTokens }),
  };
}

export function retrieverOf(shape: RetrieverShape, { vectorStore, embedding }: Config): Retriever {
  const provider = shape.provider ?? vectorStore?.name ?? "qdrant";
  const shared = vectorStore?.url ?? "http://localhost:6333";
  const { url = shared } = shape;
  // The key belongs to the project's server, and goes to no other.
  const keyVariable = url === shared ? vectorStore?.keyVariable : undefined;
  return {
    provider,
    ...(provider === "qdrant" && { url, ...(keyVariable && { keyVariable }) }),
    collection: shape.collection ?? vectorStore?.collection ?? "documents",
    embedding: { ...embedding, name: shape.embedding_model ?? embedding.name },
    topK: shape.top_k ?? 4,
  };
}
