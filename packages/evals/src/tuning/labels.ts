import { getOwn, type Json } from "@graph/spec/json";
import type { Row, Score, Variant } from "../types.ts";

/** A score says that this field of the output should equal a column. An empty path is the whole output. */
export interface Label {
  path: string[];
  /** The cell as the score reads it, which may depend on the type of the output. */
  of(row: Row, output?: Json): Json;
}

const NAME = String.raw`(?:\.\w+|\["[^"\\]*"\]|\['[^'\\]*'\])`;
const [OUTPUT, ROW] = [`output(?<path>${NAME}*)`, `row(?<column>${NAME})`];
const FORMS = [new RegExp(`^${OUTPUT}\\s*==\\s*${ROW}$`), new RegExp(`^${ROW}\\s*==\\s*${OUTPUT}$`)];
/** With any of these, an equality need not hold for the score to be good. */
const ALTERNATIVES = /\|\||\?|!\s*\(/;

const namesIn = (path: string): string[] =>
  Array.from(path.matchAll(new RegExp(NAME, "g")), ([name]) =>
    name.startsWith(".") ? name.slice(1) : name.slice(2, -2),
  );

/** From scores such as `output.x == row.y`, alone or joined by `&&`. */
export function labelsOf(scores: readonly Score[], variant: Variant): Label[] {
  return scores.flatMap((score) => {
    if (score.kind !== "if" || ALTERNATIVES.test(score.expression)) return [];
    return score.expression.split("&&").flatMap((part): Label[] => {
      const bare = part.trim().replace(/^\(([^()]*)\)$/, (_, inner: string) => inner.trim());
      const found = FORMS.map((form) => form.exec(bare)?.groups).find(Boolean);
      if (!found) return [];
      const [column = ""] = namesIn(found.column ?? "");
      const of: Label["of"] = (row, output = null) =>
        getOwn(score.rowFor(row, { input: variant.inputOf(row), output }), column) ?? null;
      return [{ path: namesIn(found.path ?? ""), of }];
    });
  });
}
