import { readdir, stat } from "node:fs/promises";
import { basename, join } from "node:path";

/** What editors, browsers, copiers and file managers leave beside a file, or call it until it is whole. */
const TEMPORARY =
  /^[.]|^~\$|~$|^#.*#$|^4913$|___jb_\w+___$|\.(sw[a-px]|tmp|temp|bak|part|partial|filepart|crdownload|download|crswap|kate-swp)$|\.tmp\.[\w.]+$|^(thumbs\.db|desktop\.ini)$/i;

export const isTemporary = (path: string): boolean => TEMPORARY.test(basename(path));

export interface Found {
  path: string;
  size: number;
  mtimeMs: number;
}

/** The regular files among these, the oldest first. Of two as old, `2.txt` comes before `10.txt`. */
export async function statAll(paths: readonly string[]): Promise<Found[]> {
  const stats = await Promise.all(paths.map((path) => stat(path).catch(() => undefined)));
  return paths
    .flatMap((path, at) =>
      stats[at]?.isFile() ? { path, size: stats[at].size, mtimeMs: stats[at].mtimeMs } : [],
    )
    .sort((a, b) => a.mtimeMs - b.mtimeMs || byName(a.path, b.path));
}

export const byName = new Intl.Collator("en", { numeric: true }).compare;

/** Every name in a folder, as a path. One that is not there is empty. */
export async function pathsIn(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch((error) =>
    error.code === "ENOENT" ? [] : Promise.reject(error),
  );
  return names.sort(byName).map((name) => join(folder, name));
}
