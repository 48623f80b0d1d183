import { messageOf } from "@graph/spec/errors";
import {
  isObject,
  type Json,
  type JsonSchema,
  markLongNumbers,
  refuseMarks,
  sizeOf,
  toJson,
  toText,
} from "@graph/spec/json";
import { type Conformer, compileSchema } from "@graph/spec/plan";
import { withoutThoughts } from "./drafts.ts";

const MOST_FENCES = 100;
const SEVERAL_ANSWERS = "It has several JSON objects that differ. Give only the final one.";

/** Reads a model's text as a value of a schema. */
export interface AnswerReader {
  schema: JsonSchema;
  read(text: string): ReturnType<Conformer>;
  /** What else is wrong with a value that `read` took. */
  refine?(value: Json): Promise<string[]>;
}

/** `accepted` may ask less than `schema`, which is what the model is shown. */
export function answerReader(schema: JsonSchema, accepted = schema): AnswerReader {
  const conform = compileSchema(accepted);
  const choices = (schema.properties?.choice?.enum ?? []).map(toText);
  const fields = Object.keys(schema.properties ?? {});
  const notAnAnswer =
    choices.length > 0
      ? `It is neither a JSON object nor one of the choices: ${choices.join(", ")}.`
      : "It is not a JSON object.";
  const choiceIn = (text: string): string | undefined => {
    const word = text.trim().replace(/^["'`*]+|(?<!["'`*.])["'`*.]+$/g, "");
    return (
      [text, word].find((name) => choices.includes(name)) ??
      choices.find((name) => name.toLowerCase() === word.toLowerCase())
    );
  };
  return {
    schema,
    read(reply) {
      const { text, objects } = withoutThoughts(reply);
      // Nothing tells a draft from the answer, and a gate would act on either.
      const answers = objects
        .filter((object) => fields.some((field) => Object.hasOwn(object, field)))
        .map((object) => fields.map((field) => object[field]));
      if (answers.length > 1 && new Set(answers.map((each) => JSON.stringify(each))).size > 1)
        return { value: null, problems: [SEVERAL_ANSWERS] };
      const bare = choiceIn(text);
      const value = bare === undefined ? objectIn(text) : { choice: bare };
      if (value === undefined) return { value: null, problems: [notAnAnswer] };
      sizeOf(value, "The answer");
      try {
        refuseMarks(value, "The answer");
      } catch (error) {
        return { value: null, problems: [messageOf(error)] };
      }
      const choice = value.choice === undefined ? undefined : choiceIn(toText(value.choice));
      return conform(toJson(choice === undefined ? value : { ...value, choice }, "The answer"));
    },
  };
}

/** Models that are not held to a schema put their JSON in a code fence, or between sentences. */
function objectIn(text: string): Record<string, Json> | undefined {
  const between = (within: string): string => within.slice(within.indexOf("{"), within.lastIndexOf("}") + 1);
  const fenced = text.split("```").filter((_, position) => position % 2 === 1);
  for (const candidate of [text, ...fenced.slice(0, MOST_FENCES).map(between), between(text)]) {
    try {
      const value: Json = JSON.parse(markLongNumbers(candidate));
      return isObject(value) ? value : undefined;
    } catch {
      // Try the next reading.
    }
  }
  return undefined;
}
