import { SPACES } from "./text.ts";

export type CharacterTest = (code: number) => boolean;
export type Range = readonly [first: number, last: number];

const UNICODE: Record<string, string> = { d: "\\p{Nd}", s: SPACES, w: "\\p{L}\\p{N}_" };
const ASCII: Record<string, string> = { d: "0-9", s: "\\t-\\r ", w: "\\w" };
/** Python takes these four as one letter, and JavaScript as three. */
const LETTERS_I = [0x49, 0x69, 0x130, 0x131];

/** `\d`, `\s`, `\w`, or in upper case its opposite. */
export function category(letter: string, flags: string): CharacterTest {
  const name = letter.toLowerCase();
  const members = (flags.includes("a") ? ASCII : UNICODE)[name];
  const pattern = new RegExp(`[${name === letter ? "" : "^"}${members}]`, "u");
  return remembered((code) => pattern.test(String.fromCodePoint(code)));
}

export function within(ranges: readonly Range[], flags: string): CharacterTest {
  const has: CharacterTest = (code) => ranges.some(([first, last]) => first <= code && code <= last);
  if (!flags.includes("i")) return has;
  if (flags.includes("a"))
    return (code) => has(code) || ((code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a && has(code ^ 0x20));
  let pattern: RegExp | undefined;
  return remembered((code) => {
    if (LETTERS_I.includes(code)) return LETTERS_I.some(has);
    const escaped = (range: Range): string => range.map((end) => `\\u{${end.toString(16)}}`).join("-");
    pattern ??= new RegExp(`[${ranges.map(escaped).join("")}]`, "iu");
    return pattern.test(String.fromCodePoint(code));
  });
}

/** How a backreference compares. */
export function isSame(a: number, b: number, flags: string): boolean {
  if (a === b || !flags.includes("i") || (flags.includes("a") && Math.max(a, b) > 0x7f)) return a === b;
  const lower = (code: number): number | undefined => String.fromCodePoint(code).toLowerCase().codePointAt(0);
  return lower(a) === lower(b);
}

/** Only the first scripts are kept, so that no text can make the table large. */
function remembered(test: CharacterTest): CharacterTest {
  const known: boolean[] = [];
  return (code) => {
    if (code > 0x7ff) return test(code);
    known[code] ??= test(code);
    return known[code];
  };
}
