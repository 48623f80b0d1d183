import { GraphError } from "@graph/spec/errors";
import { getOwn, isList, type Json, mapTexts, mapValues, setOwn } from "@graph/spec/json";
import type { Store } from "../extensions/store.ts";
import type { FieldChange, ThreadEntry } from "../extensions/writes.ts";
import type { Engine } from "../runs/engine.ts";
import { shown } from "../secrets/events.ts";
import { MARK } from "../secrets/references.ts";
import { storeErrors } from "../stores/errors.ts";
import { readChanges } from "../stores/reading.ts";
import { type NamedCall, recordIn, UNLISTED, unlistedIn } from "../turns/record.ts";
import type { PlacedTurn } from "../turns/standing.ts";
import { loggedIn } from "../turns/stored.ts";
import { withCalls } from "../turns/unlisted.ts";
import { findThread, occupantOf, type ThreadName } from "./finding.ts";
import { isMessage, placeMessages } from "./placing.ts";
import { readTurns, unnamedRuns } from "./stored-turns.ts";
import type { ThreadOptions } from "./types.ts";

/** Most rewinds are to the last turn, so the search begins with a few. */
const FIRST_LOOK = 4;
const AS_SHOWN = { reveal: shown };

function listIn(change: FieldChange): readonly Json[] {
  const content = "value" in change ? change.value : "append" in change ? change.append : null;
  return isList(content) ? content : [];
}

/** The turn that has the message, or that the run of that id added, and those after it. */
async function turnsFrom(
  store: Store,
  name: ThreadName,
  length: number,
  fields: readonly string[],
  messageId: string,
): Promise<PlacedTurn[] | undefined> {
  for (let count = FIRST_LOOK; ; count *= 4) {
    const after = Math.max(length - count, 0);
    const turns = await readTurns(store, name, { after, length }, fields);
    const ofRun = turns.findIndex(({ run }) => run === messageId);
    if (ofRun >= 0) return turns.slice(ofRun);
    // Of a change that does more than append, only the turns before it tell which messages are new.
    const isClear = (field: string): boolean =>
      after === 0 || turns.every(({ entry }) => "append" in (getOwn(entry, field) ?? { append: [] }));
    for (const field of fields.filter(isClear)) {
      const found = placeMessages(turns, field).findLast(({ ids }) => ids.includes(messageId));
      if (found) return turns.slice(turns.indexOf(found.turn));
    }
    if (after === 0) return undefined;
  }
}

async function callsOf(store: Store, name: ThreadName, turns: readonly PlacedTurn[]): Promise<NamedCall[]> {
  const unnamed = await unnamedRuns(store, name, turns);
  const calls: (readonly NamedCall[])[] = [];
  for (const { entry, run, rewindsTo, position } of turns) {
    const old = run === undefined && rewindsTo === undefined ? unnamed.get(position) : undefined;
    if (old === undefined) calls.push(recordIn(entry).calls ?? []);
    else calls.push((await loggedIn(store, old, await store.events(old), AS_SHOWN)).log.calls());
  }
  return calls.flat();
}

export async function rewindThread(
  engine: Engine,
  id: string,
  messageId: string,
  options: ThreadOptions,
): Promise<void> {
  const { store } = engine;
  const name = await findThread(engine, "threads.rewind()", id, options);
  const { namespace, thread } = name;
  if (typeof messageId !== "string")
    throw new GraphError("invalid-call", 'Name the message by its "id", which is text.');
  if (engine.options.dryRun)
    throw new GraphError("invalid-call", "A runtime for dry runs leaves threads alone, so it rewinds none.");
  const { length, entry: now } = await readChanges(store, namespace, thread, AS_SHOWN);
  const fields = Object.keys(now).filter((field) => isMessage(listIn(now[field] as FieldChange)[0] ?? null));
  const turns = await turnsFrom(store, name, length, fields, messageId);
  if (!turns?.[0]) {
    // The message may be that of the turn in progress.
    const occupant = await occupantOf(store, name);
    if (occupant) throw storeErrors.threadBusy(thread, occupant.id);
    throw new GraphError(
      "unknown-message",
      `The thread "${thread}" has no turn with the message "${messageId}". Give the id of one of its messages.`,
    );
  }

  const { position } = turns[0];
  const { entry: then } = await readChanges(store, namespace, thread, AS_SHOWN, position);
  const entry: ThreadEntry = {};
  // What a resumed run left when it first failed goes with the rest of its turn.
  for (const field of fields) {
    const replaces = turns.flatMap((turn) => {
      const change = getOwn(turn.entry, field);
      return change && "replaces" in change && turn.rewindsTo === undefined ? (change.replaces ?? []) : [];
    });
    if (replaces.length > 0 && getOwn(then, field))
      setOwn<FieldChange>(entry, field, { append: [], replaces });
  }
  const [known, calls] = [unlistedIn(now), await callsOf(store, name, turns)];
  if (known || calls.length > 0) {
    const before = mapValues(then, (change) => listIn(change).length);
    // As a stored text, it must have its marks doubled.
    const value = mapTexts(withCalls(known, calls, before), (text) => text.replaceAll(MARK, MARK + MARK));
    entry[UNLISTED] = { value };
  }
  await store.rewind(namespace, thread, position, { entry, threadLength: length });
}
