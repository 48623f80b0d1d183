import { type Diagnostic, parseDocument } from "@graph/spec";
import { Place } from "@graph/spec/internal";
import type { Json } from "@graph/spec/json";
import type { Config, Model, Retriever } from "../model.ts";
import { DEFAULTS, entryAt, type Kind, Models, PROVIDERS, type Written } from "./models.ts";
import { type ChainShape, CONFIG, type RetrieverShape, readLeniently, type StoreShape } from "./shape.ts";

/** Applications keep settings of their own in this file, so keys that are not known earn no warning. */
export function parseConfig(text: string, file: string, diagnostics: Diagnostic[], models: Models): Config {
  const { document, diagnostics: found } = parseDocument(text, file);
  const top = document && Place.top(document, found);
  const shape = top && readLeniently(CONFIG, document.value ?? {}, top, found);
  const { models: named, vector_store: written, ingestion } = shape ?? {};
  const store = top && written && storeOf(written, top.at("vector_store"));
  const { temperature = 0, max_tokens: maxTokens, ...chat } = named?.chat ?? {};
  const global = (kind: Kind, model: Written = {}): Config["embedding"] =>
    top
      ? models.setGlobal(kind, model, entryAt(document.value, "models", kind), top.at("models", kind))
      : DEFAULTS[kind];
  const chosen = { chat: global("chat", chat), embedding: global("embedding", named?.embedding) };
  models.notice(document?.value ?? null);
  diagnostics.push(...found.filter(({ code }) => code !== "unknown-key"));

  return {
    chat: {
      ...chosen.chat,
      ...(temperature !== "default" && { temperature }),
      ...(maxTokens && { maxTokens }),
    },
    embedding: chosen.embedding,
    ...(store && { vectorStore: store }),
    urls: ingestion?.urls ?? [],
  };
}

/** A config by itself, whose embedding model is about to be sent documents. */
export function checkForIngest(text: string, file: string, diagnostics: Diagnostic[]): Config {
  const models = new Models();
  const config = parseConfig(text, file, diagnostics, models);
  const { document } = parseDocument(text, file);
  if (document)
    models.choose("embedding", {}, undefined, Place.top(document, diagnostics).at("models"), "name");
  models.refuseDefaults();
  return config;
}

/** A plan is stored with each run, so it may name a key's variable and never hold the key. */
function storeOf({ api_key: key, ...store }: StoreShape, place: Place): Config["vectorStore"] {
  const name = store.name?.toLowerCase() ?? "qdrant";
  checkStoreName(name, place.at("name"));
  const variable = key?.match(/^\$\{(\w+)\}$/)?.[1];
  // Reported on the whole block: a diagnostic quotes its line, which would show the key.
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

/** `entry` is the chain or the supervisor as it is written. */
export function modelOf(
  shape: ChainShape,
  entry: Json | undefined,
  place: Place,
  { config: { chat }, models }: { config: Config; models: Models },
): Model {
  const { provider, llm: name, temperature = chat.temperature } = shape;
  if (provider !== undefined && !PROVIDERS.includes(provider)) {
    const message = `"${provider}" is not one of ${PROVIDERS.join(", ")}, so the runtime needs a provider of that name.`;
    place.at("provider").warning("unknown-provider", message);
  }
  return {
    ...models.choose("chat", { provider, name }, entry, place, "llm"),
    ...(typeof temperature === "number" && { temperature }),
    ...(chat.maxTokens && { maxTokens: chat.maxTokens }),
  };
}

export function retrieverOf(
  shape: RetrieverShape,
  { vectorStore }: Config,
  embedding: Retriever["embedding"],
): Retriever {
  const provider = shape.provider ?? vectorStore?.name ?? "qdrant";
  const shared = vectorStore?.url ?? "http://localhost:6333";
  const { url = shared } = shape;
  // The key belongs to the project's server, and goes to no other.
  const keyVariable = url === shared ? vectorStore?.keyVariable : undefined;
  return {
    provider,
    ...(provider === "qdrant" && { url, ...(keyVariable && { keyVariable }) }),
    collection: shape.collection ?? vectorStore?.collection ?? "documents",
    embedding,
    topK: shape.top_k ?? 4,
  };
}
