import { constants } from "node:fs";
import { access, lstat, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { extname, join } from "node:path";
import type { Media, RunResult, Runtime } from "@graph/runtime";
import { endingsOf, givenNamespace } from "@graph/runtime/internal";
import { mediaIn, mediaInText } from "@graph/spec/plan";
import { hasCode } from "../errors.ts";
import { fileError } from "../inputs/text-file.ts";

export type WrittenMedia = Media & { path: string };

/** Before the run spends anything. */
export async function prepareFolder(dir: string): Promise<void> {
  try {
    await mkdir(dir, { recursive: true });
    await access(dir, constants.W_OK);
  } catch (error) {
    const isFile = (error as NodeJS.ErrnoException).code === "EEXIST";
    throw fileError("write", dir, isFile ? new Error("it is a file, and --out takes a folder") : error);
  }
}

/** A name may come from a model or a stranger. It has no folders already, and must not make a hidden file or an option. */
function fileNameOf({ name, type }: File): [stem: string, ending: string] {
  const plain = name
    .replace(/[<>:"|?*]/g, "_")
    .replace(/^[.\s-]+|[.\s]+$/g, "")
    .replace(/^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)/i, "_$&");
  const ending = extname(plain);
  if (ending !== "") return [plain.slice(0, -ending.length), ending];
  const [usual] = endingsOf(type);
  return [plain || "file", usual ? `.${usual}` : ""];
}

/** False if something else has the name. No file is replaced, and no link is followed. */
async function writeNew(path: string, bytes: Buffer): Promise<boolean> {
  try {
    await writeFile(path, bytes, { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") {
      await rm(path, { force: true }).catch(() => {});
      throw fileError("write", path, error);
    }
  }
  const entry = await lstat(path);
  return (
    entry.isFile() &&
    entry.size === bytes.length &&
    bytes.equals(await readFile(path).catch(() => Buffer.of()))
  );
}

/** Those in a run's output, or in what it asks a person, who may have to look at them in order to answer. */
export const mediaOf = ({ ok, output, waiting }: RunResult): Media[] =>
  mediaIn(ok ? output : waiting.map(({ prompt, args }) => [mediaInText(prompt), args]));

/** Writes a run's media. A name that another file has gets a number. */
export async function* writeMedia(
  runtime: Runtime,
  result: RunResult,
  dir: string,
): AsyncGenerator<WrittenMedia> {
  const stored = await runtime.engine.store.get(result.id);
  const namespace = stored && givenNamespace(stored.namespace);
  /** By name, the last number that was tried, so that many files of one name do not each try them all. */
  const numbers = new Map<string, number>();
  for (const media of mediaOf(result)) {
    const file = await runtime.media.get(media, { namespace }).catch((error: unknown) => {
      // A question may quote a text that only looks like media.
      if (result.ok || !hasCode(error, "unknown-media")) throw error;
    });
    if (!file) continue;
    const [[stem, ending], bytes] = [fileNameOf(file), Buffer.from(await file.arrayBuffer())];
    let [number, path] = [numbers.get(stem + ending) ?? 0, ""];
    do path = join(dir, ++number === 1 ? stem + ending : `${stem}-${number}${ending}`);
    while (!(await writeNew(path, bytes)));
    numbers.set(stem + ending, number);
    yield { ...media, path };
  }
}
