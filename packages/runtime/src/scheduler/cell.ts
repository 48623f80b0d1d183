import { isList, isObject, type Json, type JsonObject, MAX_SIZE, sizeOf } from "@graph/spec/json";
import type { Field } from "@graph/spec/plan";
import type { FieldChange } from "../extensions/writes.ts";
import { mergeKey } from "./history-notes.ts";
import { readOnly } from "./read-only.ts";

/**
 * The value of one state field. Lists and objects grow in place, so a write costs only what it adds.
 * A cell with a `base` shows that cell's value with its own writes on top, and copies it only if both happen.
 */
export class Cell {
  readonly field: Field;
  /** Until it is written, the state as a whole leaves it out. */
  isHidden = false;
  readonly #base: Cell | undefined;
  #value: Json;
  #owned = false;
  #writes = 0;
  /** No less than the size of a value that grows in place, since a write that replaces a part counts in full. */
  #size: number | undefined;
  /** Whether the value has changed other than by growing at its end. */
  #isRewritten = false;
  /** The positions of the messages that were replaced. */
  #replaced: Set<number> | undefined;
  #positions: Map<Json, number> | undefined;
  /** Writes that are applied only when the value is read. */
  #onTop: Json[] = [];
  #applied = 0;
  #baseVersion = -1;
  #instructions: { list: Json; read: number; found: JsonObject[] } | undefined;
  #view: { version: number; value: Json } | undefined;

  constructor(field: Field, value: Json, base?: Cell, size?: number) {
    this.field = field;
    this.#value = value;
    this.#base = base;
    this.#size = size;
  }

  get version(): number {
    return this.#writes + (this.#base?.version ?? 0);
  }

  get isAbsent(): boolean {
    if (this.#writes > 0) return false;
    return this.#base ? this.#base.isAbsent : this.isHidden;
  }

  /** The live value: later writes may change it. */
  read(): Json {
    const base = this.#base;
    if (this.#onTop.length === 0) return base ? base.read() : this.#value;
    if (base && this.#baseVersion !== base.version) {
      this.#baseVersion = base.version;
      this.#value = base.read();
      this.#owned = false;
      this.#positions = undefined;
      this.#instructions = undefined;
      this.#applied = 0;
    }
    while (this.#applied < this.#onTop.length) this.#apply(this.#onTop[this.#applied++] as Json);
    return this.#value;
  }

  /** The value as user code may hold it. */
  view(): Json {
    if (this.#view?.version !== this.version)
      this.#view = { version: this.version, value: readOnly(this.read()) };
    return this.#view.value;
  }

  /** Spares it the search of the messages that it begins with. */
  knowInstructions(found: JsonObject[]): void {
    this.#instructions = { list: this.#value, read: (this.#value as Json[]).length, found };
  }

  /** The system messages of a conversation. Each message is looked at once, however many turns ask. */
  systemMessages(): readonly JsonObject[] {
    if (this.#base && this.#onTop.length === 0) return this.#base.systemMessages();
    const list = this.read() as JsonObject[];
    if (this.#instructions?.list !== list) this.#instructions = { list, read: 0, found: [] };
    const { read, found } = this.#instructions;
    for (let at = read; at < list.length; at++)
      if (list[at]?.role === "system") found.push(list[at] as JsonObject);
    this.#instructions.read = list.length;
    return found;
  }

  /** Throws if a field that grows would be too large with `checked` in it. It measures only what is added. */
  makeRoom(checked: Json): void {
    const { reduce, name } = this.field;
    if (reduce !== "append" && reduce !== "messages" && reduce !== "merge") return;
    const subject = `The state field "${name}"`;
    const added = sizeOf(checked, subject);
    const size = this.#sizeSoFar(subject) + added;
    this.#size = size <= MAX_SIZE ? size : sizeOf([this.read(), checked], subject);
  }

  /** Of a field that grows. It may be too high. */
  get size(): number {
    return this.#sizeSoFar(`The state field "${this.field.name}"`);
  }

  #sizeSoFar(subject: string): number {
    if (this.#size !== undefined) return this.#size;
    if (this.#base) return this.#base.#sizeSoFar(subject);
    this.#size = sizeOf(this.#value, subject);
    return this.#size;
  }

  /** `checked` comes from `field.check`. */
  write(checked: Json): void {
    this.#writes++;
    // Copying a thread's large object would cost more than the rest of a turn that never reads it.
    if (this.#base || (this.field.scope === "thread" && this.field.reduce === "merge"))
      this.#onTop.push(checked);
    else this.#apply(checked);
  }

  /** Takes the value of a cell that has no base. Cells that have this one as theirs follow. */
  become(other: Cell): void {
    this.#writes++;
    this.#value = other.#value;
    this.#isRewritten = other.#isRewritten;
    this.#replaced = other.#replaced;
    this.#onTop = other.#onTop;
    this.#applied = other.#applied;
    this.#owned = false;
    this.#size = this.#positions = this.#instructions = undefined;
  }

  /** What its writes did to a thread's value that had `length` items. Only a value that `isWhole` there can be patched. */
  changeSince(length: number, isWhole: boolean): FieldChange | undefined {
    if (isWhole && this.#onTop.length > 0) {
      const patch: Record<string, Json> = {};
      for (const merged of this.#onTop)
        for (const [key, value] of Object.entries(merged ?? {})) mergeKey(this.field.name, patch, key, value);
      return { patch };
    }
    const value = this.read();
    const list = isList(value) ? value : [];
    const added = Array.from({ length: list.length - length }, (_, at) => length + at);
    if (!this.#isRewritten)
      return added.length > 0 ? { append: added.map((at) => list[at] as Json) } : undefined;
    if (!isWhole || !this.#replaced) return { value };
    return { patch: Object.fromEntries([...this.#replaced, ...added].map((at) => [at, list[at] as Json])) };
  }

  #apply(checked: Json): void {
    const { reduce } = this.field;
    if (reduce === "append" || reduce === "messages") {
      if (isList(checked)) for (const item of checked) this.#append(item);
      return;
    }
    this.#isRewritten = true;
    if (reduce === "sum") this.#value = (this.#value as number) + ((checked as number | null) ?? 0);
    else if (reduce !== "merge") this.#value = checked;
    else if (isObject(checked)) {
      const merged = this.#own<Record<string, Json>>();
      for (const [key, value] of Object.entries(checked)) mergeKey(this.field.name, merged, key, value);
    }
  }

  #append(item: Json): void {
    const list = this.#own<Json[]>();
    const id = this.field.reduce === "messages" ? (item as JsonObject).id : undefined;
    if (id === undefined) {
      list.push(item);
      return;
    }
    this.#positions ??= new Map(
      list.map((message, position) => [(message as JsonObject).id ?? null, position]),
    );
    const position = this.#positions.get(id) ?? list.length;
    if (position < list.length) {
      this.#isRewritten = true;
      this.#instructions = undefined;
      this.#replaced = (this.#replaced ?? new Set()).add(position);
    }
    this.#positions.set(id, position);
    list[position] = item;
  }

  #own<T>(): T {
    if (!this.#owned) {
      const shared = this.#value;
      this.#value = isList(shared) ? [...shared] : { ...(shared as JsonObject) };
      if (this.#instructions?.list === shared) this.#instructions.list = this.#value;
    }
    this.#owned = true;
    return this.#value as T;
  }
}
