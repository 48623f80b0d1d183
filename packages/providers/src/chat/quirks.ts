import type { AttachmentKind } from "../common/attachments.ts";
import { OPENAI_BATCH_SIZE } from "../openai/embeddings.ts";

/** How a Chat Completions server differs from the others. */
export interface ChatQuirks {
  /** The field that carries the token limit. A server may silently ignore the other one. */
  maxTokensField: "max_tokens" | "max_completion_tokens";
  /** The field that `thinking` turns into. */
  thinkingField: "chat_template_kwargs" | "reasoning_effort";
  /** Whether to try `response_format`. The schema is in the system prompt either way. */
  responseFormat: boolean;
  /** Whether to ask for usage through `stream_options`. */
  streamOptions: boolean;
  attachments: readonly AttachmentKind[];
  /** The most texts in one embeddings request. */
  embeddingBatchSize: number;
}

/** These suit llama.cpp and vLLM. */
export const DEFAULT_QUIRKS: ChatQuirks = {
  maxTokensField: "max_tokens",
  thinkingField: "chat_template_kwargs",
  responseFormat: true,
  streamOptions: true,
  attachments: ["image", "image-url", "pdf", "audio"],
  embeddingBatchSize: OPENAI_BATCH_SIZE,
};

export const OLLAMA_QUIRKS: ChatQuirks = {
  ...DEFAULT_QUIRKS,
  thinkingField: "reasoning_effort",
  attachments: ["image"],
};

export const GROQ_QUIRKS: ChatQuirks = {
  ...DEFAULT_QUIRKS,
  maxTokensField: "max_completion_tokens",
  thinkingField: "reasoning_effort",
  // Groq does not stream structured output, and reports usage unasked.
  responseFormat: false,
  streamOptions: false,
  attachments: ["image", "image-url"],
};
