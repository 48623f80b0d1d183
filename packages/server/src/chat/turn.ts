import type { Media, Plan, RunEvent } from "@graph/runtime";
import { isList, isObject, type Json, type JsonObject, toText } from "@graph/spec/json";
import { ANSWER_FIELDS, isMedia, mediaIn } from "@graph/spec/plan";
import { type ChatFile, isForModels } from "./files.ts";
import { fillMediaFields, mediaFieldsOf, mediaGiven, takesMedia } from "./media-fields.ts";

// How a graph of any format takes a message, and what counts as its answer.

export type RunStart = Extract<RunEvent, { event: "run_start" }>;

export interface TextMessage {
  role: "system" | "user" | "assistant";
  content: string;
  files?: readonly ChatFile[];
  /** Of a message that has been stored: the files that went to `media` fields. */
  media?: readonly Media[];
}

/** The input's fields for the message to answer, and for a list of messages. */
export function placesIn(plan: Plan): { field?: string; list?: string } {
  const { input, state } = plan;
  const { properties = {}, required = [] } = input;
  const takesList = (name: string): boolean =>
    name in properties &&
    (properties[name]?.type === "array" ||
      state.some((field) => field.name === name && field.reduce === "messages"));
  const list = ["messages", "conversation", "history"].find(takesList);
  const forFiles = mediaFieldsOf(plan).map(({ name }) => name);
  const others = Object.keys(properties).filter((name) => !forFiles.includes(name));
  const isForText = (name: string): boolean => properties[name]?.type === "string" && !properties[name].enum;
  const besideFiles = forFiles.length > 0 && others.length === 1 ? others.filter(isForText) : [];
  const field = [...required, "message", "question", ...besideFiles].find(
    (name) => name !== list && name !== "attachments" && others.includes(name),
  );
  return { field, list };
}

function asJson({ role, content, files = [] }: TextMessage): Json {
  if (files.length === 0) return { role, content };
  const parts = files.map((file) => ({ type: "file", ...file }));
  return { role, content: content === "" ? parts : [{ type: "text", text: content }, ...parts] };
}

/** Such a message may have a file that no model takes, which would fail each request that had the list. */
function forList({ role, content, files = [] }: TextMessage): TextMessage {
  const names = files.flatMap((file) => (isForModels(file) ? [] : `[${file.filename ?? file.mediaType}]`));
  return { role, content: [content, ...names].filter(Boolean).join("\n"), files: files.filter(isForModels) };
}

/** The last of `messages` is the one to answer. The others reach only a graph whose input has a place for them. */
export function inputOf(plan: Plan, messages: readonly TextMessage[]): Json {
  const forFiles = mediaFieldsOf(plan);
  if (forFiles.length === 0) return textInputOf(plan, messages);
  const { content = "", files = [] } = messages.at(-1) ?? {};
  const { field, list } = placesIn(plan);
  const filled = fillMediaFields(forFiles, files);
  if (list !== undefined) return { ...(textInputOf(plan, messages.map(forList)) as JsonObject), ...filled };
  const isLeftOut = field === undefined || (content === "" && !plan.input.required?.includes(field));
  return isLeftOut ? filled : { [field]: content, ...filled };
}

function textInputOf(plan: Plan, messages: readonly TextMessage[]): Json {
  const { properties = {}, required = [] } = plan.input;
  const message = messages.at(-1)?.content ?? "";
  const { field, list } = placesIn(plan);
  if (list === undefined) return "message" in properties && required.length === 0 ? { message } : message;
  const given: Record<string, Json> = field === undefined ? {} : { [field]: message };
  if (list === "messages" || field === undefined) return { ...given, [list]: messages.map(asJson) };
  const roles = properties[list]?.items?.properties?.role?.enum;
  const earlier = messages
    .slice(0, -1)
    .map((said): TextMessage => (roles?.includes(said.role) === false ? { ...said, role: "user" } : said));
  return { ...given, [list]: earlier.map(asJson) };
}

/** As `inputOf`, with the last message's files. They go in the input if it has a place for them, and else beside it. */
export function turnOf(
  plan: Plan,
  messages: readonly TextMessage[],
): { input: Json; files?: readonly ChatFile[] } {
  const { properties = {} } = plan.input;
  const { content = "", files = [] } = messages.at(-1) ?? {};
  const { field, list } = placesIn(plan);
  const input = inputOf(plan, messages);
  if (takesMedia(plan)) return { input };
  if ("attachments" in properties) {
    const name = field ?? Object.keys(properties).find((each) => each !== "attachments") ?? "message";
    const fields = isObject(input) ? input : { [name]: content };
    return { input: { ...fields, attachments: files.map(({ url }) => url) } };
  }
  const isInList = list === "messages" || (list !== undefined && field === undefined);
  return isInList || files.length === 0 ? { input } : { input, files };
}

/** The message that a run answers: the reverse of `turnOf`. */
export function messageOf(plan: Plan, start: Pick<RunStart, "input" | "files">): TextMessage {
  const { input } = start;
  const { field, list } = placesIn(plan);
  const listed = list === "messages" || (list !== undefined && field === undefined) ? input[list] : undefined;
  const last = isList(listed) ? listed.at(-1) : undefined;
  const hasMediaFields = takesMedia(plan);
  const other = hasMediaFields ? undefined : Object.keys(input).find((name) => name !== "attachments");
  const content = isObject(last) ? last.content : input[field ?? other ?? ""];
  const parts =
    isObject(last) && isList(content) ? content.filter(isObject) : [{ type: "text", text: content }];
  const urls = isList(input.attachments) ? input.attachments.map(toText) : [];
  const inParts = (parts as JsonObject[]).flatMap(({ type, ...file }) => (type === "file" ? [file] : []));
  const attached = urls.flatMap((url) =>
    /^(data|https):/.test(url) ? { url, mediaType: /^data:([^;,]+)/.exec(url)?.[1] } : [],
  );
  const said = parts.flatMap(({ type, text }) => (type === "text" ? toText(text) : [])).join("\n");
  if (hasMediaFields) return { role: "user", content: said, media: mediaGiven(plan, input) };
  return {
    role: "user",
    content: said,
    files: start.files ?? (inParts.length > 0 ? (inParts as unknown as ChatFile[]) : attached),
  };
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

const isOnlyFiles = (value: Json): boolean =>
  isMedia(value) || value === null || (typeof value === "object" && Object.values(value).every(isOnlyFiles));

/** The answer, for a chat that shows files by themselves. It is empty if the output has nothing else. */
export const textBesideFiles = (output: Json): string =>
  isOnlyFiles(output) && mediaIn(output).length > 0 ? "" : answerOf(output);
