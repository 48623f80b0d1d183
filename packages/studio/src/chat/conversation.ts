import type { Run } from "@graph/server/internal";
import { api } from "../api/client.ts";
import { createSetting } from "../ui/store.ts";

export interface Turn {
  message: string;
  run: string;
  /** The id of the graph that took it, if the loop was a graph. */
  graph?: string;
  /** The nodes whose text is sure to be the answer. No other is shown. */
  speakers?: string[];
  answer?: string;
}

interface Conversation {
  thread?: string;
  turns: Turn[];
}

/** The most that the server takes of one earlier message. */
const LONGEST = 50_000;

const stored = createSetting("chat", "sessionStorage");
const parse = (text: string): Conversation => (text ? JSON.parse(text) : { turns: [] });

function change(edit: (conversation: Conversation) => Conversation): void {
  stored.set(JSON.stringify(edit(parse(stored.get()))));
}

export const useTurns = (): Turn[] => parse(stored.use()).turns;

export const startAgain = (): void => stored.set("");

export async function say(message: string, graph: string | undefined): Promise<void> {
  // Over plain HTTP there is no randomUUID.
  const { turns, thread = `studio-${crypto.getRandomValues(new Uint32Array(2)).join("")}` } = parse(
    stored.get(),
  );
  const conversation = turns.flatMap((turn) =>
    turn.answer
      ? [
          { role: "user", content: turn.message },
          { role: "agent", content: turn.answer.slice(0, LONGEST) },
        ]
      : [],
  );
  const run = await api<Run & Pick<Turn, "speakers">>("POST", "api/chat", {
    message,
    conversation,
    thread,
    wait: false,
  });
  change((now) => ({
    thread,
    turns: [...now.turns, { message, graph, run: run.id, speakers: run.speakers }],
  }));
}

export function keepAnswer(run: string, answer: string): void {
  change((now) => ({
    ...now,
    turns: now.turns.map((turn) => (turn.run === run ? { ...turn, answer } : turn)),
  }));
}
