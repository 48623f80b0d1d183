import {
  cutList,
  endOfPiece,
  freezeJson,
  isList,
  isObject,
  type Json,
  type JsonObject,
  mapTexts,
  weightOf,
} from "@graph/spec/json";
import type { Chunk, Chunks } from "../extensions/store.ts";
import { afterReference, MARK } from "../secrets/references.ts";

// A large text, list or object is stored as a tree of chunks, each under a hash of its content, and a reference to the
// root takes its place. The content decides where a chunk ends, so two values that have a part in common have most of
// its chunks in common: a document inside many prompts, or a history that grows. A leaf is the JSON of a piece of the
// value. Any other chunk is "+" and the keys of its parts.

/** Smaller values stay where they are. */
const LARGE = 4096;
/** What an item weighs besides its content. A key is heavy, so that a chunk has three parts or more, and four on average. */
const EXTRA = { item: 8, key: 150 };
const TEXTS_REMEMBERED = 8;

/** A concealed text has every mark of its own doubled, so none can pass for this. */
const PREFIX = `${MARK}#`;
const REFERENCE = /^\uFDD0#[\w-]{22}$/;

export const keyIn = (text: string): string | undefined =>
  text.charCodeAt(0) === 0xfdd0 && REFERENCE.test(text) ? text.slice(PREFIX.length) : undefined;

/** The keys of the chunks that a stored value refers to. */
export function keysIn(stored: unknown): string[] {
  const keys = new Set<string>();
  mapTexts(stored, (text) => {
    const key = keyIn(text);
    if (key) keys.add(key);
    return text;
  });
  return [...keys];
}

export const isLarge = (value: unknown): boolean => weightOf(value, LARGE) >= LARGE;

/** Turns the large values of one run into chunks, and gives each chunk out once. */
export class Splitter {
  readonly #digest: (text: string) => string;
  readonly #cutsOnlyTexts: boolean;
  readonly #given = new Set<string>();
  readonly #objects = new WeakMap<object, Json>();
  /** The latest first. A `Map` would tell long texts apart by their length alone. */
  readonly #texts: { text: string; reference: string }[] = [];
  #added: Chunk[] = [];

  constructor(digest: (text: string) => string, cutsOnlyTexts = false) {
    this.#digest = digest;
    this.#cutsOnlyTexts = cutsOnlyTexts;
  }

  /** `value`, whose credentials are concealed, with a reference in place of each large part. */
  split(value: Json): Json {
    if (!isLarge(value)) return value;
    if (typeof value === "string") return this.#splitText(value);
    const known = this.#objects.get(value as object) ?? this.#splitParts(value as JsonObject);
    if (Object.isFrozen(value)) this.#objects.set(value as object, known);
    return known;
  }

  /** The chunks that are new since the last call. */
  take(): Chunks | undefined {
    const added = this.#added;
    if (added.length === 0) return undefined;
    this.#added = [];
    const parts = new Set(added.flatMap((chunk) => chunk.parts));
    return { added, roots: added.flatMap(({ key }) => (parts.has(key) ? [] : key)) };
  }

  /** Gives the key of the root. */
  addText(text: string): string {
    const leaves: string[] = [];
    for (let from = 0, end = 0; from < text.length; from = end) {
      end = afterReference(text, from, endOfPiece(text, from));
      leaves.push(this.#add(JSON.stringify(text.slice(from, end)), []));
    }
    return this.#join(leaves);
  }

  #splitText(text: string): string {
    const at = this.#texts.findIndex((known) => known.text === text);
    const [known = { text, reference: PREFIX + this.addText(text) }] =
      at < 0 ? [] : this.#texts.splice(at, 1);
    if (this.#texts.unshift(known) > TEXTS_REMEMBERED) this.#texts.pop();
    return known.reference;
  }

  #splitParts(value: readonly Json[] | JsonObject): Json {
    const items: Json[] = isList(value)
      ? [...value]
      : Object.entries(value).filter(([, field]) => field !== undefined);
    // An object's items are its entries, whose keys must stay texts.
    for (let at = 0; at < items.length; at++) {
      const item = items[at] as [string, Json];
      if (typeof item === "number") continue;
      items[at] = isList(value) ? this.split(item) : [item[0], this.split(item[1])];
    }
    const whole = (some: Json[]): Json =>
      isList(value) ? some : Object.fromEntries(some as [string, Json][]);
    if (this.#cutsOnlyTexts || !isLarge(items)) return whole(items);
    const leaves = cutList(items, EXTRA.item).map((group) => {
      const text = JSON.stringify(whole(group));
      return this.#add(text, text.includes(PREFIX) ? keysIn(group) : []);
    });
    return PREFIX + this.#join(leaves);
  }

  #join(keys: string[]): string {
    if (keys.length === 1) return keys[0] as string;
    const keyOf = (parts: string[]): string =>
      parts.length === 1 ? (parts[0] as string) : this.#add(`+${parts}`, parts);
    return this.#join(cutList(keys, EXTRA.key).map(keyOf));
  }

  #add(content: string, parts: string[]): string {
    // Not every database's encoding has the mark.
    const text = content.replaceAll(MARK, "\\uFDD0");
    const key = this.#digest(text);
    if (!this.#given.has(key)) this.#added.push({ key, text, parts: [...new Set(parts)] });
    this.#given.add(key);
    return key;
  }
}

/** Puts values together again. They share the memory of the chunks that they have in common. */
export class Joiner {
  readonly #texts: ReadonlyMap<string, string>;
  readonly #fill: (text: string) => string;
  readonly #values = new Map<string, Json>();

  /** `fill` is applied to each text, or to each piece of a long one. */
  constructor(texts: ReadonlyMap<string, string>, fill: (text: string) => string) {
    this.#texts = texts;
    this.#fill = fill;
  }

  /** A frozen value, with what each of its references stands for. */
  join(stored: Json): Json {
    return mapTexts(stored, (text) => {
      const key = keyIn(text);
      return key ? (this.valueOf(key) as string) : this.#fill(text);
    });
  }

  valueOf(key: string): Json {
    const value = this.#values.get(key) ?? this.#parse(this.#texts.get(key) as string);
    this.#values.set(key, value);
    return value;
  }

  #parse(text: string): Json {
    if (text.startsWith('"')) return this.#fill(JSON.parse(text));
    if (!text.startsWith("+")) return this.join(freezeJson(JSON.parse(text), "A stored value"));
    const keys = text.slice(1).split(",");
    const parts = keys.map((key) => this.valueOf(key));
    if (isList(parts[0])) return Object.freeze(parts.flat());
    if (isObject(parts[0]))
      return Object.freeze(Object.fromEntries((parts as JsonObject[]).flatMap(Object.entries)));
    // `+` only links two long texts, where `join` would copy them.
    return (parts as string[]).reduce((whole, part) => whole + part);
  }
}
