import type { Json } from "@graph/spec/plan";
import { keyOfCall, stemIn, stemOf, usedKeysOf } from "../scheduler/keys.ts";
import type { Visit } from "../scheduler/visit.ts";

/** Gives the tool calls of one job their keys: one for each call, and the same to a call that is made again. */
export class CallKeys {
  readonly #visit: Visit;
  /** Kept here too, since on a worker a record takes a moment to come back. */
  readonly #taken: Set<string>;
  readonly #candidates = new Map<string, Iterator<string, never>>();

  constructor(visit: Visit) {
    this.#visit = visit;
    this.#taken = new Set(
      visit.records.all().flatMap((record) => (record.event === "tool_call" ? keyOfCall(visit, record) : [])),
    );
  }

  /** `isRecorded` says that the journal has this very call already. */
  keyFor(call: string, tool: string, args: Json, fixed: Json): { key: string; isRecorded: boolean } {
    const visit = this.#visit;
    const stem = stemOf(visit, tool, args, fixed);
    // Version 1 did not record the fixed arguments.
    const older = visit.frame.run.start.version < 2 ? usedKeysOf(visit).under(stemOf(visit, tool, args)) : [];
    const recorded = visit.records.get("tool_call", call);
    const earlier = recorded && keyOfCall(visit, recorded);
    if (earlier && (stemIn(earlier) === stem || older.includes(earlier)))
      return { key: earlier, isRecorded: true };

    const candidates =
      this.#candidates.get(stem) ?? keysUnder(stem, [...older, ...usedKeysOf(visit).under(stem)]);
    this.#candidates.set(stem, candidates);
    let key = candidates.next().value;
    while (this.#taken.has(key)) key = candidates.next().value;
    this.#taken.add(key);
    return { key, isRecorded: false };
  }
}

function* keysUnder(stem: string, used: readonly string[]): Generator<string, never> {
  yield* used;
  for (let ordinal = 1; ; ordinal++) yield `${stem}.${ordinal}`;
}
