import type { Json } from "@graph/spec/plan";
import { structuredPatch } from "diff";
import { stringify } from "yaml";

/** Comparing is quadratic in the differences, and nobody reads more than this. */
const MOST_LINES = 200;

/** The two values as YAML, with `-` before what was expected and `+` before what came. */
export function diffOf(expected: Json, actual: Json): string {
  const render = (value: Json): string => stringify(value, { lineWidth: 0, aliasDuplicateObjects: false });
  const [wanted, got] = [render(expected), render(actual)];
  const patch = structuredPatch("", "", wanted, got, "", "", { context: 3, maxEditLength: MOST_LINES });
  const marked = (mark: string, text: string): string[] =>
    shortened(text.trimEnd().split("\n"), MOST_LINES / 2).map((line) => mark + line);
  const lines = patch
    ? patch.hunks.flatMap(({ lines, oldStart }) => (oldStart > 1 ? [" …", ...lines] : lines))
    : [...marked("-", wanted), ...marked("+", got)];
  return lines.map((line) => `${line[0]} ${line.slice(1)}`.trimEnd()).join("\n");
}

function shortened(lines: string[], most: number): string[] {
  return lines.length > most ? [...lines.slice(0, most), `… and ${lines.length - most} more lines`] : lines;
}
