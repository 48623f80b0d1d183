import type { Json } from "@graph/spec/json";
import { keyOfCall, stemIn, stemOf, usedKeysOf } from "../scheduler/keys.ts";
import type { Visit } from "../scheduler/run.ts";
import type { Environment } from "../secrets/environment.ts";

/** Gives the tool calls of one job their keys: one for each call, and the same to a call that is made again. */
export class CallKeys {
  readonly #visit: Visit;
  readonly #environment: Environment;
  /** Kept here too, since on a worker a record takes a moment to come back. */
  readonly #taken: Set<string>;
  readonly #candidates = new Map<string, Iterator<string, never>>();

  constructor(visit: Visit, environment: Environment) {
    this.#environment = environment;
    this.#visit = visit;
    this.#taken = new Set(
      visit.records.all().flatMap((record) => (record.event === "tool_call" ? keyOfCall(visit, record) : [])),
    );
  }

  /** `isRecorded` says that the journal has this very call already. */
  keyFor(call: string, tool: string, args: Json, fixed: Json): { key: string; isRecorded: boolean } {
    const visit = this.#visit;
    // Without credentials, so that a key outlasts a change of one and tells nothing about it.
    const hidden = this.#environment.hide(args);
    const stem = stemOf(visit, tool, hidden, this.#environment.hide(fixed));
    // Version 1 did not record the fixed arguments, and hid fewer credentials.
    const givenIn1 = (given: Json): readonly string[] =>
      visit.frame.run.start.version < 2 ? usedKeysOf(visit).under(stemOf(visit, tool, given)) : [];
    const older = [...givenIn1(args), ...givenIn1(hidden)];
    const recorded = visit.records.get("tool_call", call);
    if (recorded) {
      const key = keyOfCall(visit, recorded);
      const isItsOwn = recorded.key !== undefined || givenIn1(recorded.args).includes(key);
      // One in flight stays the same call, though its fixed arguments now read another state.
      const isSame = visit.records.inFlight(call) ? isItsOwn : stemIn(key) === stem || older.includes(key);
      if (isSame) return { key, isRecorded: true };
    }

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
