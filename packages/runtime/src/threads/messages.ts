import type { Json, JsonObject } from "@graph/spec/json";
import type { Store } from "../extensions/store.ts";
import { recordIn } from "../turns/record.ts";
import type { ThreadName } from "./finding.ts";
import { placeMessages } from "./placing.ts";
import { readTurns, unnamedRuns } from "./stored-turns.ts";
import type { ThreadMessage } from "./types.ts";

/** Gives each message of a thread's history its id and the run that added it. */
export async function threadMessages(
  store: Store,
  name: ThreadName,
  length: number,
  field: string,
  history: readonly Json[],
): Promise<ThreadMessage[]> {
  const turns = await readTurns(store, name, { after: 0, length }, [field]);
  const unnamed = await unnamedRuns(store, name, turns);
  const placed = placeMessages(turns, field);
  // If two have one id, as when a client sends a message again, it names the later one.
  const taken = new Set<string>();
  const added = placed.toReversed().map(({ message, turn, ids }) => {
    const id = ids.find((each) => !taken.has(each)) ?? `${ids.at(-1)}@${turn.position}`;
    taken.add(id);
    const run = turn.run ?? unnamed.get(turn.position);
    const withheld = message.isWithheld === true ? recordIn(turn.entry).withheld : undefined;
    return { ...message, ...(withheld !== undefined && { content: withheld }), id, ...(run && { run }) };
  });
  const initial = (history as JsonObject[]).slice(0, Math.max(history.length - placed.length, 0));
  return [
    ...initial.map((message, at) => ({ ...message, id: String(message.id ?? `default:${at}`) })),
    ...added.reverse(),
  ] as ThreadMessage[];
}
