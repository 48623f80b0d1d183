import { describeValue } from "../errors/describe.ts";
import { GraphError } from "../errors/graph-error.ts";
import { didYouMean } from "../errors/suggest.ts";
import { toJson } from "../json/copy.ts";
import { isList, isObject, type Json, type JsonObject, toText } from "../json/values.ts";

/** Node to its answers, one per call, the last repeating. A single answer needs no list. */
export type MockScript = Readonly<Record<string, unknown>>;

export interface ScriptedAnswer {
  /** Undefined if the answer only delays, fails or calls tools. */
  value?: Json;
  error?: { code: string; message: string; printed?: { stdout: string; stderr: string } };
  toolCalls?: { name: string; args: Json }[];
  delayMs?: number;
  /** What a code node would have given `context.update`. */
  updates?: JsonObject[];
  /** A `receive` node's `timeout` passes at once. For any other node, this and `waits` come with an `error`. */
  timesOut?: boolean;
  /** A `receive` node waits for a real signal. */
  waits?: boolean;
  /** A note from a format's mock reader to its handlers. */
  tag?: Json;
}

export type Script = ReadonlyMap<string, readonly ScriptedAnswer[]>;

const DIRECTIVES = ["$value", "$error", "$tool_calls", "$delay_ms", "$update", "$timeout", "$wait"];

function invalid(place: string, problem: string): GraphError {
  return new GraphError("invalid-mock", `In the mock script, ${place} ${problem}`);
}

export function readScript(script: MockScript): Script {
  const json = toJson(script, "The mock script");
  if (!isObject(json)) {
    throw new GraphError(
      "invalid-mock",
      `A mock script maps each node to a list of answers. This is ${describeValue(json)}.`,
    );
  }
  const entries = Object.entries(json).map(([key, answers]): [string, ScriptedAnswer[]] => {
    const list = isList(answers) ? answers : [answers];
    if (list.length === 0)
      throw invalid(`"${key}"`, "has no answers. To answer with an empty list, write [[]].");
    return [key, list.map((answer, position) => readAnswer(answer, `answer ${position + 1} of "${key}"`))];
  });
  return new Map(entries);
}

export function readAnswer(answer: Json, place: string): ScriptedAnswer {
  if (!isObject(answer) || !Object.keys(answer).some((key) => key.startsWith("$"))) return { value: answer };
  if (answer.$file !== undefined)
    throw invalid(place, 'has "$file", and no path is read here. Give a data: URL in its place.');
  const stray = Object.keys(answer).find((key) => !DIRECTIVES.includes(key) && key !== "$tag");
  if (stray !== undefined) {
    const hint = stray.startsWith("$")
      ? didYouMean(stray, DIRECTIVES)
      : ' Put the answer itself under "$value".';
    throw invalid(place, `has the key "${stray}".${hint}`);
  }
  for (const key of ["$timeout", "$wait"]) {
    if (answer[key] === undefined) continue;
    if (answer[key] !== true || Object.keys(answer).length > 1)
      throw invalid(place, `must be { "${key}": true } and nothing else.`);
    const { code, message } = invalid(place, `has "${key}", which is only for a receive node.`);
    const error = { code, message };
    return key === "$timeout" ? { timesOut: true, error } : { waits: true, error };
  }
  const { $value: value, $error: error, $tool_calls: calls, $delay_ms: delayMs } = answer;
  if (delayMs !== undefined && !(typeof delayMs === "number" && delayMs >= 0)) {
    throw invalid(
      place,
      `has ${describeValue(delayMs)} for "$delay_ms". It must be a number of milliseconds.`,
    );
  }
  const updates = answer.$update === undefined ? undefined : [answer.$update].flat();
  if (updates && !updates.every(isObject))
    throw invalid(place, 'has an "$update" that is not an object of state fields.');
  const failure: JsonObject = isObject(error) ? error : { message: error ?? null };
  const printed =
    "stdout" in failure || "stderr" in failure
      ? { stdout: toText(failure.stdout), stderr: toText(failure.stderr) }
      : undefined;
  return {
    value,
    delayMs,
    updates,
    tag: answer.$tag,
    error:
      error === undefined
        ? undefined
        : {
            code: toText(failure.code ?? "scripted-error"),
            message: toText(failure.message ?? "A scripted failure."),
            printed,
          },
    toolCalls: calls === undefined ? undefined : [calls].flat().map((call) => readToolCall(call, place)),
  };
}

function readToolCall(call: Json, place: string): { name: string; args: Json } {
  const { name, tool, args, arguments: spelledOut }: JsonObject = isObject(call) ? call : {};
  const called = name ?? tool;
  if (typeof called !== "string")
    throw invalid(place, 'has a tool call that is not like { "name": "search", "args": {} }.');
  return { name: called, args: args ?? spelledOut ?? {} };
}
