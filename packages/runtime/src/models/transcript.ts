import { getOwn, type Json, toText } from "@graph/spec/json";
import type { ToolEntry } from "@graph/spec/plan";
import type { ModelReplyEvent, PromptEvent, Sent } from "../events.ts";
import type { Message, ReplyPart, ToolCall } from "../extensions/provider.ts";
import type { Job } from "../jobs/job.ts";
import type { Records } from "../scheduler/records.ts";
import { cutWithNote } from "./trim.ts";

/** A user's message, or a reply with the results of its tool calls. It is sent whole or not at all. */
export interface Turn {
  /** Its place in the conversation. See `placeOf`. */
  at: number;
  messages: readonly Message[];
  attached?: Attached;
}

/** A reply that has a vendor's opaque blocks, and what they were given for. */
export interface Attached extends Partial<Pick<Sent, "to" | "prefix">> {
  model: string;
  parts: readonly ReplyPart[];
}

const TURNS_PER_ENTRY = 2 ** 24;

/** One message of a history may hold many turns. Their places stay the same however the history grows. */
export const placeOf = (entry: number, turn: number = 0): number => entry * TURNS_PER_ENTRY + turn;
export const entryAt = (place: number): number => Math.floor(place / TURNS_PER_ENTRY);

export function textOf(parts: readonly ReplyPart[]): string {
  return parts.map((part) => (part.type === "text" ? part.text : "")).join("");
}

export function toolCallsOf(parts: readonly ReplyPart[]): ToolCall[] {
  return parts.flatMap((part) =>
    part.type === "tool_call" ? { id: part.id, name: part.name, args: part.args } : [],
  );
}

export const toolCallKey = (reply: ModelReplyEvent, position: number): string =>
  `${reply.call}.${position + 1}`;

/** Names the step that lists the positions of the calls which a reply that hands over leaves unmade. */
export const handoffKey = (reply: ModelReplyEvent): string => `${reply.call}.handoff`;

/** A reply's tool calls, each with the name of its records. A handoff is not among them, so no model sees one again. */
export function callsToMake(reply: ModelReplyEvent, records: Records): (ToolCall & { key: string })[] {
  const unmade = new Set(records.get("step", handoffKey(reply))?.value as number[] | undefined);
  return toolCallsOf(reply.parts).flatMap((call, position) =>
    unmade.has(position) ? [] : { ...call, key: toolCallKey(reply, position) },
  );
}

export const isSummaryCall = (call: string): boolean => /\/summary\+\d+$/.test(call);

/** A tool's result or error as a model reads it. */
export type ShowResult = (tool: string, value: Json | undefined) => string;

export const wholeResult: ShowResult = (_, value) => toText(value);

const DEFAULT_MAX_CHARS = 50_000;

function maxCharsOf({ maxChars, source }: ToolEntry = {}): number {
  // A plugin that was told to give more is not cut below that. It may give two such texts, escaped as JSON.
  const own = (source?.config.config as { max_chars?: unknown } | null | undefined)?.max_chars;
  return maxChars ?? Math.max(DEFAULT_MAX_CHARS, typeof own === "number" ? own * 2.5 : 0);
}

/** Cuts each result to its tool's `max_chars`. */
export function resultCutter({ visit, services }: Job): ShowResult {
  const { tools } = visit.frame.graph.plan;
  return (tool, value) => {
    const most = maxCharsOf(getOwn(tools, tool) ?? getOwn(tools, tool.split(/\.|__/)[0] as string));
    const text = toText(value);
    // Half of a credential could not be found once the text is cut.
    return text.length > most ? cutWithNote(toText(services.environment.hide(value)), most) : text;
  };
}

export function promptMessages({ text: content, attachments }: PromptEvent): Message[] {
  return content === "" && !attachments
    ? []
    : [{ role: "user", content, ...(attachments && { attachments }) }];
}

/** A reply and the results of its tool calls are made together, so no request can hold one without the other. */
export function replyTurn(at: number, reply: ModelReplyEvent, records: Records, show: ShowResult): Turn {
  const { parts, model, sent } = reply;
  const calls = callsToMake(reply, records);
  const toolCalls = calls.map(({ key: _key, ...call }) => call);
  const results = calls.map(({ id: callId, name, key }): Message => {
    const result = records.get("tool_result", key);
    if (!result) return { role: "tool", callId, name, content: "The call was not made.", isError: true };
    const { tool, value, attachments, error } = result;
    return {
      role: "tool",
      callId,
      name,
      content: show(tool, error ? error.message : value),
      ...(error && { isError: true }),
      ...(attachments && { attachments }),
    };
  });
  const said: Message = {
    role: "assistant",
    content: textOf(parts),
    ...(toolCalls.length > 0 && { toolCalls }),
  };
  const turn: Turn = { at, messages: [said, ...results] };
  // A vendor's blocks hold only for the reply as it gave it.
  if (parts.some(({ type }) => type === "opaque") && !records.get("step", handoffKey(reply)))
    turn.attached = { model, parts, ...(sent?.prefix && { to: sent.to, prefix: sent.prefix }) };
  return turn;
}

/** The conversations in the records whose `call` starts with `prefix`. The first prompt is `entry`, and the rest the next. */
export function recordedTurns(records: Records, prefix: string, show: ShowResult, entry: number = 0): Turn[] {
  let count = 0;
  const next = (): number => (count++ === 0 ? placeOf(entry) : placeOf(entry + 1, count - 2));
  return records.all().flatMap((record): Turn[] => {
    if (!record.call.startsWith(prefix) || isSummaryCall(record.call)) return [];
    if (record.event === "prompt") return [{ at: next(), messages: promptMessages(record) }];
    return record.event === "model_reply" ? [replyTurn(next(), record, records, show)] : [];
  });
}

/** Those conversations as messages, with whole results and no opaque blocks. */
export function transcript(records: Records, prefix: string): Message[] {
  return recordedTurns(records, prefix, wholeResult).flatMap(({ messages }) => messages);
}
