import type { Json } from "@graph/spec/json";
import { structuredPatch } from "diff";
import { stringify } from "yaml";

/** Comparing is quadratic in the differences, and nobody reads more than this. */
const MOST_LINES = 200;

/** An accent as a character of its own looks the same as an accented letter, and is not equal to it. */
const isDecomposed = (text: string): boolean => text !== text.normalize();
const showMarks = (text: string): string =>
  text.replace(/[\u0300-\u036f]/g, (mark) => `\\u0${mark.charCodeAt(0).toString(16)}`);

/** The two values as YAML, with `-` before what was expected and `+` before what came. */
export function diffOf(expected: Json, actual: Json): string {
  const render = (value: Json): string => stringify(value, { lineWidth: 0, aliasDuplicateObjects: false });
  const texts = [render(expected), render(actual)];
  const [wanted = "", got = ""] = texts.some(isDecomposed) ? texts.map(showMarks) : texts;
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
