import { GraphError } from "@graph/spec/errors";

/** Whether a path stays below the folder that it starts from, on every system. */
export function staysInside(path: string): boolean {
  return !/[\\:\p{Cc}]/u.test(path) && path.split("/").every((part) => !/^\.{0,2}$/.test(part));
}

/** A path as it is compared by a file system that ignores case and Unicode normalisation. */
export const caseFolded = (path: string): string => path.normalize("NFC").toLowerCase();

/** Refuses a set of files that could not all be inside one folder. */
export function checkPaths(paths: readonly string[]): void {
  const seen = new Set<string>();
  for (const path of paths) {
    if (!staysInside(path))
      throw new GraphError(
        "invalid-path",
        `"${path}" is not inside the output folder, so nothing was written.`,
      );
    if (seen.has(caseFolded(path)))
      throw new GraphError("invalid-path", `Two files would both be "${path}". Rename what one comes from.`);
    seen.add(caseFolded(path));
  }
}
