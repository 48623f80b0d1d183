/** How a Chat Completions server differs from the others. */
export interface ChatQuirks {
  /** The field that carries the token limit. A server may silently ignore the other one. */
  maxTokensField: "max_tokens" | "max_completion_tokens";
  /** The field that `thinking` turns into. With `none`, neither `thinking` nor `effort` is sent. */
  thinkingField:
    | "chat_template_kwargs"
    | "reasoning_effort"
    | "reasoning"
    | "thinking"
    | "thinking_config"
    | "none";
  /** The `reasoning_effort` that stands for `thinking: true`. `unset` leaves it to the model. */
  thinkingEffort: string;
  /** Whether to try `response_format`, or to ask only for JSON. The schema is in the system prompt either way. */
  responseFormat: boolean | "json_object";
  /** Whether to ask for usage through `stream_options`. */
  streamOptions: boolean;
  attachments: readonly ("image" | "image-url" | "pdf" | "pdf-url" | "audio")[];
  /** The type of content part that carries a PDF. */
  pdfPart: "file" | "image_url" | "document_url";
  /** The server takes one system message, and after it turns that alternate, starting with the user's. */
  strictTurns: boolean;
  /** The ids of tool calls that it takes: any, up to 40 of `[A-Za-z0-9_-]`, or exactly nine letters and digits. */
  callIds: "any" | "plain" | "nine";
  /** `openapi` is the subset that Gemini takes. */
  toolSchemas: "json-schema" | "openapi";
  /** A turn that may call no tool still declares them, with `tool_choice: none`. */
  declareTools: boolean;
  /** Whether a reply's reasoning goes back. With `always`, a reply that had none gets an empty `reasoning_content`. */
  returnReasoning: boolean | "always";
  /** Tool calls need Gemini's thought signature, so one that has none gets Google's placeholder. */
  thoughtSignatures: boolean;
  /** Whether `<think>` tags hold reasoning. `opened` says that the chat template writes the opening one. */
  thinkTags: boolean | "opened";
  /** Whether to ask for the prompt cache with `cache_control`. */
  cacheControl: boolean;
  /** The server cuts a long prompt without a word, so its usage is checked. `auto` looks for Ollama's signs. */
  cutsPrompts: boolean | "auto";
  /** The most texts in one embeddings request. */
  embeddingBatchSize: number;
}
