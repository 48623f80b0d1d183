import { MAX_FILE_BYTES } from "@graph/plugin-files";
import { messageOf } from "@graph/spec/errors";
import * as v from "valibot";
import type { Catalog } from "../folders/catalog.ts";
import { isTemporary } from "../folders/files.ts";
import { finishArrival, type Incoming, syncFolder, writeArrival } from "./arrival.ts";
import type { Entry, Link, Shelf } from "./link.ts";

const RETRY_MS = 5000;

/** A hidden name is refused too: it could be a `.env`, or a constraint in a system folder. */
const isPlainName = (name: string): boolean =>
  /^[^/\0]+$/.test(name) && !isTemporary(name) && Buffer.byteLength(name) <= 255;

const COUNT = v.pipe(v.number(), v.integer(), v.minValue(1));
const LIVE = v.object({
  name: v.string(),
  kind: v.picklist(["speech", "frame"]),
  max_backlog: COUNT,
  keep_files: COUNT,
});

const FILE = v.object({
  from: v.string(),
  folder: v.string(),
  name: v.pipe(v.string(), v.check(isPlainName)),
  origin: v.nullable(v.string()),
  isOld: v.boolean(),
  live: v.optional(LIVE),
  size: v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(MAX_FILE_BYTES)),
  hash: v.string(),
  data: v.optional(v.string()),
});
type Label = v.InferOutput<typeof FILE>;

interface Around {
  link: Link;
  host: string;
  catalog: Catalog;
  /** The path of a folder that an agent here reads. */
  folderNamed(name: string): string | undefined;
  /** False while another leader may have become this host. */
  isHeld(): boolean;
  onArrived(path: string, label: Label): unknown;
  log(line: string): void;
}

/** Moves the files for this host from the store into its folders, in order. */
export class Receiver {
  readonly #around: Around;
  readonly #shelf: Shelf;
  /** By name, the folders that cannot be written. Their files stay in the store. */
  readonly #failing = new Map<string, { problem: string; retryAt: number }>();
  #lastTime = 0;

  constructor(around: Around) {
    this.#around = around;
    this.#shelf = `files ${around.host}`;
  }

  get problems(): string[] {
    return [...this.#failing].flatMap(([name, { problem }]) =>
      this.#around.folderNamed(name) ? problem : [],
    );
  }

  async receive(): Promise<void> {
    const { link, folderNamed, log } = this.#around;
    // One moment for all, or a later file could pass an earlier one.
    const now = performance.now();
    for await (const entry of link.list(this.#shelf)) {
      const { success, output: label } = v.safeParse(FILE, entry.value);
      if (!success) {
        log("A record in the store is removed. It is no file that a leader would send.");
        await link.swap(this.#shelf, entry.key, entry.value);
        continue;
      }
      // Its sender takes back a file for a folder that nobody reads here.
      const folder = folderNamed(label.folder);
      if (folder === undefined || (this.#failing.get(label.folder)?.retryAt ?? 0) > now) continue;
      if (!(await this.#take(entry, label, folder))) return;
    }
  }

  /** False if no more may be taken for now. */
  async #take({ key, value }: Entry, label: Label, folder: string): Promise<boolean> {
    const { link, catalog, isHeld, onArrived, log } = this.#around;
    const file: Incoming = { ...label, key, folder, source: `${label.from} ${label.folder}/${label.name}` };
    const isRepeat = catalog.transfers.hasArrived(key);
    const bytes = isRepeat ? undefined : await link.read(this.#shelf, key, label);
    if (!isHeld()) return false;
    if (!isRepeat && !bytes) {
      if ((await link.get(this.#shelf, key)) === undefined) return true;
      const name = JSON.stringify(`${label.folder}/${label.name}`);
      log(
        `${name} was damaged in the store, and is left out. Touch it on ${JSON.stringify(label.from)} to send it again.`,
      );
    }
    try {
      this.#lastTime = Math.max(Date.now(), this.#lastTime + 1);
      const path = bytes
        ? await writeArrival(catalog, file, bytes, this.#lastTime)
        : finishArrival(catalog, file);
      if (path !== undefined) {
        await onArrived(path, label);
        await syncFolder(folder);
      }
      this.#failing.delete(label.folder);
    } catch (error) {
      const problem = `Files for ${folder} wait in the store: ${messageOf(error)}`;
      if (!this.#failing.has(label.folder)) log(problem);
      this.#failing.set(label.folder, { problem, retryAt: performance.now() + RETRY_MS });
      return true;
    }
    // The record goes last, or nothing would lead to the parts.
    await link.removeParts(this.#shelf, key, label.size, bytes);
    await link.swap(this.#shelf, key, value);
    return true;
  }
}
