import { GraphError, messageOf } from "@graph/spec/errors";
import {
  canonicalJson,
  freezeJson,
  getOwn,
  isList,
  type Json,
  type JsonObject,
  setOwn,
  toJson,
  weightOf,
} from "@graph/spec/json";
import type { CodeRef, Field } from "@graph/spec/plan";
import type { Change } from "../events.ts";
import type { FieldChange, ThreadEntry } from "../extensions/writes.ts";
import { type Unlisted, unlistedIn } from "../turns/record.ts";
import { Cell } from "./cell.ts";
import { isNotes, notesField, withNotes } from "./history-notes.ts";
import { changesByField, checkCarried, combined, systemMessagesIn } from "./thread-entries.ts";

/** A custom reducer. It runs again when a journal is replayed, so it must be pure. */
export type Reducer = (current: Json, written: Json) => unknown;
export type Reducers = (reference: CodeRef) => Reducer;

function checkCounts(steps: readonly [Cell, Json][]): void {
  let totals: Map<Cell, number> | undefined;
  for (const [cell, value] of steps) {
    if (!cell.field.isCount) continue;
    totals ??= new Map();
    const total = (totals.get(cell) ?? (cell.read() as number)) + ((value as number | null) ?? 0);
    totals.set(cell, total);
    if (Math.abs(total) <= Number.MAX_SAFE_INTEGER) continue;
    throw new GraphError(
      "invalid-state",
      `The sum in the state field "${cell.field.name}" is past 2^53, and would be rounded. If that will do, make it a "number".`,
    );
  }
}

/** The state fields of one call of a graph. */
export class State {
  /** Writes to the fields that it shares with its parent, which get there only if the call succeeds. */
  readonly sharedChanges: Change[] = [];
  /** Runs of version 1 rounded them, and must replay. */
  roundsCounts: boolean;
  readonly #fields: ReadonlyMap<string, Field>;
  readonly #cells = new Map<string, Cell>();
  readonly #shared: readonly string[];
  readonly #reducers: Reducers;
  /** Of each `scope: thread` field: its length at the start, and whether the thread has a whole value to patch. */
  readonly #carriedFields = new Map<string, { length: number; isWhole: boolean }>();
  #carried: readonly ThreadEntry[] = [];
  #firstLength = 0;
  /** Its writes to the `scope: thread` fields that have a reducer, in case they must be made again on a later thread. */
  #threadWrites: Change[] | undefined;
  /** Once it has caught up: the change that takes out of a history what this run left when it failed. */
  #retraction: { append: readonly Json[]; replaces: readonly string[] } | undefined;

