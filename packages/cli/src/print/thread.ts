import type { Thread, ThreadMessage } from "@graph/runtime";
import { isList, isObject, type Json, type JsonObject } from "@graph/spec/json";
import { excerpt, plural, timestamp, valueText } from "./format.ts";
import { jsonText } from "./json.ts";

/** Every line of a text is marked, so that none can pass for the heading of a message or for a tool call. */
const quoted = (text: string): string[] =>
  text.split(/\r\n|[\n\u2028\u2029]/).map((line) => `  | ${line}`.trimEnd());
const oneLine = (text: string): string => jsonText(text).slice(1, -1);
const objectsIn = (list: Json | undefined): JsonObject[] => (isList(list) ? list.filter(isObject) : []);

function contentLines(content: Json | undefined): string[] {
  if (content === undefined || content === null || content === "") return [];
  if (!isList(content)) return quoted(valueText(content));
  return content.flatMap((part) => {
    if (!isObject(part) || typeof part.type !== "string") return contentLines(part);
    return part.type === "text"
      ? contentLines(part.text)
      : `  attached: ${excerpt(part.filename ?? part.name ?? part.mediaType ?? part.type)}`;
  });
}

function messageLines(
  { id, role, run, content, steps, status, isWithheld, isBlocked }: ThreadMessage,
  isFull: boolean,
): string[] {
  const short = (value: Json = null): string => (isFull ? jsonText(value) : excerpt(jsonText(value), 100));
  const callLine = ({ tool, args, result, error }: JsonObject): string =>
    `  called ${oneLine(String(tool))} ${short(args)} -> ${error === undefined ? short(result) : `error ${short(error)}`}`;
  const notes = [
    `id ${id}`,
    run !== undefined && !id.startsWith(run) && `run ${run}`,
    status,
    isWithheld && "withheld from models",
    isBlocked && "in place of a blocked answer",
  ];
  return [
    "",
    oneLine(`${role}  (${notes.filter(Boolean).join(", ")})`),
    ...objectsIn(steps).flatMap(({ text, calls }) => [
      ...contentLines(text),
      ...objectsIn(calls).map(callLine),
    ]),
    ...contentLines(content),
  ];
}

/** A thread for people to read. Unless `isFull`, tool calls and state are cut to a line each. */
export function threadLines(thread: Thread, isFull = false): string[] {
  const { id, namespace, graph, updatedAt, messages, state, run } = thread;
  const isHistory = (value: Json): boolean =>
    messages.length > 0 &&
    isList(value) &&
    value.length === messages.length &&
    value.every((item) => isObject(item) && "role" in item);
  const fields = Object.entries(state).filter(([, value]) => !isHistory(value));
  const facts = [
    graph,
    namespace !== "default" && `namespace ${namespace}`,
    plural(messages.length, "message"),
    updatedAt > 0 && `last run ${timestamp(updatedAt)}`,
  ];
  return [
    `Thread ${id}: ${facts.filter(Boolean).join(", ")}`,
    ...messages.flatMap((message) => messageLines(message, isFull)),
    ...(fields.length > 0 ? ["", "State"] : []),
    ...fields.map(
      ([name, value]) => `  ${name}: ${isFull ? jsonText(value) : excerpt(jsonText(value), 100)}`,
    ),
    ...(run ? ["", `Run ${run.id} has the thread, and is ${run.status}. Its turn is not shown yet.`] : []),
  ];
}
