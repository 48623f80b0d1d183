import { relative, sep } from "node:path";
import { GraphError, messageOf } from "@graph/spec/errors";
import { structuredPatch } from "diff";
import writeAtomically from "write-file-atomic";
import { readExactly, type Texts } from "./files.ts";

/** The files of a graph as they were read, and as they were measured after tuning. */
export interface Patch {
  before: Texts;
  after: Texts;
}

export const changedFiles = ({ before, after }: Patch): string[] =>
  [...after].filter(([file, text]) => text !== before.get(file)).map(([file]) => file);

/** For `git apply` or `patch -p1` in the working folder. */
export function unifiedDiff(patch: Patch): string {
  const range = (start: number, lines: number): string => `${lines === 0 ? start - 1 : start},${lines}`;
  return changedFiles(patch)
    .flatMap((file) => {
      const name = relative(".", file).split(sep).join("/");
      // A tab tells where a name with spaces ends.
      const end = name.includes(" ") ? "\t" : "";
      const [before = "", after = ""] = [patch.before.get(file), patch.after.get(file)];
      const { hunks } = structuredPatch(name, name, before, after, "", "", { context: 3 });
      return [
        `--- a/${name}${end}`,
        `+++ b/${name}${end}`,
        ...hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
          `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`,
          ...lines,
        ]),
      ];
    })
    .map((line) => `${line}\n`)
    .join("");
}

/** Writes nothing if any of the graph's files has changed, since the result would not be the graph that was measured. */
export async function writePatch(patch: Patch): Promise<void> {
  for (const [file, text] of patch.before) {
    if ((await readExactly(file).catch(() => undefined)) === text) continue;
    throw new GraphError(
      "file-changed",
      `"${relative(".", file)}" has changed since tuning began, so nothing was written. Tune again: what has not changed is cached.`,
    );
  }
  const written: string[] = [];
  for (const file of changedFiles(patch)) {
    try {
      await writeAtomically(file, patch.after.get(file) as string);
      written.push(file);
    } catch (error) {
      for (const done of written) await writeAtomically(done, patch.before.get(done) as string);
      throw new GraphError(
        "unwritable-file",
        `Cannot write "${relative(".", file)}", so no file was changed. ${messageOf(error)}`,
      );
    }
  }
}
