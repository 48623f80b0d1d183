import { losesDigits } from "@graph/spec/json";

export type Mark = "." | ",";

/** With each decimal mark: the sign and the whole part, whose thousands may be apart, and then the rest. */
const FORMS: Record<Mark, RegExp> = {
  ".": /^([-+]?(?:[1-9]\d{0,2}(?:[,'’\p{Zs}]\d{3})+|\d*))(\.\d*)?(e[-+]?\d+)?$/iu,
  ",": /^([-+]?(?:[1-9]\d{0,2}(?:[.'’\p{Zs}]\d{3})+|\d*))(,\d+)?(e[-+]?\d+)?$/iu,
};

/** Undefined if the text is no number with this decimal mark, or one that would lose digits. */
export function numberWith(mark: Mark, text: string): number | undefined {
  const [, whole, fraction = "", exponent = ""] = FORMS[mark].exec(text.trim().replace("\u2212", "-")) ?? [];
  if (whole === undefined) return undefined;
  const plain = whole.replace(/[^-\d]/g, "") + fraction.replace(",", ".") + exponent;
  return /\d/.test(plain) && Number.isFinite(Number(plain)) && !losesDigits(plain)
    ? Number(plain)
    : undefined;
}

/** The decimal mark that a column's cells show, if some can have only one and none only the other. */
export function markShownBy(cells: readonly string[]): Mark | undefined {
  const shows = (mark: Mark, other: Mark): boolean =>
    cells.some((cell) => numberWith(mark, cell) !== undefined && numberWith(other, cell) === undefined);
  const [point, comma] = [shows(".", ","), shows(",", ".")];
  return point === comma ? undefined : point ? "." : ",";
}
