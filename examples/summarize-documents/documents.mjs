import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";

/** The Markdown and text files of a folder, by name. */
export async function readDocuments({ folder }) {
  const from = folder || join(import.meta.dirname, "samples");
  const names = (await readdir(from)).filter((name) => /\.(md|txt)$/i.test(name)).sort();
  const read = async (name) => ({ name, text: await readFile(join(from, name), "utf8") });
  return { files: await Promise.all(names.map(read)) };
}
