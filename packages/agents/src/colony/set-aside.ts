import { basename, relative, resolve } from "node:path";
import { realPath } from "@graph/runtime/internal";
import { didYouMean, GraphError } from "@graph/spec/errors";
import type { Row } from "../folders/catalog.ts";

/** The model itself failed the turn, so a change to the config is unlikely to mend it. */
const ANSWERED_BADLY = ["max-turns", "invalid-output", "answer-cut", "model-refused"];

/** The inputs that a reload tries again. */
export const forReload = (setAside: Row[]): Row[] =>
  setAside.filter(({ failure }) => !ANSWERED_BADLY.includes(failure?.code ?? ""));

/** The inputs with these names or paths from `dir`, or all if none is given. */
export function named(setAside: Row[], files: readonly string[], dir: string): Row[] {
  if (files.length === 0) return setAside;
  const chosen = files.flatMap((file) => {
    const real = realPath(resolve(dir, file));
    const found = setAside.filter(({ path }) => basename(path) === file || realPath(path) === real);
    if (found.length > 0) return found;
    const known = setAside.flatMap(({ path }) => [basename(path), relative(dir, path)]);
    throw new GraphError("unknown-input", `"${file}" is not set aside.${didYouMean(file, known)}`);
  });
  // Inputs that shared a run go on together.
  const runs = new Set(chosen.flatMap(({ failure }) => failure?.turn?.run ?? []));
  return setAside.filter((row) => chosen.includes(row) || runs.has(row.failure?.turn?.run ?? ""));
}
