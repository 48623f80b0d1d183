import type { ChatQuirks } from "@graph/spec/plan";
import { OPENAI_BATCH_SIZE } from "../openai/embeddings.ts";

/** These suit llama.cpp and vLLM. */
export const DEFAULT_QUIRKS: ChatQuirks = {
  maxTokensField: "max_tokens",
  thinkingField: "chat_template_kwargs",
  thinkingEffort: "medium",
  responseFormat: true,
  streamOptions: true,
  attachments: ["image", "image-url", "pdf", "audio"],
  pdfPart: "file",
  strictTurns: false,
  callIds: "any",
  toolSchemas: "json-schema",
  declareTools: false,
  returnReasoning: true,
  thoughtSignatures: false,
  thinkTags: true,
  cacheControl: false,
  cutsPrompts: "auto",
  embeddingBatchSize: OPENAI_BATCH_SIZE,
};

/** A later layer wins wherever it has a value. */
export function mergeQuirks(layers: readonly (Partial<ChatQuirks> | undefined)[]): ChatQuirks {
  const set = layers
    .flatMap((layer) => Object.entries(layer ?? {}))
    .filter(([, value]) => value !== undefined);
  return { ...DEFAULT_QUIRKS, ...Object.fromEntries(set) };
}
