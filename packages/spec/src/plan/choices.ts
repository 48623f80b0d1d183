import type { JsonSchema } from "../json/values.ts";
import type { Choice } from "./plan.ts";

/** What a gate's model is asked to answer with. */
export const gateAnswerSchema = (choices: readonly Choice[]): JsonSchema => ({
  type: "object",
  properties: {
    choice: { type: "string", enum: choices.map(({ name }) => name) },
    reason: { type: "string" },
  },
  required: ["choice", "reason"],
  additionalProperties: false,
});
