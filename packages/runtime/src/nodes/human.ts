import { GraphError } from "@graph/spec/errors";
import { getMember, isObject, type JsonObject, type JsonSchema, toJson, toText } from "@graph/spec/json";
import { compileSchema, compileText, fillOnlyField, formFor, type HumanNode } from "@graph/spec/plan";
import type { Wait } from "../events.ts";
import type { Work } from "../jobs/job.ts";
import type { NodeType } from "./node-type.ts";

export const human: NodeType<HumanNode> = {
  prepare,
  behaviour: () => ({ runs: "expressions", mocks: "result" }),
};

function prepare(node: HumanNode): Work {
  const prompt = compileText(node.prompt);
  const choices = node.choices?.map(({ name }) => name) ?? [];
  return (job) =>
    job.ask("1", { kind: "human", prompt: prompt(job.visit), choices, form: node.form ?? null });
}

/** An answer as its node will get it. A bare value is the choice, or else the form's one required field. */
export function checkAnswer(
  { choices, form, needs }: Pick<Wait, "choices" | "form" | "needs">,
  given: unknown,
  subject = "The answer",
): JsonObject {
  const choice: JsonSchema =
    choices.length > 0
      ? { properties: { choice: { enum: [...choices] } }, required: ["choice"] }
      : { properties: {} };
  const schema = form ?? { type: "object", ...choice, additionalProperties: false };
  let answer = toJson(given ?? {}, subject);
  if (!isObject(answer))
    answer =
      choices.length > 0
        ? { choice: toText(answer) }
        : (fillOnlyField(schema, answer, "invalid-answer") ?? answer);

  const { value, problems } = compileSchema(formFor({ form, needs }, getMember(answer, "choice")) ?? schema)(
    answer,
  );
  if (problems.length === 0) return value as JsonObject;
  throw new GraphError("invalid-answer", `${subject} does not fit. ${problems.join(" ")}`);
}
