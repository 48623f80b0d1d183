import { type Diagnostic, Place, parseDocument } from "@graph/spec";
import type { Config, Model, Retriever } from "../model.ts";
import { type ChainShape, CONFIG, type RetrieverShape, readLeniently } from "./shape.ts";

const PROVIDERS = ["openai", "anthropic", "ollama", "groq"];

/** Applications keep settings of their own in this file, so keys that are not known earn no warning. */
export function parseConfig(text: string, file: string, diagnostics: Diagnostic[]): Config {
  const { document, diagnostics: found } = parseDocument(text, file);
  const shape = document && readLeniently(CONFIG, document.value ?? {}, Place.top(document, found), found);
  diagnostics.push(...found.filter(({ code }) => code !== "unknown-key"));

  const { models, vector_store: store, ingestion } = shape ?? {};
  const { provider = "openai", name = "gpt-4o", temperature = 0 } = models?.chat ?? {};
  return {
    chat: { provider, name, ...(temperature !== "default" && { temperature }) },
    embedding: { provider: "openai", name: "text-embedding-3-small", ...models?.embedding },
    ...(store && { vectorStore: { name: "qdrant", ...store } }),
    urls: ingestion?.urls ?? [],
  };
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
  return { provider, name: llm ?? chat.name, ...(typeof temperature === "number" && { temperature }) };
}

export function retrieverOf(shape: RetrieverShape, { vectorStore, embedding }: Config): Retriever {
  const provider = shape.provider ?? vectorStore?.name ?? "qdrant";
  return {
    provider,
    ...(provider === "qdrant" && { url: shape.url ?? vectorStore?.url ?? "http://localhost:6333" }),
    collection: shape.collection ?? vectorStore?.collection ?? "documents",
    embedding: { ...embedding, name: shape.embedding_model ?? embedding.name },
    topK: shape.top_k ?? 4,
  };
}
