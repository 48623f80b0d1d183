import { existsSync, lstatSync, readFileSync, renameSync, statSync } from "node:fs";
import { open, rm } from "node:fs/promises";
import { dirname, extname, join } from "node:path";
import { makePrivateFolder } from "@graph/runtime/internal";
import { digest } from "../digest.ts";
import type { Catalog } from "../folders/catalog.ts";
import { isThere } from "../folders/passed-over.ts";
import { stampOf } from "../folders/scanner.ts";

const MOST_NAME_BYTES = 255;

export interface Incoming {
  key: string;
  folder: string;
  name: string;
  source: string;
  hash: string;
  origin: string | null;
  isOld: boolean;
}

const hiddenPath = (folder: string, key: string): string => join(folder, `.arriving-${digest(key)}`);

/** Whether a kill came after the catalog had this file, and before it had its name. */
export function isArriving({ transfers }: Catalog, path: string): boolean {
  const arrival = transfers.arrival("path", path);
  return arrival !== undefined && existsSync(hiddenPath(dirname(path), arrival.key));
}

/**
 * Writes a hidden file, notes it in the catalog, and then renames it, so that after a kill it is plain which step is
 * next. `time` is its modification time, by which agents order files. Gives its path, unless it was here already.
 */
export async function writeArrival(
  catalog: Catalog,
  file: Incoming,
  bytes: Uint8Array,
  time: number,
): Promise<string | undefined> {
  const { key, folder, name, source, hash, origin, isOld } = file;
  if (isOld && holds(join(folder, name), bytes.length, hash)) return void catalog.transfers.arrive(key);
  const hidden = hiddenPath(folder, key);
  makePrivateFolder(folder);
  await rm(hidden, { force: true });
  const handle = await open(hidden, "wx", 0o600);
  try {
    await handle.writeFile(bytes);
    await handle.utimes(time / 1000, time / 1000);
    await handle.sync();
  } finally {
    await handle.close();
  }
  // An edit replaces only the earlier version of that very file, and only if nobody has changed it here.
  const earlier = catalog.transfers.arrival("source", source);
  const isEdit =
    earlier &&
    dirname(earlier.path) === folder &&
    holds(earlier.path, Number.parseInt(earlier.stamp, 10), earlier.hash);
  const path = isEdit ? earlier.path : freePath(folder, name);
  catalog.transfers.arrive(key, { path, stamp: stampOf(statSync(hidden)), hash, source, origin });
  renameSync(hidden, path);
  return path;
}

/** Finishes what `writeArrival` had begun. Gives the path, if there was something left to do. */
export function finishArrival({ transfers }: Catalog, { key, folder, name }: Incoming): string | undefined {
  const [hidden, arrival] = [hiddenPath(folder, key), transfers.arrival("key", key)];
  if (!arrival || !existsSync(hidden)) return undefined;
  // What has the name by now may be somebody's own file.
  const path = isThere(arrival.path) ? freePath(folder, name) : arrival.path;
  transfers.arrive(key, { ...arrival, path });
  renameSync(hidden, path);
  return path;
}

/** The store's copy goes next, so a power cut must not undo the rename. */
export async function syncFolder(folder: string): Promise<void> {
  const handle = await open(folder, "r");
  // Not every file system can.
  await handle.sync().catch(() => {});
  await handle.close();
}

function holds(path: string, size: number, hash: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats?.isFile() === true && stats.size === size && digest(readFileSync(path)) === hash;
}

/** A name that is taken gets `_1`, `_2` and so on. */
function freePath(folder: string, name: string): string {
  const extension = extname(name).slice(0, 32);
  const stem = [...name.slice(0, name.length - extname(name).length)];
  let free = name;
  for (let count = 1; isThere(join(folder, free)); count++) {
    const end = `_${count}${extension}`;
    while (Buffer.byteLength(stem.join("") + end) > MOST_NAME_BYTES) stem.pop();
    free = stem.join("") + end;
  }
  return join(folder, free);
}
