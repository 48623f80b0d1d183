import * as yaml from "yaml";
import type { Diagnostic } from "./diagnostics.ts";
import { explainLongNumber, isBound, losesDigits } from "./json/long-numbers.ts";
import type { SourceText } from "./source.ts";

export interface LongNumber {
  diagnostic: Diagnostic;
  /** It, or a mapping or a list around it, has an anchor. */
  isAnchored: boolean;
}

/** The whole numbers that would lose digits. */
export function longNumbers(tree: yaml.Document, source: SourceText): Map<yaml.Scalar, LongNumber> {
  const found = new Map<yaml.Scalar, LongNumber>();
  if (!/\d{16}|0x[\da-fA-F]{14}/.test(source.text)) return found;
  yaml.visit(tree, {
    Scalar(_, scalar, ancestors) {
      const { value, source: written = "", range } = scalar;
      if (typeof value !== "number" || !range || !Number.isFinite(value)) return;
      if (!losesDigits(/^0[xo]/.test(written) ? String(BigInt(written)) : written)) return;
      const [map, pair] = ancestors.slice(-2);
      if (yaml.isPair(pair) && isBound(String(pair.key)) && yaml.isMap(map) && map.has("type")) return;
      const message = explainLongNumber(written);
      found.set(scalar, {
        diagnostic: {
          code: "inexact-number",
          severity: "error",
          message,
          ...source.locate(range[0], range[1]),
        },
        isAnchored: [...ancestors, scalar].some((node) => yaml.isNode(node) && node.anchor),
      });
    },
  });
  return found;
}
