import { errorText } from "@graph/formats/loop-designer";
import { explainToCaller } from "@graph/http";
import type { Plan, RunResult } from "@graph/runtime";
import type { GraphError } from "@graph/spec/errors";
import { isObject, type Json, type JsonObject } from "@graph/spec/json";
import { ANSWER_FIELDS } from "@graph/spec/plan";
import { HttpError } from "../http/errors.ts";

// How a graph of any format takes a message, and what counts as its answer.

export interface TextMessage {
  role: "system" | "user" | "assistant";
  content: string;
}

/** The last of `messages` is the one to answer. The others reach only a graph whose input has a place for them. */
export function inputOf({ input, state }: Plan, messages: readonly TextMessage[]): Json {
  const { properties = {}, required = [] } = input;
  const message = messages.at(-1)?.content ?? "";
  const asJson = (list: readonly TextMessage[]): Json => list.map(({ role, content }) => ({ role, content }));
  const takesList = (name: string): boolean =>
    name in properties &&
    (properties[name]?.type === "array" ||
      state.some((field) => field.name === name && field.reduce === "messages"));

  const list = ["messages", "conversation", "history"].find(takesList);
  if (list === undefined) return "message" in properties && required.length === 0 ? { message } : message;
  const field = [...required, "message", "question"].find((name) => name !== list && name in properties);
  const given: Record<string, Json> = field === undefined ? {} : { [field]: message };
  if (list === "messages" || field === undefined) return { ...given, [list]: asJson(messages) };
  const roles = properties[list]?.items?.properties?.role?.enum;
  const earlier = messages
    .slice(0, -1)
    .map((said): TextMessage => (roles?.includes(said.role) === false ? { ...said, role: "user" } : said));
  return { ...given, [list]: asJson(earlier) };
}

export function answerOf(output: Json): string {
  if (typeof output === "string") return output;
  const fields: JsonObject = isObject(output) ? output : {};
  const last = Array.isArray(fields.messages) ? (fields.messages.at(-1) as Json) : undefined;
  const candidates = [
    ...ANSWER_FIELDS.map((name) => fields[name]),
    isObject(last) && last.role === "assistant" ? last.content : undefined,
  ];
  return (
    candidates.find((each): each is string => typeof each === "string" && each !== "") ??
    JSON.stringify(output)
  );
}

/** The answer of a run that has come to rest, or else why it has none. */
export function requireAnswer({ id, status, output, error, waiting }: RunResult): string {
  if (status === "ok") return answerOf(output);
  const refuse = (code: string, message: string): GraphError =>
    new HttpError(code, message, { run: id }, { "X-Run-Id": encodeURIComponent(id) });
  if (status === "cancelled") throw refuse("run-cancelled", `Run "${id}" was cancelled.`);
  if (status === "failed")
    throw refuse("run-failed", errorText({ code: error.code, message: explainToCaller(id, error) }));
  const [wait] = waiting;
  throw refuse(
    "run-paused",
    wait
      ? `Run "${id}" waits for a person at "${wait.node}". Answer it in Studio, or with POST /api/runs/${id}/answer.`
      : `Run "${id}" is in a long delay. GET /api/runs/${id} will have its answer.`,
  );
}
