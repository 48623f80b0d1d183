import {
  isObject,
  type Json,
  type JsonObject,
  type JsonSchema,
  markLongNumbers,
  replaceMarks,
} from "@graph/spec/json";
import { withFields } from "../wording.ts";
import type { SlotContext } from "./slot-types.ts";

/** The JSON in a model's text, which may have a code fence or sentences around it. */
export function jsonIn(text: string, brackets: "{}" | "[]"): Json | undefined {
  const fenced = text.split("```").filter((_, position) => position % 2 === 1);
  for (const candidate of [...fenced, text]) {
    try {
      const [start, end] = [candidate.indexOf(brackets.charAt(0)), candidate.lastIndexOf(brackets.charAt(1))];
      // A task's id is wanted as text.
      return replaceMarks(JSON.parse(markLongNumbers(candidate.slice(start, end + 1))), (digits) => digits);
    } catch {
      // Try the next reading.
    }
  }
  return undefined;
}

export const textOf = (value: Json | undefined): string => (typeof value === "string" ? value.trim() : "");

/** One call that asks for these fields. The caller judges what comes back, which is empty if it is no object. */
export async function askFor(
  context: SlotContext,
  system: string,
  sections: readonly (string | false | null)[],
  properties: Record<string, JsonSchema>,
): Promise<JsonObject> {
  const required = Object.keys(properties);
  const { text } = await context.converse({
    system: withFields(system, required),
    prompt: sections.filter(Boolean).join("\n\n"),
    output: { type: "object", properties, required, additionalProperties: false },
    checks: false,
  });
  const answer = jsonIn(text, "{}");
  return isObject(answer) ? answer : {};
}
