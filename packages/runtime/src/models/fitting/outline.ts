import { canonicalJson, type Json, toText } from "@graph/spec/json";
import type { AssistantMessage, Message, ToolMessage } from "../../extensions/provider.ts";
import { fingerprint } from "../../fingerprint.ts";
import type { Attached, Turn } from "../transcript.ts";
import type { Hide } from "./fit.ts";

const hashes = new WeakMap<Turn, string>();

function hashOf(turn: Turn, hide: Hide): string {
  const sketch = (message: Message): unknown =>
    message.role === "assistant" || !message.attachments
      ? message
      : {
          ...message,
          attachments: message.attachments.map((each) => ("url" in each ? each.url : each.data.length)),
        };
  const hash = hashes.get(turn) ?? fingerprint(canonicalJson(hide(turn.messages.map(sketch)) as Json));
  hashes.set(turn, hash);
  return hash;
}

/** Some servers number their calls anew in each reply, and others refuse a request in which two have one id. */
function withOwnIds({ at, messages }: Turn, taken: ReadonlySet<string>): Message[] {
  const own = (id: string): string => (taken.has(id) ? `call_${fingerprint(`${at} ${id}`)}` : id);
  return messages.map((message) => {
    if (message.role === "tool")
      return taken.has(message.callId) ? { ...message, callId: own(message.callId) } : message;
    if (message.role === "user" || !message.toolCalls?.some(({ id }) => taken.has(id))) return message;
    return { ...message, toolCalls: message.toolCalls.map((call) => ({ ...call, id: own(call.id) })) };
  });
}

/** Vendors refuse calls of tools that a request does not have, and a model would try them. So they are told as text. */
function told([reply, ...results]: readonly Message[]): Message[] {
  const { content, toolCalls = [] } = reply as AssistantMessage;
  const calls = toolCalls.map(({ name, args }) => `[The tool ${name} was called with ${toText(args)}]`);
  const outcomes = (results as ToolMessage[]).map(
    ({ name, content, isError }) =>
      `[The tool ${name} ${isError ? "failed" : "gave this result"}]\n${content}`,
  );
  return [
    { role: "assistant", content: [content, ...calls].filter(Boolean).join("\n") },
    { role: "user", content: outcomes.join("\n\n") },
  ];
}

/** Whether a reply's opaque blocks go back. `prefix` gives the fingerprint of all that comes before the reply. */
export type Returns = (attached: Attached, turn: Turn, prefix: () => string) => boolean;

interface Outlining {
  /** Gives the fingerprint of what comes before the messages. */
  head(): string;
  returns: Returns;
  /** Whether it calls a tool that the request does not have. */
  isForeign(turn: Turn): boolean;
  hide: Hide;
}

/** Turns as the messages of a request, and its fingerprint. Nothing is hashed unless a model has attached something. */
export function outline(
  turns: readonly Turn[],
  { head, returns, isForeign, hide }: Outlining,
): { messages: Message[]; prefix(): string } {
  const messages: Message[] = [];
  const ids = new Set<string>();
  const unhashed: [turn: Turn, hasBlocks: boolean][] = [];
  let hash: string | undefined;
  const prefix = (): string => {
    hash ??= head();
    for (const [turn, hasBlocks] of unhashed.splice(0))
      hash = fingerprint(`${hash} ${hashOf(turn, hide)} ${hasBlocks}`);
    return hash;
  };
  for (const turn of turns) {
    const [first, ...results] = turn.messages;
    if (!first) continue;
    if (isForeign(turn)) {
      messages.push(...told(turn.messages));
      unhashed.push([turn, false]);
      continue;
    }
    const parts = turn.attached && returns(turn.attached, turn, prefix) ? turn.attached.parts : undefined;
    messages.push(...(parts ? [{ ...first, parts } as Message, ...results] : withOwnIds(turn, ids)));
    if (first.role === "assistant") for (const { id } of first.toolCalls ?? []) ids.add(id);
    unhashed.push([turn, parts !== undefined]);
  }
  return { messages, prefix };
}
