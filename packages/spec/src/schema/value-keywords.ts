import { deepCompareStrict, format, ucs2length } from "@cfworker/json-schema";
import { describeValue } from "../errors/describe.ts";
import { losesDigits } from "../json/long-numbers.ts";
import { getOwn, isList, isObject, type Json, toText } from "../json/values.ts";
import { always, type Check, type Keywords, rule } from "./check.ts";

const isAny = (_value: Json): _value is Json => true;
const isNumber = (value: Json): value is number => typeof value === "number";
const isText = (value: Json): value is string => typeof value === "string";

const TYPES: Readonly<Record<string, (value: Json) => boolean>> = {
  string: isText,
  number: isNumber,
  integer: Number.isInteger,
  boolean: (value) => typeof value === "boolean",
  null: (value) => value === null,
  array: isList,
  object: isObject,
};

/** The library's own test of `url` can backtrack for hours. */
const isUrl = (text: string): boolean => /^(https?|ftp):\/\/[^\s/?#]\S*$/i.test(text);

function hasType(given: string | string[]): Check {
  const names = [given].flat();
  const tests = names.map((name) => getOwn(TYPES, name) ?? (() => false));
  const fits = (tests.length === 1 && tests[0]) || ((value: Json) => tests.some((test) => test(value)));
  return (value, report) => fits(value) || (report?.add(explainType(names.join(" or "), value)) ?? false);
}

function explainType(types: string, value: Json): string {
  const isLong = /integer|number/.test(types) && losesDigits(toText(value));
  const advice = isLong ? " No number can hold all of its digits, so the field's type must be string." : "";
  return `must be of type ${types}, but is ${describeValue(value)}.${advice}`;
}

export function isAmong(options: readonly Json[]): Check {
  const plain = new Set(options);
  const nested = options.filter((option) => typeof option === "object");
  return rule(
    isAny,
    (value) => plain.has(value) || nested.some((option) => deepCompareStrict(value, option)),
    (value) => {
      const listed = options.map((option) => toText(option ?? "null")).join(", ");
      return `must be ${options.length === 1 ? "" : "one of "}${listed}, but is ${describeValue(value)}.`;
    },
  );
}

/** As a whole number and a power of ten. */
function decimalOf(number: number): [digits: bigint, exponent: number] {
  const [mantissa = "", exponent] = Math.abs(number).toExponential().split("e");
  const digits = mantissa.replace(".", "");
  return [BigInt(digits), Number(exponent) - digits.length + 1];
}

/** By their decimal digits, since 0.3 % 0.1 is not 0 in binary. */
function isMultiple(number: number, divisor: number): boolean {
  if (!(divisor > 0)) return false;
  const [[a, aExponent], [b, bExponent]] = [decimalOf(number), decimalOf(Number(divisor))];
  const least = Math.min(aExponent, bExponent);
  return (a * 10n ** BigInt(aExponent - least)) % (b * 10n ** BigInt(bExponent - least)) === 0n;
}

const numberRule = (wanted: string, fits: (number: number) => boolean): Check =>
  rule(isNumber, fits, (number) => `must be ${wanted}, but is ${number}.`);

/** A limit on the characters of a text, the items of a list or the fields of an object. */
export function sizeRule<T extends Json>(
  applies: (value: Json) => value is T,
  sizeOf: (value: T) => number,
  unit: string,
  side: "least" | "most",
): (limit: number) => Check {
  return (limit) =>
    rule(
      applies,
      (value) => (side === "least" ? sizeOf(value) >= limit : sizeOf(value) <= limit),
      (value) => `must have at ${side} ${limit} ${unit}${limit === 1 ? "" : "s"}, but has ${sizeOf(value)}.`,
    );
}

/** The keywords that look at a value as a whole. */
export const VALUE_KEYWORDS: Keywords = {
  type: hasType,
  enum: isAmong,
  minimum: (limit) => numberRule(`at least ${limit}`, (number) => number >= limit),
  maximum: (limit) => numberRule(`at most ${limit}`, (number) => number <= limit),
  // In draft 4 and OpenAPI 3.0 these two are flags on `minimum` and `maximum`.
  exclusiveMinimum(given, { minimum = -Infinity }) {
    const limit = given === true ? minimum : given;
    return limit === false ? always : numberRule(`more than ${limit}`, (number) => number > limit);
  },
  exclusiveMaximum(given, { maximum = Infinity }) {
    const limit = given === true ? maximum : given;
    return limit === false ? always : numberRule(`less than ${limit}`, (number) => number < limit);
  },
  multipleOf: (divisor) => numberRule(`a multiple of ${divisor}`, (number) => isMultiple(number, divisor)),
  minLength: sizeRule(isText, ucs2length, "character", "least"),
  maxLength: sizeRule(isText, ucs2length, "character", "most"),
  pattern: (source, _schema, compiler) =>
    rule(isText, compiler.pattern(source), () => `does not match the pattern ${source}.`),
  format(name) {
    const fits = name === "url" ? isUrl : getOwn(format, name);
    return fits ? rule(isText, fits, () => `does not match the format "${name}".`) : always;
  },
};
