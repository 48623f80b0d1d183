import type { Json } from "@graph/spec/json";

// How version 1 writes things.

/** A node's keys. Those that are undefined are left out of the file. */
export type Keys = Record<string, Json | undefined>;

const KEYWORDS = ["in", "true", "false", "null"];

/** A field of a value, as an expression. */
export const fieldOf = (base: string, key: string): string =>
  /^[A-Za-z_]\w*$/.test(key) && !KEYWORDS.includes(key)
    ? `${base}.${key}`
    : `${base}[${JSON.stringify(key)}]`;

/** Text that must not be read as a placeholder. */
export const literal = (text: string): string => text.replace(/\{\{+|\{$/g, (braces) => `{{ "${braces}" }}`);

/** An object puts a number before its other keys, and version 1 ignores a key that starts with `x-`. */
export const usableId = (id: string): string => id.replace(/^(\d+$|x-)/, "node_$&");
