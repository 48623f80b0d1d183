import { GraphError, messageOf } from "@graph/spec/errors";
import { isList, isObject, type Json, type JsonObject, type JsonSchema, toJson } from "@graph/spec/json";
import { parseFields } from "@graph/spec/plan";
import type { ModelQuestion } from "../extensions/handler.ts";
import type { StandardSchema } from "../extensions/standard-schema.ts";
import type { Job } from "../jobs/job.ts";
import type { Past } from "../models/fitting/dialogue.ts";
import { instructionsIn, readTurns } from "../models/history/read.ts";
import { placeOf, resultCutter } from "../models/transcript.ts";

/** What a handler asks of `context.model`, as JSON, so that it can name the call. */
export interface Question {
  prompt?: string;
  system?: string;
  messages?: readonly JsonObject[];
  output?: JsonObject;
}

const ROLES = ["system", "user", "assistant", "tool"];

const wrongCall = (fault: string): GraphError => new GraphError("invalid-call", `context.model() ${fault}`);

function checkedMessages(given: unknown): readonly JsonObject[] {
  const messages = toJson(given, "The list of messages");
  if (!isList(messages)) throw wrongCall('takes a list as "messages".');
  const at = messages.findIndex((message) => !isObject(message) || !ROLES.includes(message.role as string));
  if (at >= 0) throw wrongCall(`needs a "role" in messages[${at}]: one of ${ROLES.join(", ")}.`);
  return messages as readonly JsonObject[];
}

function describe({ "~standard": standard }: StandardSchema): JsonObject {
  let described: Record<string, unknown> | undefined;
  try {
    described = standard.jsonSchema?.input({ target: "draft-2020-12" });
  } catch (error) {
    throw wrongCall(`has an "output" that cannot give a JSON Schema: ${messageOf(error)}`);
  }
  if (!described)
    throw wrongCall(
      'has an "output" that cannot give a JSON Schema. Use Zod 4, ArkType, or toStandardJsonSchema() for Valibot.',
    );
  const { $schema: _dialect, ...schema } = described;
  if (schema.type !== "object")
    throw wrongCall('needs an "output" that is an object. Put this schema in a field of one.');
  return { properties: {}, ...schema } as JsonObject;
}

/** `schema` is the question's `output`, if that was a Standard Schema. */
export function readQuestion(request: unknown): { question: Question; schema?: StandardSchema } {
  const given =
    typeof request === "string"
      ? { prompt: request }
      : Array.isArray(request)
        ? { messages: request }
        : request;
  const { prompt, messages, output } = Object(given) as ModelQuestion;
  const question: Question = {
    ...(given as Question),
    ...(messages !== undefined && { messages: checkedMessages(messages) }),
  };
  const isAsked =
    prompt === undefined
      ? question.messages?.some(({ role }) => role !== "system")
      : typeof prompt === "string";
  if (!isAsked)
    throw wrongCall("takes a prompt, a list of messages, or { prompt, messages, system, output }.");
  if (!("~standard" in Object(output))) return { question };
  const schema = output as StandardSchema;
  return { question: { ...question, output: describe(schema) }, schema };
}

export function schemaOf(output: JsonObject): JsonSchema {
  if (output.type === "object" && isObject(output.properties)) return output as JsonSchema;
  return parseFields(output, (_code, message, path) => {
    throw wrongCall(`has a wrong "output" at ${path.join(".")}. ${message}`);
  });
}

const plainText = ({ role, content }: Readonly<Record<string, Json>> = {}): string | undefined =>
  role === "user" && typeof content === "string" ? content : undefined;

/** The parts of a conversation. With no `prompt`, a last message of the user's text is the prompt. */
export function partsOf(
  job: Job,
  { prompt, messages = [] }: Question,
): { text: string; instructions: string[]; past?: Past } {
  const last = prompt === undefined ? plainText(messages.at(-1)) : undefined;
  const entries = last === undefined ? messages : messages.slice(0, -1);
  const text = prompt ?? last ?? "";
  if (entries.length === 0) return { text, instructions: [] };
  const reading = {
    field: "messages",
    entries,
    strictFrom: 0,
    noteAt: () => undefined,
    show: resultCutter(job),
  };
  const turns = readTurns(reading, 0, entries.length);
  return {
    text,
    instructions: entries.filter(({ role }) => role === "system").map(instructionsIn),
    past: {
      start: 0,
      end: placeOf(entries.length),
      turns: () => turns,
      question: () => turns.findLast((turn) => turn.messages[0]?.role === "user"),
    },
  };
}
