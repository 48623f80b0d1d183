import { realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** With links followed, as far as it exists, so that two names of one folder are equal. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}
