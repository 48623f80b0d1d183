import * as v from "valibot";
import { describeValue } from "../errors/describe.ts";
import { getOwn, isList, isObject, type Json, type JsonSchema } from "../json/values.ts";
import type { PromptSettings } from "../plan/plan.ts";
import { compileSchema } from "../schema/conform.ts";
import { about, key, positive, word } from "../v1/keys.ts";
import type { Place } from "../v1/place.ts";
import type { Reader } from "./node-type.ts";

// Worked examples. Their text is data, so nothing in them is read as a template.

const examplesKey = key(
  v.array(
    v.object({
      prompt: about(word, "What the model is asked, as plain text."),
      answer: about(v.unknown(), "The right answer: text, a choice, or the fields of `output`."),
    }),
  ),
  "Prompts with their right answers, sent as earlier turns.",
);

export const exampleKeys = {
  examples: examplesKey,
  max_examples: key(positive, "Sends only this many examples, those whose prompts are most like the node's."),
};

type ExampleReader = Reader<typeof exampleKeys>;

/** `schema` is what the model's answer must fit, unless that is plain text. `complete` adds what an example may leave out. */
export function lowerExamples(
  reader: ExampleReader,
  schema: JsonSchema | undefined,
  complete: (answer: Json) => Json = (answer) => answer,
): Pick<PromptSettings, "examples" | "maxExamples"> {
  const { keys, draft } = reader;
  if (!keys.examples?.length) return {};
  // The type of a wrong `output` is not known, and its error is enough.
  if (draft.at("output").damaged || draft.at("next").damaged) return {};
  const conform = schema && compileSchema(schema);

  function answerText(given: Json, place: Place): string {
    if (!conform) {
      if (typeof given === "object") {
        const message = `This node answers in plain text, so an example's answer is text, not ${describeValue(given)}.`;
        place.error("type-mismatch", message);
      }
      return nonEmpty(String(given), place);
    }
    const isBare = typeof given !== "object" && reader.choices !== undefined;
    const written = isBare ? { choice: reader.choiceAt(given, place) ?? "" } : given;
    const { value, problems } = conform(complete(written));
    if (problems.length > 0 && !place.damaged)
      place.error("type-mismatch", `The model could not give this answer. ${problems.join(" ")}`);
    return JSON.stringify(inSchemaOrder(value, schema));
  }

  const examples = keys.examples.flatMap((example, at) => {
    const place = draft.at("examples").at(at);
    if (example?.prompt === undefined || example.answer === undefined) return [];
    return {
      prompt: nonEmpty(String(example.prompt), place.at("prompt")),
      answer: answerText(example.answer as Json, place.at("answer")),
    };
  });
  const { max_examples: maxExamples = Infinity } = keys;
  return { examples, ...(maxExamples < examples.length && { maxExamples }) };
}

/** Vendors refuse a message with no text. */
function nonEmpty(text: string, place: Place): string {
  if (text.trim() === "")
    place.error("type-mismatch", "This is empty. Write its text, or remove the example.");
  return text;
}

/** A model that is held to a schema writes the fields in the schema's order. */
function inSchemaOrder(value: Json, schema: JsonSchema | undefined): Json {
  if (isList(value)) return value.map((item) => inSchemaOrder(item, schema?.items));
  if (!isObject(value)) return value;
  const { properties = {} } = schema ?? {};
  const names = new Set([...Object.keys(properties), ...Object.keys(value)]);
  return Object.fromEntries(
    [...names]
      .filter((name) => Object.hasOwn(value, name))
      .map((name) => [name, inSchemaOrder(value[name] as Json, getOwn(properties, name))]),
  );
}
