import { type Json, parseDocument } from "@graph/spec";
import { printFlow } from "@graph/spec/internal";
import { losesDigits, toText } from "@graph/spec/json";
import { listOf } from "../dialects/dialect.ts";

/** How a value is shown in a text control and read from it. `read` throws what is wrong, and undefined removes the key. */
export interface Codec {
  show(value: Json | undefined): string;
  read(text: string): Json | undefined;
}

const NUMBER = /^-?\d+(\.\d+)?$/;

export const text: Codec = { show: toText, read: (typed) => (typed === "" ? undefined : typed) };

export const number: Codec = {
  show: toText,
  read(typed) {
    if (typed.trim() === "") return undefined;
    if (!Number.isFinite(Number(typed))) throw new Error("This takes a number.");
    if (losesDigits(typed.trim())) throw new Error("This number is too large to be kept exactly.");
    return Number(typed);
  },
};

/** Text, unless it is a number or a flag, or starts as a list, a map or a quoted string does. */
export const loose: Codec = {
  show(value) {
    if (typeof value === "string" && value !== "" && !isStructured(value)) return value;
    return value === undefined ? "" : printFlow(value);
  },
  read(typed) {
    if (!isStructured(typed)) return text.read(typed);
    const { document, diagnostics } = parseDocument(typed, "value");
    const inexact = diagnostics.find(({ code }) => code === "inexact-number");
    if (inexact) throw new Error(inexact.message);
    if (!document)
      throw new Error("This starts like a list, a map or a quoted text, and does not end like one.");
    return document.value;
  },
};

const isStructured = (typed: string): boolean =>
  /^(\[|\{(?!\{)|"|(true|false|null)$)/.test(typed) || NUMBER.test(typed);

/** A list with an item a line. */
export const lines = (item: Codec): Codec => ({
  show: (value) => listOf(value).map(item.show).join("\n"),
  read(typed) {
    const items = typed.split("\n").flatMap((line) => [item.read(line)].filter((each) => each !== undefined));
    return items.length > 0 ? items : undefined;
  },
});

/** An argument of a program. One that a line cannot hold is shown as JSON. */
export const argument: Codec = {
  show: (value) => (/^$|^"|\n/.test(toText(value)) ? JSON.stringify(value) : toText(value)),
  read: (typed) => (typed.startsWith('"') ? loose.read(typed) : text.read(typed)),
};

/** Keeps the key while its control is empty. */
export const kept = (codec: Codec): Codec => ({
  show: (value) => (value === "" ? "" : codec.show(value)),
  read(typed) {
    const value = codec.read(typed);
    return value === undefined ? "" : value;
  },
});
