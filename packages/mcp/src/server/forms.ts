import type { Json, JsonObject, JsonSchema, Wait } from "@graph/runtime";
import { messageOf } from "@graph/spec/errors";
import {
  getOwn,
  isObject,
  isSecretField,
  mapValues,
  markLongNumbers,
  markRoundedNumbers,
  refuseMarks,
} from "@graph/spec/json";
import { compileSchema, formFor, holdsMedia } from "@graph/spec/plan";
import type { ElicitRequestFormParams } from "@modelcontextprotocol/server";

// Turns a wait into an elicitation, whose form must be flat, and the reply back into an answer.

const TEXT_FORMATS: unknown[] = ["email", "uri", "date", "date-time"];
const BOUNDS = ["minLength", "maxLength", "minimum", "maximum", "minItems", "maxItems"];

/** The person fills it in as they choose, so it requires only what every choice needs. It cannot take a file. */
function formOf({ form, choices, needs = {} }: Wait): JsonSchema {
  const isNeeded = (name: string): boolean =>
    name === "choice" || Object.values(needs).every((fields) => fields.includes(name));
  if (form) {
    const properties = Object.fromEntries(
      Object.entries(form.properties ?? {}).filter(([, field]) => !holdsMedia(field)),
    );
    return { ...form, properties, required: form.required?.filter(isNeeded) ?? [] };
  }
  if (choices.length === 0) return { type: "object", properties: {} };
  return {
    type: "object",
    properties: { choice: { type: "string", enum: [...choices] } },
    required: ["choice"],
  };
}

/** The protocol forbids a form to ask for a secret, since the client sees the answer. */
export function asksForSecret(wait: Wait): boolean {
  return Object.entries(formOf(wait).properties ?? {}).some((field) => isSecretField(...field));
}

/** Whether some choice cannot be made without a file. */
export function asksForFile({ form }: Wait): boolean {
  const fields = form?.required?.map((name) => getOwn(form.properties, name)) ?? [];
  return fields.some((field) => holdsMedia(field) && field?.default === undefined);
}

/** The choices of a field that takes one of some words, which may have titles. Lists spell those with `anyOf`. */
function choicesOf(field: JsonSchema = {}, titledKey: "oneOf" | "anyOf"): JsonSchema | undefined {
  if (field.enum?.every((word) => typeof word === "string")) return { type: "string", enum: field.enum };
  const options = (field.oneOf ?? field.anyOf) as JsonSchema[] | undefined;
  if (!options?.every((option) => typeof option.const === "string")) return undefined;
  return {
    [titledKey]: options.map((option) => ({ const: option.const, title: option.title ?? option.const })),
  };
}

/** Undefined for a field that a form cannot hold. */
function flatType(field: JsonSchema): JsonSchema | undefined {
  const { type, format } = field;
  const choices = choicesOf(field, "oneOf");
  if (choices) return { type: "string", ...choices };
  if (type === "string") return { type, ...(TEXT_FORMATS.includes(format) && { format }) };
  if (type === "number" || type === "integer" || type === "boolean") return { type };
  const items = type === "array" ? choicesOf(field.items, "anyOf") : undefined;
  return items && { type, items };
}

function flatField(field: JsonSchema): JsonSchema {
  const flat = flatType(field);
  const kept = ["title", "description", ...(flat ? ["default", ...BOUNDS] : [])];
  const rest = Object.fromEntries(
    Object.entries(field).filter(([key, value]) => kept.includes(key) && value !== null),
  );
  if (flat) return { ...rest, ...flat };
  const hint = `Write it as JSON that fits ${JSON.stringify({ ...field, description: undefined })}.`;
  return { ...rest, type: "string", description: [field.description, hint].filter(Boolean).join(" ") };
}

export function questionOf({ prompt, tool, args }: Wait): string {
  return tool === undefined ? prompt.trimEnd() : `${prompt}\n${JSON.stringify(args, null, 2)}`;
}

/** `complaint` says what was wrong with the last answer. */
export function elicitationOf(wait: Wait, run: string, complaint?: string): ElicitRequestFormParams {
  const { properties = {}, required = [] } = formOf(wait);
  return {
    mode: "form",
    message: [complaint, questionOf(wait), `(Run ${run})`].filter(Boolean).join("\n\n"),
    requestedSchema: {
      type: "object",
      properties: mapValues(properties, flatField),
      required: required.filter((name) => getOwn(properties, name)?.default === undefined),
    } as ElicitRequestFormParams["requestedSchema"],
  };
}

/** Gives an answer or a complaint about the reply. With neither, the person has left the question open. */
export function readReply(wait: Wait, reply: unknown): { answer?: JsonObject; complaint?: string } {
  const { action, content } = isObject(reply) ? reply : ({} as JsonObject);
  if (action === "decline" && wait.kind === "approval") return { answer: { choice: "reject" } };
  if (action !== "accept") return {};

  const form = formOf(wait);
  const fields = Object.entries(isObject(content) ? content : {}).flatMap(
    ([name, value]): [string, Json][] => {
      const field = getOwn(form.properties, name);
      // Clients send a field that was left blank as empty text.
      if (!field || (value === "" && !form.required?.includes(name))) return [];
      return [
        [
          name,
          typeof value === "string" && !flatType(field) ? parseIfJson(value) : markRoundedNumbers(value),
        ],
      ];
    },
  );
  const answer = Object.fromEntries(fields);
  try {
    refuseMarks(answer, "That answer does not fit");
  } catch (error) {
    return { complaint: messageOf(error) };
  }
  const { problems } = compileSchema(formFor(wait, answer.choice) ?? form)(answer);
  return problems.length === 0
    ? { answer }
    : { complaint: `That answer does not fit. ${problems.join(" ")}` };
}

function parseIfJson(text: string): Json {
  try {
    return JSON.parse(markLongNumbers(text));
  } catch {
    // It may be meant as text. If not, the schema says what was expected.
    return text;
  }
}
