import { GraphError } from "@graph/spec/errors";
import { isList, isObject, type Json, type JsonObject, toText } from "@graph/spec/json";
import type { Attachment, Message, ToolCall } from "../../extensions/provider.ts";
import { wireName } from "../../tools/names.ts";
import { isUnfinished } from "../../turns/unfinished.ts";
import { placeOf, type ShowResult, type Turn, wholeResult } from "../transcript.ts";
import type { AnswerNote, ReplyNote } from "./notes.ts";
import { type Content, isParts, type Result, readCall, readContent, readResult } from "./parts.ts";

const listOf = (value: Json | undefined): readonly Json[] => (isList(value) ? value : []);
const objectsIn = (value: Json | undefined): JsonObject[] => listOf(value).filter(isObject);
const attached = (attachments: readonly Attachment[]): { attachments?: readonly Attachment[] } =>
  attachments.length > 0 ? { attachments } : {};

/** Anthropic's results come in a user's message too. */
export function isQuestion({ role, content }: JsonObject): boolean {
  return (
    role === "user" &&
    !(isParts(content) && content.every((part) => isObject(part) && part.type === "tool_result"))
  );
}

function contentOf(entry: JsonObject): Content {
  const { role, parts, content, tool_call_id: callId } = entry;
  if (role === "tool" && callId !== undefined)
    return { texts: [], attachments: [], calls: [], results: [readResult(callId, content, false)] };
  const read = readContent(isParts(parts) ? parts : content);
  read.calls.push(...listOf(entry.tool_calls).map(readCall));
  return read;
}

/** The text of a system message. */
export const instructionsIn = ({ content }: JsonObject): string =>
  isParts(content) ? readContent(content).texts.join("\n\n") : toText(content);

function replyOf(content: string, toolCalls: readonly ToolCall[]): Message {
  return { role: "assistant", content, ...(toolCalls.length > 0 && { toolCalls }) };
}

function resultOf(
  { id: callId, name }: ToolCall,
  { text, attachments, isError }: Omit<Result, "id">,
): Message {
  return { role: "tool", callId, name, content: text, ...(isError && { isError }), ...attached(attachments) };
}

/** The tool calls that an agent made before its answer. */
function stepsOf(
  { steps }: JsonObject,
  index: number,
  notes: readonly ReplyNote[],
  show: ShowResult,
): Turn[] {
  const made = objectsIn(steps).filter(({ calls }) => objectsIn(calls).length > 0);
  return made.map(({ text, calls }, step): Turn => {
    const pairs = objectsIn(calls).map(({ tool, args = {}, result, error }, at) => {
      const id = notes[step]?.ids?.[at] ?? `call_${index}_${step}_${at}`;
      const call = { id, name: wireName(toText(tool)), args };
      const shown = { text: show(toText(tool), error ?? result), isError: error !== undefined };
      return {
        call,
        result: resultOf(call, { ...shown, attachments: notes[step]?.media?.[at] ?? [] }),
      };
    });
    const reply = replyOf(
      toText(text),
      pairs.map(({ call }) => call),
    );
    return {
      at: placeOf(index, step),
      messages: [reply, ...pairs.map(({ result }) => result)],
      attached: notes[step]?.attached,
    };
  });
}

const unfinishedNote = ({ status, steps }: JsonObject): string =>
  `[This turn ${status === "failed" ? "failed" : "was cancelled"} before its answer was complete.${steps ? " Its tool calls are above, and what they did has not been undone." : " It called no tool."}]`;

const BLOCKED = "[This answer was blocked, and the user did not see it.]";

const NO_RESULT = { text: "No result of this call is known.", attachments: [], isError: true };

export interface Reading {
  /** What holds them, such as `state.messages`, for errors. */
  field: string;
  entries: readonly JsonObject[];
  /** Messages before this one have been answered. One of them that cannot be read must not end the thread. */
  strictFrom: number;
  noteAt(index: number): AnswerNote | undefined;
  show: ShowResult;
}

/** The messages from `from` up to `to` as turns, in which each call has its result whatever the history has. */
export function readTurns(
  { field, entries, strictFrom, noteAt, show }: Reading,
  from: number,
  to: number,
): Turn[] {
  const turns: Turn[] = [];
  /** The calls of the latest reply, each with the place of its result. */
  let open: { call: ToolCall; messages: Message[]; at: number }[] = [];

  function read(entry: JsonObject, index: number): Content {
    try {
      return contentOf(entry);
    } catch (error) {
      if (!GraphError.is(error)) throw error;
      if (index >= strictFrom)
        throw new GraphError(error.code, `The message ${field}[${index}] ${error.message}.`);
      return { texts: ["[This message cannot be read.]"], attachments: [], calls: [], results: [] };
    }
  }

  for (let index = from; index < to; index++) {
    const entry = entries[index] as JsonObject;
    if (entry.role === "system") continue;
    const { texts, attachments, calls, results } = read(entry, index);
    const strays: string[] = [];
    const answer = (result: Result): void => {
      const [asked] = open.splice(open.findIndex(({ call }) => call.id === result.id) >>> 0, 1);
      const text = show(asked?.call.name ?? "", result.text);
      if (asked) asked.messages[asked.at] = resultOf(asked.call, { ...result, text });
      else strays.push(`[The result of a tool call]\n${text}`);
    };

    if (entry.role === "assistant") {
      const notes = noteAt(index)?.replies ?? [];
      // An agent stores its results as it read them, and a turn that did not finish stores them whole.
      const steps = stepsOf(entry, index, notes, isUnfinished(entry) ? show : wholeResult);
      const named = calls.map((call) => ({ ...call, name: wireName(call.name) }));
      // Text beside a call and its result is the answer that followed them.
      if (isUnfinished(entry)) texts.splice(0, texts.length, unfinishedNote(entry));
      else if (entry.isBlocked === true && entry.content === "") texts.splice(0, 1, BLOCKED);
      const text = [...texts, ...attachments.map(({ name, mediaType }) => `[${name ?? mediaType}]`)].join(
        "\n\n",
      );
      const hasBoth = named.length > 0 && results.length > 0;
      const messages = [
        replyOf(hasBoth ? "" : text, named),
        ...named.map((call) => resultOf(call, NO_RESULT)),
      ];
      open = named.map((call, at) => ({ call, messages, at: at + 1 }));
      results.forEach(answer);
      for (const step of steps) turns.push(step);
      // An agent may call tools and hand over without a word.
      if (steps.length > 0 && text === "" && named.length === 0) continue;
      turns.push({ at: placeOf(index, steps.length), messages, attached: notes[steps.length]?.attached });
      if (hasBoth && text !== "")
        turns.push({ at: placeOf(index, steps.length + 1), messages: [replyOf(text, [])] });
      continue;
    }
    results.forEach(answer);
    const answered = entries[index + 1]?.role === "assistant" ? noteAt(index + 1) : undefined;
    attachments.push(...(noteAt(index)?.attachments ?? []), ...(answered?.attachments ?? []));
    const said =
      entry.role === "tool" ? texts.map((text) => `[The result of a tool call]\n${show("", text)}`) : texts;
    if (results.length > 0 && strays.length + said.length + attachments.length === 0) continue;
    const content = [...strays, ...said].join("\n\n");
    turns.push({ at: placeOf(index), messages: [{ role: "user", content, ...attached(attachments) }] });
  }
  return turns;
}
