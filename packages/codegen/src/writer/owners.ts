import { GraphError } from "@graph/spec/errors";
import { join } from "pathe";
import { caseFolded, staysInside } from "../file-paths.ts";
import type { Outline } from "../manifest.ts";
import type { OutputFolder } from "./disk.ts";

/** Without the numbers that keep names apart, in its folders too. */
const unnumbered = (path: string): string => caseFolded(path).replace(/[-_]\d+(?=\/|\.\w+$)/g, "");

/**
 * Two nodes whose names give the same file name get numbered files, in the graph's order. A new node, or a new
 * order, could then give one node the file with another's code. This refuses that until the file has been moved.
 */
export function refuseSwappedFiles(before: Outline, after: Outline | undefined, folder: OutputFolder): void {
  for (const kind of ["nodes", "state"] as const) {
    const now = new Map(after?.[kind].map(({ name, files }) => [name, files]));
    const ownersOf = (parts: Outline["nodes"] = []): Set<string> =>
      new Set(parts.flatMap(({ files }) => files.map(caseFolded)));
    const [had, has] = [ownersOf(before[kind]), ownersOf(after?.[kind])];
    for (const { name, files } of before[kind]) {
      const current = now.get(name) ?? [];
      for (const was of files.filter((path) => !current.includes(path))) {
        const moved = current.find((path) => !files.includes(path) && unnumbered(path) === unnumbered(was));
        const isSwapped = moved !== undefined && (has.has(caseFolded(was)) || had.has(caseFolded(moved)));
        if (!isSwapped || !staysInside(was) || folder.kind(was) !== "file") continue;
        throw new GraphError(
          "file-exists",
          `The code of "${name}" is in "${join(folder.root, was)}", and its place would now be "${join(folder.root, moved)}", since two names give one file name. Keep their order in the graph, with new ones last, or move the file there.`,
        );
      }
    }
  }
}
