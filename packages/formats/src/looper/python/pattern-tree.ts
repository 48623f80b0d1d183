import { GraphError } from "@graph/spec/errors";
import type { CharacterTest } from "./characters.ts";

export type Text = ArrayLike<number>;

/** A regular expression, parsed. */
export type Part =
  | { kind: "character"; test: CharacterTest }
  | { kind: "place"; test: (text: Text, at: number) => boolean }
  | { kind: "sequence" | "either"; parts: Part[] }
  | { kind: "group"; index: number; body: Part }
  | { kind: "repeat"; body: Part; least: number; most: number; isLazy: boolean }
  | { kind: "atomic"; body: Part }
  | { kind: "look"; body: Part; behind: number; isNegated: boolean }
  | { kind: "reference"; index: number; flags: string; group: Part }
  | { kind: "condition"; index: number; parts: [matched: Part, unmatched: Part] };

export function invalidPattern(problem: string): GraphError {
  return new GraphError("invalid-pattern", `This is not a Python regular expression: ${problem}.`);
}

/** How many characters it matches. NaN if that can vary. */
export function widthOf(part: Part): number {
  switch (part.kind) {
    case "character":
      return 1;
    case "place":
    case "look":
      return 0;
    case "sequence":
      return part.parts.reduce((sum, each) => sum + widthOf(each), 0);
    case "either":
    case "condition": {
      const [width = 0, other] = new Set(part.parts.map(widthOf));
      return other === undefined ? width : Number.NaN;
    }
    case "repeat": {
      const width = part.most === 0 ? 0 : widthOf(part.body);
      return part.least === part.most || width === 0 ? width * part.least : Number.NaN;
    }
    case "reference":
      return widthOf(part.group);
    default:
      return widthOf(part.body);
  }
}
