import { GraphError } from "@graph/spec/errors";
import { freezeJson, mapTexts } from "@graph/spec/json";
import type { Chunks, Store } from "../extensions/store.ts";
import type { Platform } from "../platform/platform.ts";
import type { Environment } from "../secrets/environment.ts";
import { MARK } from "../secrets/references.ts";
import { Joiner, keyIn, Splitter } from "./chunks.ts";
import { storeErrors } from "./errors.ts";

/** What becomes of the references to credentials. */
export type Revealer = Pick<Environment, "reveal">;
type Owner = { namespace: string } | { id: string };

/** A read of several steps also ends with this, so that a run removed meanwhile is unknown, and not damaged or empty. */
export async function namespaceOf(store: Store, id: string): Promise<string> {
  const run = await store.get(id);
  if (!run) throw storeErrors.unknownRun(id);
  return run.namespace;
}

async function chunksOf(store: Store, owner: Owner, keys: string[]): Promise<Map<string, string>> {
  const namespace = "id" in owner ? await namespaceOf(store, owner.id) : owner.namespace;
  const texts = new Map((await store.chunks(namespace, keys)).map(({ key, text }) => [key, text]));
  if (keys.every((key) => texts.has(key))) return texts;
  if ("id" in owner) await namespaceOf(store, owner.id);
  throw new GraphError("corrupt-journal", "The store has lost a large value, or it was pruned meanwhile.");
}

/** Puts large values and credentials in place of their references. `map` says which parts of an item hold data. */
export async function restore<Item>(
  store: Store,
  owner: Owner,
  items: readonly Item[],
  revealer: Revealer,
  map: (item: Item, change: (data: unknown) => unknown) => unknown = (item, change) => change(item),
): Promise<Item[]> {
  const fill = (text: string): string => (text.includes(MARK) ? revealer.reveal(text) : text);
  const keys = new Set<string>();
  const noteOrFill = (text: string): string => {
    const key = keyIn(text);
    return key && keys.add(key) ? text : fill(text);
  };
  const filled = items.map((item) => map(item, (data) => mapTexts(data, noteOrFill)) as Item);
  if (keys.size === 0) return filled;
  const joiner = new Joiner(await chunksOf(store, owner, [...keys]), fill);
  const join = (data: unknown): unknown => data && joiner.join(freezeJson(data, "A stored value"));
  return items.map((item) => map(item, join) as Item);
}

/** Stores a text for as long as its run, by its content, and gives its key. Its credentials must be concealed. */
export async function keepText(
  store: Store,
  { digest }: Platform,
  id: string,
  text: string,
): Promise<string> {
  if (!digest) throw new GraphError("unsupported", "A worker needs Node to store large values.");
  const splitter = new Splitter(digest);
  const key = splitter.addText(text);
  await store.putChunks(id, splitter.take() as Chunks);
  return key;
}

/** A text that `keepText` stored. */
export async function readText(store: Store, id: string, key: string): Promise<string> {
  return new Joiner(await chunksOf(store, { id }, [key]), String).valueOf(key) as string;
}
