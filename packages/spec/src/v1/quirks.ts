import * as v from "valibot";
import type { ChatQuirks } from "../plan/quirks.ts";
import { flag, type Keys, key, positive, text } from "./keys.ts";
import type { Place } from "./place.ts";

const quirkKeys = {
  max_tokens_field: key(v.picklist(["max_tokens", "max_completion_tokens"]), "Carries the token limit."),
  thinking_field: key(
    v.picklist([
      "chat_template_kwargs",
      "reasoning_effort",
      "reasoning",
      "thinking",
      "thinking_config",
      "none",
    ]),
    "The field that `thinking` turns into.",
  ),
  thinking_effort: key(text, "The effort for `thinking: true`, or unset to leave it to the model."),
  response_format: key(flagOr("json_object"), "Whether to try `response_format`."),
  stream_options: key(flag, "Whether to ask for usage through `stream_options`."),
  attachments: key(
    v.array(v.picklist(["image", "image-url", "pdf", "pdf-url", "audio"])),
    "What the model takes.",
  ),
  pdf_part: key(v.picklist(["file", "image_url", "document_url"]), "The content part that carries a PDF."),
  strict_turns: key(flag, "The server needs one system message, and then turns that alternate."),
  call_ids: key(v.picklist(["any", "plain", "nine"]), "The ids of tool calls that the server takes."),
  tool_schemas: key(v.picklist(["json-schema", "openapi"]), "The dialect of tools' schemas."),
  declare_tools: key(flag, "A turn that may call no tool still declares them."),
  return_reasoning: key(flagOr("always"), "Whether a reply's reasoning goes back."),
  thought_signatures: key(flag, "Tool calls need Gemini's thought signature."),
  think_tags: key(flagOr("opened"), "Whether <think> tags hold reasoning."),
  cache_control: key(flag, "Whether to ask for the prompt cache."),
  cuts_prompts: key(flagOr("auto"), "The server cuts a long prompt without a word."),
  embedding_batch_size: key(positive, "The most texts in one embeddings request."),
};

export const quirksShape = v.object(quirkKeys);

function flagOr(word: string): v.GenericSchema<boolean | string> {
  return v.union([flag, v.picklist([word])]);
}

/** The providers that have an API of their own, and the quirks that they read all the same. */
const OTHER_APIS = new Map([
  ["openai", ["think_tags"]],
  ["anthropic", []],
]);

export function checkQuirks(quirks: Keys<typeof quirkKeys>, provider: string, place: Place): void {
  const read = OTHER_APIS.get(provider);
  const unread = Object.keys(quirks).find((name) => read && !read.includes(name));
  if (unread) {
    const message = `"${unread}" is for a Chat Completions server, and ${provider} uses another API. Remove it, or write "provider: openai-compatible".`;
    place.at(unread).error("conflicting-keys", message, { key: true });
  }
}

export function lowerQuirks(quirks: Keys<typeof quirkKeys>): Partial<ChatQuirks> {
  return Object.fromEntries(
    Object.entries(quirks).map(([name, value]) => [
      name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase()),
      value,
    ]),
  );
}
