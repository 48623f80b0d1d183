import type { Message } from "@graph/runtime";
import type { ChatQuirks } from "@graph/spec/plan";

const FITTING: Record<ChatQuirks["callIds"], RegExp> = {
  any: /./,
  plain: /^[\w-]{1,40}$/,
  nine: /^[A-Za-z0-9]{9}$/,
};

/**
 * Replaces the ids that the server would refuse: another vendor's, and those that an earlier turn had too. They are
 * numbered from the start, so each request repeats the last one's and the prompt cache holds.
 */
export function withFittingIds(messages: readonly Message[], kind: ChatQuirks["callIds"]): Message[] {
  const taken = new Set<string>();
  let replaced = 0;
  /** The ids of the latest reply's calls that have no result yet. Results come in the order of the calls. */
  let waiting: string[] = [];

  function fitting(given: string): string {
    let id = given;
    while (taken.has(id) || !FITTING[kind].test(id)) id = `call${(++replaced).toString(36).padStart(5, "0")}`;
    taken.add(id);
    return id;
  }

  return messages.map((message) => {
    if (message.role === "tool") return { ...message, callId: waiting.shift() ?? message.callId };
    if (message.role === "user" || !message.toolCalls) return message;
    const toolCalls = message.toolCalls.map((call) => ({ ...call, id: fitting(call.id) }));
    waiting = toolCalls.map(({ id }) => id);
    return { ...message, toolCalls };
  });
}
