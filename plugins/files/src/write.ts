import { randomUUID } from "node:crypto";
import { access, chmod, constants, mkdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { GraphError } from "@graph/runtime";

/** Renames a finished copy into place: a crash leaves the old file whole, and a hard link is not written through. */
export async function replaceFile(
  path: string,
  name: string,
  content: string,
  append: boolean,
): Promise<void> {
  const old = await stat(path).catch(() => undefined);
  if (old && !old.isFile()) throw new GraphError("not-a-file", `"${name}" exists and is not a file.`);
  if (old) await access(path, constants.W_OK);
  await mkdir(dirname(path), { recursive: true });
  const draft = join(dirname(path), `.${randomUUID()}.tmp`);
  try {
    const parts = old && append ? [await readFile(path), content] : [content];
    await writeFile(draft, parts, { flag: "wx", mode: old?.mode });
    if (old) await chmod(draft, old.mode);
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}
