// Python's string operations, where JavaScript's differ.

/** What `str.isspace` accepts, as the inside of a character class. */
export const SPACES = "\\t-\\r\\x1c-\\x1f\\x85\\p{Z}";
const SPACE = new RegExp(`[${SPACES}]`, "u");
const ESCAPES: Record<string, string> = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t", " ": " " };

export function strip(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && SPACE.test(text[start] as string)) start++;
  while (start < end && SPACE.test(text[end - 1] as string)) end--;
  return text.slice(start, end);
}

/** Going by way of upper case is what makes ß equal ss. The dotless ı alone has no fold. */
export function casefold(text: string): string {
  const fold = (letter: string): string => letter.toLowerCase().toUpperCase().toLowerCase();
  return text.replace(/[^\p{ASCII}ı]/gu, fold).toLowerCase();
}

/** `repr` of a string. */
export function quote(text: string): string {
  const mark = text.includes("'") && !text.includes('"') ? '"' : "'";
  const escaped = text.replace(/[\\\p{C}\p{Z}]/gu, (character) => {
    const code = (character.codePointAt(0) as number).toString(16);
    const [letter, digits] = code.length <= 2 ? ["x", 2] : code.length <= 4 ? ["u", 4] : ["U", 8];
    return ESCAPES[character] ?? `\\${letter}${code.padStart(digits, "0")}`;
  });
  return mark + escaped.replaceAll(mark, `\\${mark}`) + mark;
}

export const codePoints = (text: string): number[] =>
  Array.from(text, (character) => character.codePointAt(0) as number);

export function byCodePoint(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}
