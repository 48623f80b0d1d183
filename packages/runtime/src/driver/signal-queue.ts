import { messageOf } from "@graph/spec/errors";
import { freezeJson, getOwn, isList, isObject, type Json, type JsonSchema } from "@graph/spec/json";
import { type CompiledNode, compileSchema } from "@graph/spec/plan";
import type { ResultEvent } from "../events.ts";
import type { InboxMessage } from "../extensions/store.ts";
import type { Run, Visit } from "../scheduler/run.ts";
import { keptSignal } from "../scheduler/signals.ts";

const PREFIX = "signal:";

/** A name has no colon, so each name has keys of its own. */
export const signalKey = (name: string, key: string): string => `${PREFIX}${name}:${key}`;

export function signalMessage(name: string, key: string, data: Json, at: number): InboxMessage {
  return { key: signalKey(name, key), at, value: { data } };
}

const conformers = new WeakMap<CompiledNode, ReturnType<typeof compileSchema>>();

/** A vendor may add a field at any time, and its signals must not then be refused. */
function declaredPart({ properties, additionalProperties, items }: JsonSchema, data: Json): Json {
  if (items && isList(data)) return data.map((item) => declaredPart(items, item));
  if (!properties || !isObject(data)) return data;
  const fields = Object.entries(data).flatMap(([name, value]) => {
    const field = getOwn(properties, name);
    if (field) return [[name, declaredPart(field, value)]];
    return additionalProperties === false ? [] : [[name, value]];
  });
  return Object.fromEntries(fields);
}

/** A signal's data as the node would give it, or why it cannot. */
export function fitSignal(node: CompiledNode, data: Json): { value: Json; problems: readonly string[] } {
  const { output } = node.features;
  try {
    if (!output) return { value: freezeJson(data, "The data"), problems: [] };
    const conform = conformers.get(node) ?? compileSchema(output);
    conformers.set(node, conform);
    return conform(declaredPart(output, data));
  } catch (error) {
    // A schema's own check is the user's code, and no sender may fail a run with it.
    return { value: null, problems: [messageOf(error)] };
  }
}

type Sent = { position: number; at: number; data: Json };
type Taken = Required<Pick<ResultEvent, "value" | "signal">>;

/** The signals in a run's inbox, and which of them a visit gets. */
export class SignalQueue {
  readonly #run: Run;
  readonly #warn: ((message: string) => void) | undefined;
  readonly #byName = new Map<string, Sent[]>();
  /** How many signals of its name each node is past: they are taken, or do not fit it. */
  readonly #passed = new Map<CompiledNode, number>();
  /** How many signals at the head of each name's queue are taken. */
  readonly #spent = new Map<string, number>();

  constructor(run: Run, warn?: (message: string) => void) {
    this.#run = run;
    this.#warn = warn;
  }

  /** `position` is the message's place in the inbox, from 1. One that is no signal is left out. */
  add({ key, at, value }: InboxMessage, position: number): void {
    if (!key.startsWith(PREFIX) || value?.data === undefined || this.#run.signalsTaken.has(position)) return;
    const name = key.slice(PREFIX.length, key.indexOf(":", PREFIX.length));
    const sent = this.#byName.get(name) ?? [];
    sent.push({ position, at, data: value.data });
    this.#byName.set(name, sent);
  }

  /** The oldest signal that is free and fits, unless it came after the visit's deadline. */
  nextFor(visit: Visit): Taken | undefined {
    const { node, timer } = visit;
    if (visit.frozen) return undefined;
    const kept = keptSignal(visit);
    if (kept !== undefined) return { value: kept, signal: 0 };
    const name = node.features.signal as string;
    const sent = this.#byName.get(name) ?? [];
    for (let index = this.#passed.get(node) ?? 0; index < sent.length; this.#passed.set(node, ++index)) {
      const { position, at, data } = sent[index] as Sent;
      if (this.#run.signalsTaken.has(position)) continue;
      if (timer && at > timer.due) return undefined;
      const { value, problems } = fitSignal(node, data);
      if (problems.length === 0) return { value, signal: position };
      this.#warn?.(
        `"${visit.path}" has passed over a signal "${name}" that does not fit it. ${problems.join(" ")}`,
      );
    }
    return undefined;
  }

  /** The waiting visits that have a signal, the longest waiting first. Apply each result before asking for the next. */
  *ready(): Generator<[Visit, Taken]> {
    for (const [name, visits] of this.#run.receivers) {
      for (const visit of visits) {
        const taken = this.nextFor(visit);
        if (taken) yield [visit, taken];
        // With nothing left, the other items of a large map need not be asked.
        else if (this.#isSpent(name)) break;
      }
    }
  }

  #isSpent(name: string): boolean {
    const sent = this.#byName.get(name) ?? [];
    let count = this.#spent.get(name) ?? 0;
    while (count < sent.length && this.#run.signalsTaken.has((sent[count] as Sent).position)) count++;
    this.#spent.set(name, count);
    return count === sent.length;
  }
}

/** Whether a paused run would go on with one of these messages. */
export function hasSignalFor(run: Run, inbox: readonly InboxMessage[]): boolean {
  const queue = new SignalQueue(run);
  for (const [index, message] of inbox.entries()) queue.add(message, index + 1);
  return !queue.ready().next().done;
}
