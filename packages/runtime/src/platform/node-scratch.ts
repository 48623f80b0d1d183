import { mkdir, mkdtemp, readdir, readFile, realpath, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join, resolve, sep } from "node:path";
import type { Scratch } from "./platform.ts";

export async function openScratch(): Promise<Scratch> {
  const root = await realpath(await mkdtemp(join(tmpdir(), "graph-media-")));
  const outbox = join(root, "out");
  await mkdir(outbox);
  let count = 0;
  return {
    outbox,
    async write(name, bytes) {
      const path = join(root, `${++count}-${name}`);
      await writeFile(path, bytes);
      return path;
    },
    async find(given) {
      const path = await realpath(resolve(outbox, given)).catch(() => "");
      const entry = path.startsWith(root + sep) ? await stat(path) : undefined;
      return entry?.isFile()
        ? { name: basename(given), size: entry.size, read: () => readFile(path) }
        : undefined;
    },
    list: async () => (await readdir(outbox).catch(() => [])).sort(),
    remove: () => rm(root, { recursive: true, force: true }).catch(() => {}),
  };
}
