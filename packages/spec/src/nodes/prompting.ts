import * as v from "valibot";
import type { ModelSettings, PromptSettings } from "../plan/plan.ts";
import type { NodeDraft } from "../v1/draft.ts";
import { amount, count, flag, key, oneOrMore, positive, text, words } from "../v1/keys.ts";
import type { Spot } from "../v1/place.ts";
import { placedWords } from "../v1/values.ts";
import type { Reader } from "./node-type.ts";

// What the types of node that prompt a chat model have in common.

export const promptKeys = {
  prompt: key(text, "What the model is asked. A template."),
  prompt_file: key(text, "A file that holds the prompt."),
  system: key(text, "The system prompt. A template."),
  system_file: key(text, "A file that holds the system prompt."),
  model: key(text, "provider/model, or an alias from `models`."),
  fallback_models: key(words, "Tried in order when a call fails."),
  repairs: key(count, "How often an answer that misses its schema is sent back. Default 1."),
  mode: key(v.picklist(["resident", "ephemeral"]), "A resident node remembers its earlier visits."),
  keep_last: key(count, "How many earlier exchanges are sent."),
  history: key(text, "A state field with `reduce: messages` that holds the conversation."),
  attach: key(oneOrMore(text), "Media, files or URLs to send with the prompt."),
  max_input_chars: key(positive, "A longer prompt loses its middle."),
  max_context_tokens: key(positive, "Past this many tokens in a request, old results and turns give way."),
  max_tokens: key(positive, "The most tokens in one answer. Default 8000."),
  effort: key(
    v.picklist(["none", "minimal", "low", "medium", "high", "xhigh", "max"]),
    "How hard the model reasons.",
  ),
  thinking: key(v.union([flag, positive]), "On, off, or a budget in tokens."),
  temperature: key(amount, "Sent only if set."),
};

export const toolsKey = key(
  words,
  "Aliases from `tools`, `alias.tool`, or tools registered with the runtime.",
);
export const maxTurnsKey = key(positive, "The most model calls in one visit, repairs aside. Default 10.");

export function lowerModels(
  reader: Reader<Pick<typeof promptKeys, "model" | "fallback_models">>,
): Pick<ModelSettings, "model" | "fallbackModels"> {
  const { keys, draft } = reader;
  const fallbacks = placedWords(keys.fallback_models, draft.at("fallback_models"));
  return {
    model: keys.model === undefined ? undefined : reader.model(keys.model, draft.at("model")),
    fallbackModels:
      fallbacks.length > 0 ? fallbacks.map(([name, place]) => reader.model(name, place)) : undefined,
  };
}

export async function lowerModelSettings(reader: Reader<typeof promptKeys>): Promise<ModelSettings> {
  const { keys } = reader;
  const { model, fallbackModels } = lowerModels(reader);
  return {
    model,
    fallbackModels,
    system: await reader.templateOrFile("system"),
    repairs: keys.repairs ?? 1,
    maxTokens: keys.max_tokens ?? 8000,
    isMaxTokensDefault: keys.max_tokens === undefined || undefined,
    maxInputChars: keys.max_input_chars,
    maxContextTokens: keys.max_context_tokens,
    effort: keys.effort,
    thinking: keys.thinking,
    temperature: keys.temperature,
  };
}

export async function lowerPromptSettings(reader: Reader<typeof promptKeys>): Promise<PromptSettings> {
  const { keys, draft } = reader;
  const field = keys.history === undefined ? undefined : reader.stateField(keys.history, draft.at("history"));
  if (field && field.reduce !== "messages") {
    draft
      .at("history")
      .error("type-mismatch", `The state field "${field.name}" needs "reduce: messages" to be a history.`);
  }
  const attach = reader.template<string | string[]>("attach");
  // With a spread, checking a large graph takes up to a third longer.
  return Object.assign(await lowerModelSettings(reader), {
    prompt: await reader.templateOrFile("prompt"),
    attach: attach === undefined ? undefined : [attach].flat(),
    history: keys.history,
    resident: keys.mode === "resident" || undefined,
    keepLast: keys.keep_last,
  });
}

export function historyAccess({ history }: PromptSettings, { at }: NodeDraft): [field: string, Spot][] {
  return history === undefined ? [] : [[history, { place: at("history") }]];
}

export const residentNote = ({ resident }: PromptSettings): string | undefined =>
  resident ? "resident" : undefined;