  constructor(
    fields: ReadonlyMap<string, Field>,
    reducers: Reducers,
    parent?: State,
    shared: readonly string[] = [],
  ) {
    this.roundsCounts = parent?.roundsCounts ?? false;
    this.#fields = withNotes(fields);
    this.#reducers = reducers;
    this.#shared = shared.flatMap((name) =>
      fields.get(name)?.reduce === "messages" ? [name, notesField(name)] : name,
    );
    for (const [name, field] of this.#fields) {
      const base = parent && this.#shared.includes(name) ? parent.#cells.get(name) : undefined;
      this.#cells.set(name, new Cell(field, field.initial, base));
    }
  }

  /** Starts the `scope: thread` fields where earlier runs left them. */
  carryOver(entries: readonly ThreadEntry[]): void {
    this.#carried = entries;
    this.#firstLength = entries.length;
    let changed: Map<string, FieldChange[]> | undefined;
    for (const [name, field] of this.#fields) {
      if (field.scope !== "thread") continue;
      changed ??= changesByField(entries);
      const changes = changed.get(name);
      if (this.#retraction && field.reduce === "messages") changes?.push(this.#retraction);
      const change = changes ? combined(changes, name) : { value: field.initial };
      const isWhole = changes !== undefined && "value" in change;
      const start = "value" in change ? [] : [{ value: field.initial }];
      const { value } = combined([...start, change], name) as { value: Json };
      const size = changes && typeof field.reduce === "string" ? checkCarried(field, change) : undefined;
      const cell = new Cell(field, value, undefined, size && size + weightOf(start));
      if (field.reduce === "messages") cell.knowInstructions([...start, change].flatMap(systemMessagesIn));
      this.#cells.set(name, cell);
      this.#carriedFields.set(name, { length: isList(value) ? value.length : 0, isWhole });
    }
  }

  /** Leaves a field out of `readAll` and `view` until it has been written, in this run or on its thread. */
  hideUntilWritten(name: string): void {
    const cell = this.#cells.get(name) as Cell;
    cell.isHidden = cell.field.scope !== "thread" || !this.#carried.some((entry) => getOwn(entry, name));
  }

  /** How many of its thread's entries it stands on. */
  get threadLength(): number {
    return this.#carried.length;
  }

  get hasCaughtUp(): boolean {
    return this.#retraction !== undefined;
  }

  get unlisted(): Unlisted | undefined {
    // The entry that a run began with has all that came before it.
    for (let at = this.#carried.length - 1; at >= Math.max(this.#firstLength - 1, 0); at--) {
      const unlisted = unlistedIn(this.#carried[at] as ThreadEntry);
      if (unlisted) return unlisted;
    }
    return undefined;
  }

  /** Throws if this run's writes cannot follow `turns`. */
  checkTurns(turns: readonly ThreadEntry[]): void {
    this.#after(turns);
  }

  /** Puts the turns that were added to the thread before this run's own writes, less what `run` itself left there. */
  catchUp(turns: readonly ThreadEntry[], run: string): void {
    this.#retraction = Object.freeze({ append: Object.freeze([]), replaces: Object.freeze([run]) });
    const moved = this.#after(turns);
    for (const [name, carried] of moved.#carriedFields) {
      const cell = this.#cells.get(name) as Cell;
      if (cell.field.reduce === "replace" || !turns.some((turn) => getOwn(turn, name))) continue;
      cell.become(moved.#cells.get(name) as Cell);
      this.#carriedFields.set(name, carried);
    }
    this.#carried = moved.#carried;
  }

  #after(turns: readonly ThreadEntry[]): State {
    const [before, after] = [this.#carried, [...this.#carried, ...turns]].map((entries) => {
      const state = new State(this.#fields, this.#reducers);
      state.#retraction = this.#retraction;
      state.carryOver(entries);
      return state;
    }) as [State, State];
    for (const [name, { reduce }] of this.#fields) {
      // The run may have worked out the next value from the old one, which no reducer can put right.
      if (reduce !== "replace" || canonicalJson(before.read(name)) === canonicalJson(after.read(name)))
        continue;
      throw new GraphError(
        "thread-moved",
        `A later turn on the thread has changed "${name}", and this run would go on from the earlier value. Start a new run on the thread.`,
      );
    }
    after.write(this.#threadWrites ?? []);
    return after;
  }

  /** What this run did to the `scope: thread` fields. */
  threadEntry(): ThreadEntry {
    const entry: ThreadEntry = {};
    for (const [name, { length, isWhole }] of this.#carriedFields) {
      const cell = this.#cells.get(name) as Cell;
      let change = cell.changeSince(length, isWhole);
      if (this.#retraction && cell.field.reduce === "messages" && !(change && "value" in change))
        change = { ...(change ?? { append: [] }), replaces: this.#retraction.replaces };
      if (change) setOwn(entry, name, freezeJson(change, name) as FieldChange);
    }
    return entry;
  }

  /** The fields that custom reducers have written. */
  reduced(): string[] {
    return [...this.#cells].flatMap(([name, { field, version }]) =>
      typeof field.reduce === "string" || version === 0 ? [] : name,
    );
  }

  /** A copy for the journal. It leaves out what the thread keeps by its changes, or each turn would cost more than the last. */
  snapshot(): JsonObject {
    const values: Record<string, Json> = {};
    for (const [name, cell] of this.#cells) {
      const { scope, reduce } = cell.field;
      if (!cell.isAbsent && !isNotes(cell.field) && (scope !== "thread" || typeof reduce !== "string"))
        setOwn(values, name, cell.read());
    }
    return freezeJson(values, "The state") as JsonObject;
  }

  /** Gives the `reduced` fields the values that they once had, whatever the reducers give now. */
  restore(values: JsonObject): void {
    for (const name of this.reduced()) this.#cells.get(name)?.write(getOwn(values, name) ?? null);
  }

  /** This state as it would be after `changes`. */
  preview(changes: readonly Change[]): State {
    const preview = new State(this.#fields, this.#reducers, this, [...this.#fields.keys()]);
    preview.write(changes);
    return preview;
  }

  declares(name: string): boolean {
    const field = this.#fields.get(name);
    return field !== undefined && !isNotes(field) && !this.#shared.includes(name);
  }

  sizeOf(name: string): number {
    return (this.#cells.get(name) as Cell).size;
  }

  takesWrites(name: string): boolean {
    return this.#cells.has(name);
  }

  /** Live: later writes may change the value. */
  read(name: string): Json {
    return this.#cells.get(name)?.read() ?? null;
  }

  systemMessages(name: string): readonly JsonObject[] {
    return this.#cells.get(name)?.systemMessages() ?? [];
  }

  readAll(): JsonObject {
    return this.#collect((cell) => cell.read());
  }

  /** As user code may hold it. */
  view(): JsonObject {
    return Object.freeze(this.#collect((cell) => cell.view()));
  }

  /** Applies all of the changes, or throws and applies none. */
  write(changes: readonly Change[]): void {
    let reduced: Map<Cell, Json> | undefined;
    const steps = changes.map(([name, written]): [Cell, Json] => {
      const cell = this.#cells.get(name) as Cell;
      const { reduce, check } = cell.field;
      if (typeof reduce === "string") return [cell, check(written)];
      reduced ??= new Map();
      const value = check(
        this.#reduce(reduce, reduced.has(cell) ? (reduced.get(cell) as Json) : cell.read(), written),
      );
      reduced.set(cell, value);
      return [cell, value];
    });
    if (!this.roundsCounts) checkCounts(steps);
    for (const [cell, value] of steps) cell.makeRoom(value);
    for (const [cell, value] of steps) cell.write(value);
    if (this.#carriedFields.size > 0) this.#keepThreadWrites(changes);
    if (this.#shared.length === 0) return;
    for (const change of changes) if (this.#shared.includes(change[0])) this.sharedChanges.push(change);
  }

  #keepThreadWrites(changes: readonly Change[]): void {
    for (const [name, written] of changes) {
      if (!this.#carriedFields.has(name) || this.#fields.get(name)?.reduce === "replace") continue;
      this.#threadWrites ??= [];
      this.#threadWrites.push([name, freezeJson(written, name)]);
    }
  }

  #reduce(reference: CodeRef, current: Json, written: Json): Json {
    const subject = `The reducer ${reference.module}#${reference.name}`;
    try {
      return toJson(this.#reducers(reference)(current, written), "Its result");
    } catch (error) {
      throw new GraphError("reducer-failed", `${subject} failed: ${messageOf(error)}`);
    }
  }

  #collect(valueIn: (cell: Cell) => Json): JsonObject {
    const values: Record<string, Json> = {};
    for (const [name, cell] of this.#cells)
      if (!cell.isAbsent && !isNotes(cell.field)) setOwn(values, name, valueIn(cell));
    return values;
  }
}
