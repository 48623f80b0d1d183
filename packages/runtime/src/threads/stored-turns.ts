import { getOwn } from "@graph/spec/json";
import type { Store } from "../extensions/store.ts";
import type { ThreadEntry } from "../extensions/writes.ts";
import { shown } from "../secrets/events.ts";
import { restore } from "../stores/restore.ts";
import { recordIn, TURN } from "../turns/record.ts";
import type { Said } from "../turns/said.ts";
import { type PlacedTurn, standingTurns } from "../turns/standing.ts";
import type { ThreadName } from "./finding.ts";

/** The turns that count between two lengths of a thread, with their records and `fields`, as people see them. */
export async function readTurns(
  store: Store,
  { namespace, thread }: ThreadName,
  { after, length }: { after: number; length: number },
  fields: readonly string[],
): Promise<PlacedTurn[]> {
  const { standing } = standingTurns(await store.thread(namespace, thread, length, after), after);
  const wanted = standing.map(({ entry }) =>
    Object.fromEntries(
      [...fields, TURN].flatMap((name) => (getOwn(entry, name) ? [[name, entry[name]]] : [])),
    ),
  );
  const entries = await restore(store, { namespace }, wanted as ThreadEntry[], { reveal: shown });
  return standing.map((turn, at) => ({ ...turn, entry: entries[at] ?? {} }));
}

export async function readSaid(
  store: Store,
  namespace: string,
  entry: ThreadEntry,
): Promise<(Said & { messageId?: string }) | undefined> {
  const record = getOwn(entry, TURN);
  const [restored] = record
    ? await restore(store, { namespace }, [{ [TURN]: record }], { reveal: shown })
    : [];
  const { said, messageId } = recordIn(restored ?? {});
  return said && { ...said, messageId };
}

/** By position, the runs of the turns that version 1 stored without their names, as far as they have not been pruned. */
export async function unnamedRuns(
  store: Store,
  { namespace, thread }: ThreadName,
  turns: readonly PlacedTurn[],
): Promise<Map<number, string>> {
  const found = new Map<number, string>();
  if (turns.every(({ run, rewindsTo }) => run !== undefined || rewindsTo !== undefined)) return found;
  const runs = await store.list({ namespace, thread, status: "ok", mode: "real" });
  let next = 0;
  // In the order that they ended. One that was resumed after later turns comes after those.
  for (const { id, threadLength } of runs.reverse().sort((a, b) => a.updatedAt - b.updatedAt)) {
    next = Math.max(next, threadLength);
    found.set(next++, id);
  }
  return found;
}
