import type { Document, DocumentPath } from "@graph/spec";
import { valueAt } from "@graph/spec/edit";
import { isList, isObject } from "@graph/spec/plan";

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

export const isWithin = (path: DocumentPath | undefined, above: DocumentPath): boolean =>
  path !== undefined && above.every((step, at) => path[at] === step);
