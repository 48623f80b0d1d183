import type { Provider } from "@graph/runtime";
import { checkOptions } from "@graph/spec/errors";
import { PROVIDER_OPTIONS, type ProviderOptions, readEnv } from "../common/endpoint.ts";
import { chatProvider } from "./provider.ts";
import { type ChatQuirks, DEFAULT_QUIRKS, GROQ_QUIRKS, OLLAMA_QUIRKS } from "./quirks.ts";

export interface ChatOptions extends ProviderOptions {
  quirks?: Partial<ChatQuirks>;
}

function checkChatOptions(subject: string, options: ChatOptions): void {
  checkOptions(subject, options, [...PROVIDER_OPTIONS, "quirks"]);
  checkOptions(`"quirks" of ${subject}`, options.quirks, Object.keys(DEFAULT_QUIRKS));
}

/** Any Chat Completions server, such as llama.cpp or vLLM. It reads nothing from the environment. */
export function openaiCompatible(options: ChatOptions = {}): Provider & Required<Pick<Provider, "embed">> {
  checkChatOptions("openaiCompatible()", options);
  return chatProvider(
    { name: "openai-compatible", quirks: { ...DEFAULT_QUIRKS, ...options.quirks } },
    options,
  );
}

export function ollama(options: ChatOptions = {}): Provider & Required<Pick<Provider, "embed">> {
  checkChatOptions("ollama()", options);
  return chatProvider(
    {
      name: "ollama",
      keyVariable: "OLLAMA_API_KEY",
      defaultUrl: () => readEnv("OLLAMA_BASE_URL") ?? ollamaHostUrl(readEnv("OLLAMA_HOST") ?? ""),
      apiPath: "/v1",
      quirks: { ...OLLAMA_QUIRKS, ...options.quirks },
    },
    options,
  );
}

export function groq(options: ChatOptions = {}): Provider {
  checkChatOptions("groq()", options);
  const { embed, ...provider } = chatProvider(
    {
      name: "groq",
      keyVariable: "GROQ_API_KEY",
      needsKey: true,
      defaultUrl: () => readEnv("GROQ_BASE_URL") ?? "https://api.groq.com",
      apiPath: "/openai/v1",
      quirks: { ...GROQ_QUIRKS, ...options.quirks },
    },
    options,
  );
  return provider;
}

/** OLLAMA_HOST may leave out the scheme, the host or the port. Only without a scheme is the port 11434. */
function ollamaHostUrl(setting: string): string {
  if (setting.includes("://")) return setting;
  const [, host, port = ":11434", path = ""] = /^(\[.*\]|[^:/]*)(:\d+)?(\/.*)?$/.exec(setting) ?? [];
  if (host === undefined) return `http://[${setting}]:11434`;
  // The server shares this variable, and to it 0.0.0.0 means every interface.
  return `http://${host === "" || host === "0.0.0.0" ? "127.0.0.1" : host}${port}${path}`;
}
