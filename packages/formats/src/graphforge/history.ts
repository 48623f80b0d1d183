import type { JsonObject, Runtime } from "@graph/runtime";
import { isOwnNode, nodeOf } from "./stream.ts";

export interface Snapshot {
  run: string;
  /** Its place in that run's journal, for `runtime.get(run, { upTo })` and `graph runs show --at`. */
  step: number;
  values: JsonObject;
  /** The nodes that ran next, or that a paused run waits at. */
  next: string[];
}

/** The state of a run, or of each run of a thread, between its rounds. Newest first, and each is worked out when it is read. */
export async function* stateHistory(
  runtime: Runtime,
  of: string | { thread: string; namespace?: string },
): AsyncGenerator<Snapshot, void> {
  const runs = typeof of === "string" ? [{ id: of }] : await runtime.list({ namespace: "default", ...of });
  for (const { id } of runs) {
    const events = await runtime.events(id);
    const rounds = new Map<number, { step: number; next: Set<string> }>();
    for (const [position, event] of events.entries()) {
      if (event.event !== "start" || !isOwnNode(event.node)) continue;
      const key = event.round ?? position;
      const round = rounds.get(key) ?? { step: position + 1, next: new Set() };
      round.next.add(nodeOf(event.node));
      rounds.set(key, round);
    }
    const { state, waiting } = await runtime.get(id, { upTo: events.length });
    yield { run: id, step: events.length, values: state, next: waiting.map(({ node }) => nodeOf(node)) };
    for (const { step, next } of [...rounds.values()].reverse())
      yield { run: id, step, values: (await runtime.get(id, { upTo: step })).state, next: [...next] };
  }
}
