import type { ModelChunk, ModelRequest } from "@graph/runtime";
import {
  getOwn,
  isList,
  isObject,
  type Json,
  type JsonObject,
  markRoundedNumbers,
  setOwn,
} from "@graph/spec/json";

/** Vendors refuse a turn with no text, and leaving it out breaks templates that need turns to alternate. */
export function neverBlank(text: string): string {
  return text.trim() ? text : "(empty)";
}

/** A turn's text, as a list of one or none: beside attachments or tool calls, blank text can simply go. */
export function textBeside(others: readonly unknown[], text: string): string[] {
  return others.length > 0 && !text.trim() ? [] : [neverBlank(text)];
}

/** The system prompt with the answer's schema spelled out, for a model that the server does not hold to that schema. */
export function systemWithSchema({ system, output }: ModelRequest): string | undefined {
  if (!output) return system;
  const instruction = `Give your final answer as one JSON object and nothing else. It must fit this JSON Schema:\n${JSON.stringify(output)}`;
  return system ? `${system}\n\n${instruction}` : instruction;
}

/**
 * Parses a tool call's arguments. If they are no JSON object it returns the raw text, which the runtime reports back to
 * the model.
 */
export function parseLoosely(text: string): Json {
  // Groq writes `null` for a call without arguments.
  if (["", "null"].includes(text.trim())) return {};
  try {
    const args: unknown = JSON.parse(text);
    return isObject(args) ? args : text;
  } catch {
    return text;
  }
}

/** Arguments with a very large number also stay text, so that the runtime can tell whether parsing would lose digits. */
export function parseArguments(text: string): Json {
  const args = parseLoosely(text);
  try {
    return markRoundedNumbers(args) === args ? args : text;
  } catch {
    // It is nested too deeply.
    return text;
  }
}

export type Finish = Extract<ModelChunk, { type: "finish" }>;

/**
 * A request body with a model's `options` laid over it. Objects merge one level down and `tools` add up,
 * so that setting `text.verbosity` or a vendor's search tool does not remove the node's schema or tools.
 */
export function withOptions<Body extends object>(body: Body, options: JsonObject = {}): Body {
  const merged = { ...body } as Record<string, unknown>;
  for (const [key, value] of Object.entries(options)) {
    const present = getOwn(merged, key);
    if (isObject(present) && isObject(value)) setOwn(merged, key, { ...present, ...value });
    else if (key === "tools" && isList(present) && isList(value)) merged.tools = [...present, ...value];
    else setOwn(merged, key, value);
  }
  return merged as Body;
}

/** The effort to ask of an API that has no separate switch for thinking. */
export function effortOf({ effort, thinking }: ModelRequest): string | undefined {
  if (effort !== undefined || thinking === undefined) return effort;
  return thinking ? "medium" : "none";
}
