import type { Provider } from "@graph/runtime";
import { checkOptions } from "@graph/spec/errors";
import { PROVIDER_OPTIONS } from "../common/endpoint.ts";
import type { MediaMethods } from "../openai/media.ts";
import { type ChatOptions, chatMedia, chatProvider, type EmbeddingProvider } from "./provider.ts";
import { DEFAULT_QUIRKS } from "./quirks.ts";
import * as servers from "./servers.ts";

function make(
  server: servers.ChatServer,
  options: ChatOptions,
  subject = `${server.name}()`,
): EmbeddingProvider {
  checkOptions(subject, options, [...PROVIDER_OPTIONS, "quirks"]);
  checkOptions(`"quirks" of ${subject}`, options.quirks, Object.keys(DEFAULT_QUIRKS));
  return chatProvider(server, options);
}

function withoutEmbeddings({ embed, ...provider }: EmbeddingProvider): Provider {
  return provider;
}

/** Any Chat Completions server, such as llama.cpp or vLLM. It reads nothing from the environment. */
export function openaiCompatible(options: ChatOptions = {}): EmbeddingProvider & MediaMethods {
  const provider = make(servers.ANY_SERVER, options, "openaiCompatible()");
  return { ...provider, ...chatMedia(servers.ANY_SERVER, options) };
}

export function ollama(options: ChatOptions = {}): EmbeddingProvider {
  return make(servers.OLLAMA, options);
}

export function groq(options: ChatOptions = {}): Provider {
  return withoutEmbeddings(make(servers.GROQ, options));
}

/** Gemini, through the Gemini API. */
export function google(options: ChatOptions = {}): EmbeddingProvider {
  return make(servers.GOOGLE, options);
}

export function openrouter(options: ChatOptions = {}): EmbeddingProvider {
  return make(servers.OPENROUTER, options);
}

export function deepseek(options: ChatOptions = {}): Provider {
  return withoutEmbeddings(make(servers.DEEPSEEK, options));
}

export function mistral(options: ChatOptions = {}): EmbeddingProvider {
  return make(servers.MISTRAL, options);
}

export function xai(options: ChatOptions = {}): Provider {
  return withoutEmbeddings(make(servers.XAI, options));
}

/** Azure OpenAI. A model's name is that of its deployment, and `baseUrl` is the resource's endpoint. */
export function azure(options: ChatOptions = {}): EmbeddingProvider {
  return make(servers.AZURE, options);
}
