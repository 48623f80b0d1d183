import { freezeJson, isList, isObject, type Json, type JsonObject } from "@graph/spec/json";
import type { Chunk, Chunks } from "../extensions/store.ts";
import { afterReference, MARK } from "../secrets/references.ts";
import { mapTexts } from "../secrets/texts.ts";
import { ITEM_SIZE, weightOf } from "../weight.ts";

// A large text, list or object is stored as a tree of chunks, each under a hash of its content, and a reference to the
// root takes its place. The content decides where a chunk ends, so two values that have a part in common have most of
// its chunks in common: a document inside many prompts, or a history that grows. A leaf is the JSON of a piece of the
// value. Any other chunk is "+" and the keys of its parts.

/** Smaller values stay where they are. */
const LARGE = 4096;
/** A piece is at least `least` long, and then goes on for `mean` on average. */
const PIECE = { least: 512, mean: 384, most: 4096 };
/** An odd number with well-mixed bits. Another would cut values elsewhere than those that are stored. */
const MIX = 0x9e3779b1;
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

/** Cuts where a hash of the last 32 characters is small. */
function piecesOf(text: string): string[] {
  const pieces: string[] = [];
  for (let from = 0; from < text.length; ) {
    let end = from + PIECE.least;
    const last = Math.min(from + PIECE.most, text.length);
    for (let hash = 0; end < last; ) {
      hash = ((hash << 1) + Math.imul(text.charCodeAt(end++), MIX)) | 0;
      if (hash >>> 0 < 2 ** 32 / PIECE.mean) break;
    }
    end = afterReference(text, from, end);
    pieces.push(text.slice(from, end));
    from = end;
  }
  return pieces;
}

function hashOf(value: Json): number {
  if (typeof value === "number") return Math.imul(value * 1000 + 1, MIX);
  const text = typeof value === "string" ? value : JSON.stringify(value);
  let hash = 1;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash + text.charCodeAt(at), MIX);
  return hash;
}

/** Cuts between items. The heavier one is, the likelier it ends a group. */
function groupsOf<Item extends Json>(items: readonly Item[], weigh: (item: Item) => number): Item[][] {
  const groups: Item[][] = [];
  let [group, total] = [[] as Item[], 0];
  for (const item of items) {
    const weight = weigh(item);
    group.push(item);
    total += weight;
    const isEnd = total >= PIECE.least && (hashOf(item) >>> 0) / 2 ** 32 < weight / PIECE.mean;
    if (!isEnd && total < PIECE.most) continue;
    groups.push(group);
    [group, total] = [[], 0];
  }
  return group.length > 0 ? [...groups, group] : groups;
}

const weighItem = (item: Json): number => ITEM_SIZE + weightOf(item);

/** Turns the large values of one run into chunks, and gives each chunk out once. */
export class Splitter {
  readonly #digest: (text: string) => string;
  readonly #given = new Set<string>();
  readonly #objects = new WeakMap<object, Json>();
  /** The latest first. A `Map` would tell long texts apart by their length alone. */
  readonly #texts: { text: string; reference: string }[] = [];
  #added: Chunk[] = [];

  constructor(digest: (text: string) => string) {
    this.#digest = digest;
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
    return this.#join(piecesOf(text).map((piece) => this.#add(JSON.stringify(piece), [])));
  }

  #splitText(text: string): string {
    const at = this.#texts.findIndex((known) => known.text === text);
    const [known = { text, reference: PREFIX + this.addText(text) }] =
      at < 0 ? [] : this.#texts.splice(at, 1);
    if (this.#texts.unshift(known) > TEXTS_REMEMBERED) this.#texts.pop();
    return known.reference;
  }

  #splitParts(value: readonly Json[] | JsonObject): Json {
    const items = isList(value)
      ? Array.from(value, (item) => this.split(item))
      : Object.entries(value).flatMap(([key, field]) =>
          field === undefined ? [] : [[key, this.split(field)]],
        );
    const whole = (some: Json[]): Json =>
      isList(value) ? some : Object.fromEntries(some as [string, Json][]);
    if (!isLarge(items)) return whole(items);
    const leaves = groupsOf(items, weighItem).map((group) => {
      const text = JSON.stringify(whole(group));
      return this.#add(text, text.includes(PREFIX) ? keysIn(group) : []);
    });
    return PREFIX + this.#join(leaves);
  }

  #join(keys: string[]): string {
    if (keys.length === 1) return keys[0] as string;
    // At this weight a chunk has three parts or more, and four on average.
    const groups = groupsOf(keys, () => PIECE.least / 3 + 1);
    return this.#join(
      groups.map((parts) => (parts.length === 1 ? (parts[0] as string) : this.#add(`+${parts}`, parts))),
    );
  }

  #add(text: string, parts: string[]): string {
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
    const parts = text
      .slice(1)
      .split(",")
      .map((key) => this.valueOf(key));
    if (isList(parts[0])) return Object.freeze(parts.flat());
    if (isObject(parts[0]))
      return Object.freeze(Object.fromEntries((parts as JsonObject[]).flatMap(Object.entries)));
    // `+` only links two long texts, where `join` would copy them.
    return (parts as string[]).reduce((whole, part) => whole + part);
  }
}
