import { getOwn, isList, type Json, type JsonObject } from "@graph/spec/json";
import type { Store, Turn } from "../extensions/store.ts";
import type { ThreadName } from "./finding.ts";
import type { ThreadMessage } from "./types.ts";

/** Gives each message of a thread's history its id and the run that added it. */
export async function threadMessages(
  store: Store,
  { namespace, thread }: ThreadName,
  length: number,
  field: string,
  history: readonly Json[],
): Promise<ThreadMessage[]> {
  const turns = await store.thread(namespace, thread, length);
  const added: Turn[] = [];
  for (let at = turns.length; at > 0; at = turns[at - 1]?.rewindsTo ?? at - 1) {
    const turn = turns[at - 1] as Turn;
    const change = getOwn(turn.entry, field);
    if (!change) continue;
    if (!("append" in change && isList(change.append))) break;
    for (const _ of change.append) added.push(turn);
  }
  return (history as JsonObject[]).map((message, index) => {
    const run = added[history.length - 1 - index]?.run;
    return { ...message, id: String(message.id ?? `m${index}`), ...(run && { run }) } as ThreadMessage;
  });
}
