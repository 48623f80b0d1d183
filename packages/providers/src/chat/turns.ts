import type { Attachment, Message, UserMessage } from "@graph/runtime";
import type { ChatQuirks } from "@graph/spec/plan";
import { withFittingCalls } from "../common/tool-history.ts";

const CALL_IDS: Record<ChatQuirks["callIds"], RegExp> = {
  any: /./,
  plain: /^[\w-]{1,40}$/,
  nine: /^[A-Za-z0-9]{9}$/,
};

const BEGIN: UserMessage = { role: "user", content: "Begin." };
const GO_ON: UserMessage = { role: "user", content: "Continue." };
const RESULTS_READ: Message = { role: "assistant", content: "I have the results." };

/** The conversation in an order that the server takes. */
export function arrangeTurns(
  system: string | undefined,
  messages: readonly Message[],
  { strictTurns, callIds }: ChatQuirks,
): { system: string | undefined; turns: Message[] } {
  const turns = withAttachmentTurns(withFittingCalls(messages, { ids: CALL_IDS[callIds], keepsOwn: false }));
  // Some servers refuse a conversation that ends in a reply, and the others go on with that reply and write no new one.
  if (turns.at(-1)?.role === "assistant") turns.push(GO_ON);
  if (!strictTurns) return { system, turns };
  const first = turns.findIndex((turn) => !(turn.role === "user" && turn.isSystem));
  const opening = turns.splice(0, first < 0 ? turns.length : first).map(({ content }) => content);
  return { system: [system, ...opening].filter(Boolean).join("\n\n"), turns: alternating(turns) };
}

/** A later system message becomes the user's, so that it keeps its place. */
function alternating(messages: readonly Message[]): Message[] {
  const turns: Message[] = messages[0]?.role === "user" ? [] : [BEGIN];
  for (const message of messages) {
    const last = turns.at(-1);
    if (message.role !== "user") {
      if (message.role === "assistant" && last?.role === "assistant") turns.push(GO_ON);
      turns.push(message);
      continue;
    }
    if (last?.role === "tool") turns.push(RESULTS_READ);
    const joined = last?.role === "user" ? [turns.pop() as UserMessage, message] : [message];
    const content = joined.reduce(
      (text, turn) => (text && turn.content ? `${text}\n\n` : text) + turn.content,
      "",
    );
    turns.push({ role: "user", content, attachments: joined.flatMap(({ attachments = [] }) => attachments) });
  }
  return turns;
}

/**
 * A tool's message holds only text, and a reply's tool results must be adjacent. So their attachments go in a user turn
 * after the last.
 */
export function withAttachmentTurns(messages: readonly Message[]): Message[] {
  const held: Attachment[] = [];
  return messages.flatMap((message, position): Message[] => {
    if (message.role !== "tool") return [message];
    const labels = (message.attachments ?? []).map(
      (each) => `[Attachment ${held.push(each)} of the next message]`,
    );
    const result = { ...message, content: [message.content, ...labels].filter(Boolean).join("\n") };
    if (held.length === 0 || messages[position + 1]?.role === "tool") return [result];
    const content = "These attachments are part of the tool results above.";
    return [result, { role: "user", content, attachments: held.splice(0) }];
  });
}
