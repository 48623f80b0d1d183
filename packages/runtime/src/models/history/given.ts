import type { Message } from "../../extensions/provider.ts";
import type { Past } from "../fitting/dialogue.ts";
import { placeOf, type ShowResult, type Turn } from "../transcript.ts";

/** The messages that a format's handler puts before its prompt. */
export function givenPast(history: readonly Message[], show: ShowResult): Past {
  const turns: (Turn & { messages: Message[] })[] = [];
  for (const [index, message] of history.entries()) {
    const last = turns.at(-1);
    if (last && message.role === "tool")
      last.messages.push({ ...message, content: show(message.name, message.content) });
    else turns.push({ at: placeOf(index), messages: [message] });
  }
  return {
    start: 0,
    end: placeOf(history.length),
    turns: () => turns,
    question: () => turns.findLast(({ messages }) => messages[0]?.role === "user"),
  };
}
