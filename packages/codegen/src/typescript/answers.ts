import type { JsonSchema } from "@graph/spec";
import { formFor, isMediaSchema } from "@graph/spec/plan";
import { quote } from "./text.ts";
import { typeText } from "./type-text.ts";

export const APPROVAL = ['"approve"', '"reject"', '{ choice: "approve" | "reject"; reason?: string }'];

/** The whole form; or a bare value, which is the choice or else the one field that the form needs. */
function answersTo(form: JsonSchema | null, names: string[]): string[] {
  const chosen: JsonSchema =
    names.length > 0 ? { properties: { choice: { enum: names } }, required: ["choice"] } : {};
  const whole = form ?? { type: "object", ...chosen, additionalProperties: false };
  const fields = Object.entries(whole.properties ?? {});
  const needed = fields.filter(
    ([name, field]) => whole.required?.includes(name) && field.default === undefined,
  );
  const [only, another] = needed;
  if (!only || another) return [typeText(whole, "sent")];
  const bare =
    names.length > 0
      ? names.map(quote)
      : only[1].type === "object" && !isMediaSchema(only[1])
        ? []
        : [typeText(only[1], "sent")];
  return [...bare, typeText(whole, "sent")];
}

/** Where choices need different fields, each has answers of its own. */
export function answersOf(question: Parameters<typeof formFor>[0] & { choices: string[] }): string[] {
  if (!question.needs) return answersTo(question.form, question.choices);
  return question.choices.flatMap((choice) => {
    const form = formFor(question, choice);
    return answersTo({ ...form, properties: { ...form?.properties, choice: { enum: [choice] } } }, [choice]);
  });
}
