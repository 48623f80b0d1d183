import { type Document, type DocumentPath, type Json, parseDocument } from "@graph/spec";
import { printFlow, valueAt } from "@graph/spec/internal";
import { isList, isObject, losesDigits, toText } from "@graph/spec/json";
import { listOf } from "../dialects/dialect.ts";

/** How a value is shown in a text control and read from it. */
export interface Codec {
  show(value: Json | undefined): string;
  /** Throws what is wrong. Undefined removes the key. `before` is the value from before the typing began. */
  read(text: string, before?: Json): Json | undefined;
  /** A number in the file stands for its text here, so `3.10` is not 3.1. */
  isSpelt?: boolean;
}

const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
/** In many countries `8.000` is eight thousand. With a last zero, it is hardly meant as a fraction. */
const GROUPED = /^[1-9]\d{0,2}\.\d\d0$/;

export const text: Codec = {
  show: toText,
  read: (typed) => (typed === "" ? undefined : typed),
  isSpelt: true,
};

export const number: Codec = {
  show: toText,
  read(typed) {
    const digits = typed.trim();
    if (digits === "") return undefined;
    if (!DECIMAL.test(digits) || !Number.isFinite(Number(digits)))
      throw new Error("This takes a plain number, such as 8000 or 0.5.");
    if (GROUPED.test(digits))
      throw new Error(`This could be ${digits.replace(".", "")} or ${Number(digits)}. Write one of those.`);
    if (losesDigits(digits)) throw new Error("This number is too large to be kept exactly.");
    return Number(digits);
  },
};

/** The value at a path, with each number and flag that would print differently as the text that the file has. */
export function spelt(document: Document | undefined, path: DocumentPath): Json | undefined {
  const value = valueAt(document?.value, path);
  if (isList(value)) return value.map((_, at) => spelt(document, [...path, at]) as Json);
  if (typeof value !== "number" && typeof value !== "boolean") return value;
  const spelling = document?.spelling(path) ?? String(value);
  return spelling === String(value) ? value : spelling;
}

function assertExact(document: Document, path: DocumentPath = []): void {
  const value = valueAt(document.value, path);
  if (isList(value) || isObject(value))
    for (const key of Object.keys(value)) assertExact(document, [...path, key]);
  else if (spelt(document, path) !== value)
    throw new Error(`${spelt(document, path)} would be saved as ${value}. Write that, or put it in quotes.`);
}

/** A number or a flag only if it is written just as it would be saved. */
function scalar(typed: string): Json | undefined {
  if (typed === "true" || typed === "false") return typed === "true";
  const isNumber = DECIMAL.test(typed) && String(Number(typed)) === typed && !losesDigits(typed);
  return isNumber ? Number(typed) : text.read(typed);
}

const opensCollection = (typed: string): boolean => /^\s*(\[|\{(?!\{))/.test(typed);

/** For a setting, where a bracket can only open a list or a map. */
export const data: Codec = {
  show: (value) => (value === undefined || typeof value === "string" ? toText(value) : printFlow(value)),
  read(typed) {
    if (!opensCollection(typed)) return scalar(typed);
    const { document, diagnostics } = parseDocument(typed, "value");
    const isClosed = /[\]}]\s*$/.test(typed) && isList(document?.value) === /^\s*\[/.test(typed);
    if (!document || !isClosed)
      throw new Error("This starts like a list or a map, and does not end like one.");
    if (diagnostics[0]) throw new Error(diagnostics[0].message);
    assertExact(document);
    return document.value;
  },
};

/** What the text would be if it were not text. Undefined if it can be nothing else. */
export function asData(typed: string): Json | undefined {
  try {
    const read = typed === "null" ? null : data.read(typed);
    return typeof read === "string" ? undefined : read;
  } catch {
    return undefined;
  }
}

function asJson(typed: string): Json | undefined {
  try {
    return JSON.parse(typed);
  } catch {
    return undefined;
  }
}

/** For the author's own values. Text stays text, and a list or a map stays one. A new value is text unless it is JSON. */
export const value: Codec = {
  show: data.show,
  read(typed, before) {
    if (typeof before === "string" && before !== "") return text.read(typed);
    if (isList(before) || isObject(before)) return data.read(typed);
    return opensCollection(typed) && asJson(typed) !== undefined ? (asData(typed) ?? typed) : scalar(typed);
  },
};

/** A list with an item a line. */
export const lines = (item: Codec): Codec => ({
  isSpelt: item.isSpelt,
  show: (list) => listOf(list).map(item.show).join("\n"),
  read(typed) {
    const items = typed.split("\n").flatMap((line) => [item.read(line)].filter((each) => each !== undefined));
    return items.length > 0 ? items : undefined;
  },
});

const needsQuotes = (word: string): boolean => word === "" || word.includes("\n") || isQuoted(word);
function isQuoted(line: string): boolean {
  const inner = line.startsWith('"') ? asJson(line) : undefined;
  return typeof inner === "string" && needsQuotes(inner);
}

/** An item of a list of texts. One that a line cannot hold is shown as JSON. */
export const word: Codec = {
  isSpelt: true,
  show: (item) => (needsQuotes(toText(item)) ? JSON.stringify(item) : toText(item)),
  read: (typed) => (isQuoted(typed) ? asJson(typed) : text.read(typed)),
};

/** Keeps the key while its control is empty. */
export const kept = (codec: Codec, empty: Json = ""): Codec => ({
  ...codec,
  read(typed, before) {
    const read = codec.read(typed, before);
    return read === undefined && before !== undefined ? empty : read;
  },
});
