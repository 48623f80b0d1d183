import { GraphError } from "@graph/spec/errors";
import { join } from "pathe";
import { folded, staysInside } from "../file-paths.ts";
import type { Outline } from "../manifest.ts";
import type { Folder } from "./disk.ts";

/** Without the numbers that keep names apart, in its folders too. */
const unnumbered = (path: string): string => folded(path).replace(/[-_]\d+(?=\/|\.\w+$)/g, "");

/**
 * Names that give one file name are numbered in the graph's order. So a new name, or a new order, could hand one node's
 * code to another, and that is refused for as long as the code is still where it was.
 */
export function checkOwners(before: Outline, after: Outline | undefined, folder: Folder): void {
  for (const kind of ["nodes", "state"] as const) {
    const now = new Map(after?.[kind].map(({ name, files }) => [name, files]));
    const ownersOf = (parts: Outline["nodes"] = []): Set<string> =>
      new Set(parts.flatMap(({ files }) => files.map(folded)));
    const [had, has] = [ownersOf(before[kind]), ownersOf(after?.[kind])];
    for (const { name, files } of before[kind]) {
      const current = now.get(name) ?? [];
      for (const was of files.filter((path) => !current.includes(path))) {
        const moved = current.find((path) => !files.includes(path) && unnumbered(path) === unnumbered(was));
        const changesHands = moved !== undefined && (has.has(folded(was)) || had.has(folded(moved)));
        if (!changesHands || !staysInside(was) || folder.kind(was) !== "file") continue;
        throw new GraphError(
          "file-exists",
          `The code of "${name}" is in "${join(folder.root, was)}", and its place would now be "${join(folder.root, moved)}", since two names give one file name. Keep their order in the graph, with new ones last, or move the file there.`,
        );
      }
    }
  }
}
