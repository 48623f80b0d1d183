import type { ChatQuirks } from "@graph/spec/plan";
import { readEnv, type Vendor } from "../common/endpoint.ts";
import { below, completing, firstEnv, type Locate, locateAzure, ollamaHostUrl } from "./addresses.ts";

/** All that tells one Chat Completions vendor from another. */
export interface ChatServer extends Vendor {
  otherKeyVariables?: readonly string[];
  needsKey?: boolean;
  /** The header that takes a key as it is, in place of `Authorization`. */
  keyHeader?: string;
  /** What to tell a user who gave no address, if there is no default. */
  addressAdvice?: string;
  locate?: Locate;
  /** Where it differs from `DEFAULT_QUIRKS`. */
  quirks: Partial<ChatQuirks>;
  /** Further differences of the models whose name matches. */
  modelQuirks?: readonly [RegExp, Partial<ChatQuirks>][];
}

export const ANY_SERVER: ChatServer = {
  name: "openai-compatible",
  addressAdvice: "Give the model a base_url, such as http://127.0.0.1:8080/v1.",
  quirks: {},
};

export const OLLAMA: ChatServer = {
  name: "ollama",
  keyVariable: "OLLAMA_API_KEY",
  defaultUrl: () => readEnv("OLLAMA_BASE_URL") ?? ollamaHostUrl(readEnv("OLLAMA_HOST") ?? ""),
  locate: below("/v1"),
  quirks: { thinkingField: "reasoning_effort", attachments: ["image"], cutsPrompts: true },
};

/** A hosted vendor refuses a prompt that is too long. */
const HOSTED: Partial<ChatQuirks> = { thinkingField: "reasoning_effort", cutsPrompts: false };

export const GROQ: ChatServer = {
  name: "groq",
  keyVariable: "GROQ_API_KEY",
  needsKey: true,
  defaultUrl: () => readEnv("GROQ_BASE_URL") ?? "https://api.groq.com",
  locate: below("/openai/v1"),
  quirks: {
    ...HOSTED,
    maxTokensField: "max_completion_tokens",
    // Groq does not stream structured output, and reports usage unasked.
    responseFormat: false,
    streamOptions: false,
    attachments: ["image", "image-url"],
  },
};

const GEMINI_RULES: Partial<ChatQuirks> = { strictTurns: true, toolSchemas: "openapi" };
const MISTRAL_RULES: Partial<ChatQuirks> = { strictTurns: true, callIds: "nine" };

export const GOOGLE: ChatServer = {
  name: "google",
  keyVariable: "GEMINI_API_KEY",
  otherKeyVariables: ["GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"],
  needsKey: true,
  defaultUrl: () =>
    firstEnv("GEMINI_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_BASE_URL") ??
    "https://generativelanguage.googleapis.com",
  locate: completing("/v1beta/openai"),
  quirks: {
    ...HOSTED,
    ...GEMINI_RULES,
    thinkingField: "thinking_config",
    thoughtSignatures: true,
    pdfPart: "image_url",
    embeddingBatchSize: 100,
  },
};

export const OPENROUTER: ChatServer = {
  name: "openrouter",
  keyVariable: "OPENROUTER_API_KEY",
  needsKey: true,
  defaultUrl: () => readEnv("OPENROUTER_BASE_URL") ?? "https://openrouter.ai",
  locate: completing("/api/v1"),
  quirks: {
    ...HOSTED,
    thinkingField: "reasoning",
    attachments: ["image", "image-url", "pdf", "pdf-url", "audio"],
  },
  // OpenRouter passes on the refusals of the vendor behind it.
  modelQuirks: [
    [/^~?anthropic\//, { cacheControl: true, callIds: "plain", declareTools: true }],
    [/^~?google\//, GEMINI_RULES],
    [/^~?mistralai\//, MISTRAL_RULES],
    [/^~?openai\//, { callIds: "plain" }],
  ],
};

export const DEEPSEEK: ChatServer = {
  name: "deepseek",
  keyVariable: "DEEPSEEK_API_KEY",
  needsKey: true,
  defaultUrl: () => readEnv("DEEPSEEK_BASE_URL") ?? "https://api.deepseek.com",
  quirks: {
    ...HOSTED,
    thinkingField: "thinking",
    responseFormat: "json_object",
    returnReasoning: "always",
    attachments: [],
  },
  modelQuirks: [[/vision/, { attachments: ["image", "image-url"] }]],
};

export const MISTRAL: ChatServer = {
  name: "mistral",
  keyVariable: "MISTRAL_API_KEY",
  needsKey: true,
  defaultUrl: () => readEnv("MISTRAL_BASE_URL") ?? "https://api.mistral.ai",
  locate: completing("/v1"),
  quirks: {
    ...HOSTED,
    ...MISTRAL_RULES,
    thinkingEffort: "high",
    // Mistral refuses a field that it does not know, and reports usage unasked.
    streamOptions: false,
    attachments: ["image", "image-url", "pdf", "pdf-url"],
    pdfPart: "document_url",
    embeddingBatchSize: 32,
  },
  // These always think.
  modelQuirks: [[/^magistral/, { thinkingEffort: "unset" }]],
};

export const XAI: ChatServer = {
  name: "xai",
  keyVariable: "XAI_API_KEY",
  needsKey: true,
  defaultUrl: () => readEnv("XAI_BASE_URL") ?? "https://api.x.ai",
  locate: completing("/v1"),
  quirks: {
    ...HOSTED,
    maxTokensField: "max_completion_tokens",
    // Grok's reasoning models think unasked, and many of them refuse an effort.
    thinkingEffort: "unset",
    attachments: ["image", "image-url"],
  },
};

export const AZURE: ChatServer = {
  name: "azure",
  keyVariable: "AZURE_OPENAI_API_KEY",
  otherKeyVariables: ["AZURE_API_KEY", "AZURE_OPENAI_AD_TOKEN"],
  needsKey: true,
  keyHeader: "api-key",
  defaultUrl: () => firstEnv("AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_BASE_URL", "AZURE_API_BASE"),
  addressAdvice: "Set AZURE_OPENAI_ENDPOINT to your resource's, such as https://NAME.openai.azure.com.",
  locate: locateAzure,
  quirks: { ...HOSTED, maxTokensField: "max_completion_tokens", callIds: "plain" },
};
