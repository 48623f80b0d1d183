import type { Document, DocumentPath, Json } from "@graph/spec";
import { valueAt } from "@graph/spec/internal";
import { isList, isObject } from "@graph/spec/json";

interface Position {
  line: number;
  column: number;
}

const compare = (a: Position, b: Position): number => a.line - b.line || a.column - b.column;

/** The keys that lead to what is written at a place in the file. */
export function pathAt(document: Document, position: Position): DocumentPath {
  const path: (string | number)[] = [];
  for (let floor: Position = { line: 0, column: 0 }; ; ) {
    const value = valueAt(document.value, path);
    const steps = isList(value) ? [...value.keys()] : isObject(value) ? Object.keys(value) : [];
    let last: string | number | undefined;
    for (const step of steps) {
      const start = document.locate([...path, step], { key: true });
      if (compare(start, position) <= 0 && compare(start, floor) >= 0) [last, floor] = [step, start];
    }
    if (last === undefined) return path;
    path.push(last);
  }
}

const urlOf = (path: string, from = "file:///folder/"): string =>
  new URL(path.split("/").map(encodeURIComponent).join("/"), from).href;

/** The keys that lead to where `file` first names `other`. Both paths are from the served folder. */
export function pathNaming(value: Json, file: string, other: string): DocumentPath | undefined {
  if (typeof value === "string")
    return /^[^/\p{Cs}][^\p{Cs}]*$/u.test(value) && urlOf(value, urlOf(file)) === urlOf(other)
      ? []
      : undefined;
  for (const [step, inner] of isList(value)
    ? value.entries()
    : isObject(value)
      ? Object.entries(value)
      : []) {
    const rest = pathNaming(inner, file, other);
    if (rest) return [step, ...rest];
  }
  return undefined;
}

export const isWithin = (path: DocumentPath | undefined, above: DocumentPath): boolean =>
  path !== undefined && above.every((step, at) => path[at] === step);
