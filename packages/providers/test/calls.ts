import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import {
  anthropic,
  azure,
  deepseek,
  google,
  groq,
  mistral,
  ollama,
  openai,
  openaiCompatible,
  openrouter,
  type ProviderOptions,
  xai,
} from "@graph/providers";
import type {
  AssistantMessage,
  JsonSchema,
  Message,
  ModelChunk,
  ModelRequest,
  Provider,
  ProviderError,
  ReplyPart,
  ToolCall,
  ToolDefinition,
} from "@graph/runtime";
import type { Wire } from "./strict/protocol.ts";
import { type Script, type StrictServer, strictServer } from "./strict/server.ts";
import { VENDOR_PATHS } from "./strict/vendors/index.ts";

export const KEY = "test-key-0123456789";

const FACTORIES = { openai, anthropic, "openai-compatible": openaiCompatible, ollama, groq };

const VENDOR_FACTORIES = { google, openrouter, deepseek, mistral, xai, azure };

export type VendorName = keyof typeof VENDOR_FACTORIES;
export type ProviderName = keyof typeof FACTORIES | VendorName;
export const PROVIDERS = Object.keys(FACTORIES) as ProviderName[];
/** The Chat Completions vendors that have a stand-in of their own. */
export const VENDORS = Object.keys(VENDOR_FACTORIES) as VendorName[];

const isVendor = (name: ProviderName): name is VendorName => Object.hasOwn(VENDOR_FACTORIES, name);

/** One provider for each wire protocol. */
export const PROTOCOLS = ["openai", "anthropic", "openai-compatible"] as const;

/** A provider pointed at a server of the test's own. */
export function providerAt(name: ProviderName, url: string, options: ProviderOptions = {}): Provider {
  if (isVendor(name))
    return VENDOR_FACTORIES[name]({ apiKey: KEY, baseUrl: url + VENDOR_PATHS[name], ...options });
  return FACTORIES[name]({ apiKey: KEY, baseUrl: name.startsWith("openai") ? `${url}/v1` : url, ...options });
}

/** A provider, a strict server behind it, and the body of the latest request. */
export async function served(
  name: ProviderName,
  script?: Script,
  options?: ProviderOptions,
): Promise<{ provider: Provider; server: StrictServer; sent(): Wire }> {
  const server = await strictServer(script);
  return {
    provider: providerAt(name, name === "ollama" ? `${server.url}/ollama` : server.url, options),
    server,
    sent: () => server.requests.at(-1)?.body,
  };
}

export const QUESTION: Message = { role: "user", content: "What is the weather?" };

export function closed(
  properties: Record<string, JsonSchema>,
  required = Object.keys(properties),
): JsonSchema {
  return { type: "object", properties, required, additionalProperties: false };
}

export const WEATHER: ToolDefinition = {
  name: "weather",
  description: "The weather in a city.",
  input: closed({ city: { type: "string" }, days: { type: "integer", minimum: 1 } }, ["city"]),
};

export const VERDICT = closed(
  { score: { type: "integer", minimum: 1, maximum: 10 }, notes: { type: "string" } },
  ["score"],
);

function deepFreeze<T>(value: T): T {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

/** Frozen throughout, so that every test also shows that no request is changed. */
export function request(fields: Partial<ModelRequest> = {}): ModelRequest {
  return deepFreeze({ model: "test-model", messages: [QUESTION], tools: [], maxTokens: 2000, ...fields });
}

export interface Answer {
  chunks: ModelChunk[];
  text: string;
  reasoning: string;
  calls: ToolCall[];
  finish: Extract<ModelChunk, { type: "finish" }> | undefined;
  /** The reply as the runtime puts it in the history. */
  message: AssistantMessage;
}

export function isSignOfLife(chunk: ModelChunk): boolean {
  return chunk.type === "text" && chunk.text === "";
}

export async function ask(
  provider: Provider,
  fields?: Partial<ModelRequest>,
  signal = new AbortController().signal,
): Promise<Answer> {
  const chunks: ModelChunk[] = [];
  const parts: ReplyPart[] = [];
  for await (const chunk of provider.stream(request(fields), { signal })) {
    if (isSignOfLife(chunk)) continue;
    chunks.push(chunk);
    const last = parts.at(-1);
    if (chunk.type === "text" && last?.type === "text") last.text += chunk.text;
    else if (chunk.type === "retract")
      parts.splice(0, Infinity, ...parts.filter(({ type }) => type !== "text"));
    else if (chunk.type !== "reasoning" && chunk.type !== "finish") parts.push({ ...chunk });
  }
  const joined = (type: "text" | "reasoning") =>
    chunks.map((chunk) => (chunk.type === type ? chunk.text : "")).join("");
  const calls = parts.filter((part) => part.type === "tool_call").map(({ type, ...call }) => call);
  const text = parts.map((part) => (part.type === "text" ? part.text : "")).join("");
  const kept = parts.some(({ type }) => type === "opaque") ? parts : undefined;
  return {
    chunks,
    text,
    reasoning: joined("reasoning"),
    calls,
    finish: chunks.find((chunk) => chunk.type === "finish"),
    message: { role: "assistant", content: text, toolCalls: calls, parts: kept },
  };
}

/** The history after a reply to QUESTION, with a result for each of its calls. */
export function afterTools({ message, calls }: Answer): Message[] {
  const results = calls.map(
    ({ id, name }): Message => ({ role: "tool", callId: id, name, content: "Sunny" }),
  );
  return [QUESTION, message, ...results];
}

export function failure(call: Promise<unknown>): Promise<ProviderError> {
  return call.then(
    () => Promise.reject(new Error("The call was expected to fail.")),
    (error: ProviderError) => error,
  );
}

/** A loopback port that was just given up, so nothing listens on it. */
export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
