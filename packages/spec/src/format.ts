import type { Diagnostic } from "./diagnostics.ts";
import type { Document } from "./document.ts";
import type { Json, JsonObject } from "./json/values.ts";
import type { Plan } from "./plan/plan.ts";

/** Gives a file's text, or undefined if there is no such file. */
export type Read = (path: string) => string | undefined | Promise<string | undefined>;

/** Runs a `*.graph.ts`, and gives its graph as a file would have it. What it throws may have a `line` and a `column`. */
export type ImportGraph = (
  path: string,
  /** `included` is its path from the root graph's folder, unless it is the root. */
  about: { text: string; included?: string; locate: Document["locate"] },
) => Promise<Json>;

/** A kind of graph file. `Checked` is whatever its `check` hands to its `lower`. */
export interface Format<Checked = unknown> {
  readonly apiVersion: 1;
  readonly name: string;
  /** What `detect` looks for, as in "a list of nodes". A file that no format claims is told of it. */
  readonly needs?: string;
  /** It reads `document.text` in its own dialect, so what YAML 1.2 would make of keys, tags and numbers is no error. */
  readonly readsText?: boolean;
  detect(document: Document): boolean;
  /** Reports every problem that it can find. `checked` may be left out if one is an error. */
  check(
    document: Document,
    /** `hasFile` is false for a text or an object that was given no file's name. */
    context: { read: Read; hasFile?: boolean; importGraph?: ImportGraph },
  ): Promise<{ diagnostics: Diagnostic[]; checked?: Checked }>;
  /** Called only if `check` found no error. */
  lower(checked: Checked): Plan;
  /** What the file asks of the program that runs it, such as defaults for its flags. They are no part of the plan. */
  settings?(checked: Checked): JsonObject | undefined;
  /** Called only if `check` found no error. `file` is where the result goes, and its paths are relative to that. */
  convert?(
    document: Document,
    context: { checked: Checked; file: string; read: Read },
  ): Conversion | Promise<Conversion>;
}

/** A graph of another format as version 1. */
export interface Conversion {
  document: JsonObject;
  /** What it could not keep, a sentence each. */
  lost: string[];
  /** The text of other files that it needs, by their paths from its folder. */
  files?: Record<string, string>;
}
