import { isObject, type Json, type JsonObject, type JsonSchema } from "@graph/spec/plan";
import type { SlotContext } from "./slot-types.ts";

/** The JSON in a model's text, which may have a code fence or sentences around it. */
export function jsonIn(text: string, brackets: "{}" | "[]"): Json | undefined {
  const fenced = text.split("```").filter((_, position) => position % 2 === 1);
  for (const candidate of [...fenced, text]) {
    try {
      return JSON.parse(
        candidate.slice(candidate.indexOf(brackets.charAt(0)), candidate.lastIndexOf(brackets.charAt(1)) + 1),
      );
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
    system: `${system} Reply with a JSON object that has ${required.map((key) => `"${key}"`).join(" and ")}.`,
    prompt: sections.filter(Boolean).join("\n\n"),
    output: { type: "object", properties, required, additionalProperties: false },
    checks: false,
  });
  const answer = jsonIn(text, "{}");
  return isObject(answer) ? answer : {};
}
