import { dirname, isAbsolute, join, normalize, relative } from "pathe";
import { parseDocument } from "../document.ts";
import { messageOf } from "../errors/graph-error.ts";
import type { ImportGraph, Read } from "../format.ts";
import { moduleDocument } from "../module-document.ts";
import { isGraphModule } from "../plan/graph-module.ts";
import type { CodeRef } from "../plan/plan.ts";
import type { CheckContext } from "./draft.ts";
import type { Place } from "./place.ts";

/** Each file is read and parsed once, however many nodes name it. */
export function readingOnce(
  read: Read,
  rootDir: string,
  importGraph?: ImportGraph,
): Pick<CheckContext, "read" | "parse"> {
  const readOnce = once(async (file) => read(file));
  const parse = once(async (file) => {
    const text = await readOnce(file);
    if (text === undefined) return undefined;
    return isGraphModule(file)
      ? moduleDocument(text, file, importGraph, relative(rootDir, file))
      : parseDocument(text, file);
  });
  return { read: readOnce, parse };
}

function once<T>(make: (file: string) => Promise<T>): (file: string) => Promise<T> {
  const made = new Map<string, Promise<T>>();
  return (file) => {
    if (!made.has(file)) made.set(file, make(file));
    return made.get(file) as Promise<T>;
  };
}

/** A path written at `place`, which is relative to that file. */
export function resolveFile(path: string, place: Pick<Place, "file">): string {
  return isAbsolute(path) ? normalize(path) : join(dirname(place.file), path);
}

/** Plans hold no path of the machine that made them. */
export function fromRoot(path: string, context: CheckContext): string {
  return relative(context.rootDir, path) || ".";
}

export async function readFile(
  path: string,
  place: Place,
  context: CheckContext,
  severity: "error" | "warning" = "error",
): Promise<{ file: string; text: string } | undefined> {
  const file = resolveFile(path, place);
  try {
    const text = await context.read(file);
    if (text !== undefined) return { file, text };
    place[severity](
      "missing-file",
      `There is no file "${path}". A path is relative to the graph that names it.`,
    );
  } catch (error) {
    place[severity]("missing-file", messageOf(error));
  }
  return undefined;
}

/** A missing module is only a warning: a dry run or a mock may never need it. */
export async function lowerCodeRef(reference: string, place: Place, context: CheckContext): Promise<CodeRef> {
  const [path = "", name = "default"] = reference.split("#");
  await readFile(path, place, context, "warning");
  return { module: fromRoot(resolveFile(path, place), context), name };
}
