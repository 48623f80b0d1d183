import { Names } from "../names.ts";

// Text from a graph reaches Python only through the functions here.

const KEYWORDS =
  `False None True and as assert async await break class continue def del elif else except finally for
  from global if import in is lambda nonlocal not or pass raise return try while with yield`.split(/\s+/);
const WIDTH = 100;
const ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", "\\": "\\\\", '"': '\\"' };
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Cs}\u2028\u2029]/gu;

function escaped(character: string): string {
  const code = (character.codePointAt(0) as number).toString(16);
  return (
    ESCAPES[character] ?? (code.length > 4 ? `\\U${code.padStart(8, "0")}` : `\\u${code.padStart(4, "0")}`)
  );
}

export const str = (text: string): string =>
  `"${text.replace(/["\\]/g, escaped).replace(UNPRINTABLE, escaped)}"`;

export const indent = (code: string): string => code.replace(/(^|\n)(?=[^\n])/g, "$1    ");

/** Several lines of text, as a literal for each. */
export function longStr(text: string): string {
  const lines = text.split(/(?<=\n)/);
  return lines.length > 1 ? `(\n${indent(lines.map(str).join("\n"))}\n)` : str(text);
}

export function docstring(text: string): string {
  const lines = text
    .trim()
    .split(/\r?\n/)
    .map((line) =>
      line
        .trimEnd()
        .replace(/\\|"(?="|$)/g, escaped)
        .replace(UNPRINTABLE, escaped),
    );
  return `"""${lines.join("\n")}${lines.length > 1 ? "\n" : ""}"""`;
}

/** `open`, the items and `close`: on one line if that is short, or else with a line for each item. */
export function bracketed(open: string, items: readonly string[], close: string, depth = 0): string {
  const line = `${open}${items.join(", ")}${close}`;
  return line.length + depth * 4 <= WIDTH && !line.includes("\n") ? line : stacked(open, items, close);
}

export const stacked = (open: string, items: readonly string[], close: string): string =>
  items.length === 0
    ? open + close
    : `${open}\n${indent(items.map((item) => `${item},`).join("\n"))}\n${close}`;

/** The nearest name that Python takes. It compares names in NFKC, and treats those that start with __ specially. */
export function identifier(name: string): string {
  const safe = name
    .normalize("NFKC")
    .replace(/[^\p{XID_Continue}]|\p{Cf}|[\u30fb\uff65]/gu, "_")
    .replace(/^_{2,}/, "_")
    .replace(/^(?![\p{XID_Start}_])/u, "_");
  return KEYWORDS.includes(safe) ? `${safe}_` : safe;
}

/** Gives identifiers, each of them once. */
export function identifiers(reserved: Iterable<string>, ignoresCase = false): Identifiers {
  const names = new Names(reserved, { separator: "_", ignoresCase });
  return { claim: (wanted) => names.take(identifier(wanted)) };
}

export interface Identifiers {
  claim(wanted: string): string;
}
