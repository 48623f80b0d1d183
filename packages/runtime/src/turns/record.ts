import { getOwn, isList, isObject, type Json, type JsonObject, mapValues, weightOf } from "@graph/spec/json";
import type { ThreadEntry } from "../extensions/writes.ts";
import type { Said } from "./said.ts";

// What a thread's entries hold for the runtime. No state field can have these names.

/** The key of a `TurnRecord`. It is about one turn, so no run is given it. */
export const TURN = "/turn";
/** The key of the thread's `Unlisted`. */
export const UNLISTED = "/unlisted";

/** A call as `steps` have it. With `outcome`, the `error` is not the tool's own. */
export type Call = {
  tool: string;
  args: Json;
  result?: Json;
  error?: string;
  outcome?: "unknown" | "rejected" | "not-made";
};

/** `id` is the same each time that the call is recorded. */
export type NamedCall = Call & { id: string };

export type TurnRecord = {
  messageId?: string;
  /** Of a turn with a `messageId`, so that its chat can still show it when the run is pruned. */
  said?: Said;
  /** The user's message, if the history has only a note in its place. */
  withheld?: Json;
  /** All that the run called, so that a rewind can tell of them when the run is long gone. */
  calls?: readonly NamedCall[];
};

/** Calls that were made on the thread, and that none of its messages has. */
export type Unlisted = {
  calls: readonly NamedCall[];
  /** By tool, how many earlier ones there was no room for. */
  dropped: Readonly<Record<string, number>>;
  /** By history, the message that they are told before. */
  before: Readonly<Record<string, number>>;
};

function valueAt<Value>(entry: ThreadEntry, key: string): Value | undefined {
  return (getOwn(entry, key) as { value: Value } | undefined)?.value;
}

export const recordIn = (entry: ThreadEntry): TurnRecord => valueAt(entry, TURN) ?? {};
export const unlistedIn = (entry: ThreadEntry): Unlisted | undefined => valueAt(entry, UNLISTED);

export function withoutRecord(entry: ThreadEntry): ThreadEntry {
  const { [TURN]: _, ...rest } = entry;
  return rest;
}

const LEFT_OUT = "[too long to keep]";

/** A value of about `most` characters. No text is cut, since half of a credential could not be found to hide it. */
function abridged(value: Json, most: number): Json {
  if (weightOf(value, most + 1) <= most) return value;
  let left = most;
  const part = (each: Json): Json => {
    const kept = abridged(each, left / 2);
    left -= weightOf(kept);
    return kept;
  };
  if (!isObject(value) && !isList(value)) return LEFT_OUT;
  if (Object.keys(value).length * LEFT_OUT.length > most) return LEFT_OUT;
  return isList(value) ? value.map(part) : mapValues(value as JsonObject, part);
}

export function abridgedCall<Kept extends Call>(call: Kept, most: number): Kept {
  return {
    ...call,
    args: abridged(call.args, most),
    ...(call.result !== undefined && { result: abridged(call.result, most) }),
    ...(call.error !== undefined && { error: abridged(call.error, most) as string }),
  };
}
