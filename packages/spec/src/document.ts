import * as yaml from "yaml";
import { type Diagnostic, type Location, tidyDiagnostics } from "./diagnostics.ts";
import { createLocator } from "./locator.ts";
import { toJson } from "./plan/copy.ts";
import { messageOf } from "./plan/errors.ts";
import type { Json } from "./plan/json.ts";
import { SourceText } from "./source.ts";
import { contentProblems, syntaxProblems, type YamlProblem } from "./yaml-problems.ts";

export type DocumentPath = readonly (string | number)[];

/** Which part of an entry to point at: its key, or words inside its value. */
export interface Focus {
  key?: boolean;
  words?: readonly string[];
}

/** A parsed YAML or JSON file that can say where each of its values stands. */
export interface Document {
  readonly file: string;
  readonly value: Json;
  /** Without a byte-order mark, and with LF line ends. Absent if the graph was given as an object. */
  readonly text?: string;
  /** For a path that is not in the file, the nearest entry above it. */
  locate(path: DocumentPath, focus?: Focus): Location;
  /** A number or a boolean as it is written, such as `3.10` or `True`. */
  spelling(path: DocumentPath): string | undefined;
}

export interface ParsedDocument {
  /** Absent if the text is not YAML. */
  document?: Document;
  /** In its place, if it is YAML with tags or numbers that JSON lacks: good enough to tell its format by. */
  misread?: Document;
  diagnostics: Diagnostic[];
}

const MAX_CHARACTERS = 16_000_000;
export const MAX_ALIASES = 10_000;
export const YAML_OPTIONS = {
  schema: "core",
  merge: true,
  stringKeys: true,
  uniqueKeys: false,
  prettyErrors: false,
};

export function parseDocument(text: string, file: string): ParsedDocument {
  const source = new SourceText(file, text);
  const diagnose = ([message, start = 0, end = start]: YamlProblem): Diagnostic => ({
    code: "invalid-yaml",
    severity: "error",
    message,
    ...source.locate(start, end),
  });
  const tooLarge = (message: string): ParsedDocument => ({
    diagnostics: [{ ...diagnose([message]), code: "too-large", sourceLine: "" }],
  });
  if (text.length > MAX_CHARACTERS)
    return tooLarge(`The file has more than ${MAX_CHARACTERS} characters. Split it into child graphs.`);
  try {
    const tree = yaml.parseDocument(source.text, YAML_OPTIONS);
    if (tree.errors.length > 0) return { diagnostics: syntaxProblems(tree, source).map(diagnose) };
    const { repeated, unreadable } = contentProblems(tree, source);
    const diagnostics = tidyDiagnostics([...repeated, ...unreadable].map(diagnose));
    const written = { file, text: source.text, ...createLocator(tree, source) };
    if (unreadable.length > 0) {
      const value = roughValue(tree);
      return { misread: value === undefined ? undefined : { ...written, value }, diagnostics };
    }
    const value = toJson(tree.toJS({ maxAliasCount: MAX_ALIASES }), "The file");
    return { document: { ...written, value }, diagnostics };
  } catch (error) {
    // Every alias has its anchor by now, so this is the library's guard against aliases that multiply.
    if (error instanceof ReferenceError)
      return tooLarge(`The file's aliases expand to more than ${MAX_ALIASES} values. Repeat less.`);
    return { diagnostics: [diagnose([messageOf(error)])] };
  }
}

/** Undefined if an alias leads nowhere, or to itself. */
function roughValue(tree: yaml.Document): Json | undefined {
  try {
    return JSON.parse(JSON.stringify(tree.toJS({ maxAliasCount: MAX_ALIASES })));
  } catch {
    return undefined;
  }
}

/** A graph given as an object. Its diagnostics point into the YAML that it would be written as. */
export function documentOf(object: unknown, file: string): Document {
  const value = toJson(object, "The graph");
  let locate: Document["locate"] | undefined;
  return {
    file,
    value,
    locate(path, focus) {
      if (!locate) {
        const source = new SourceText(file, yaml.stringify(value, { lineWidth: 0 }));
        ({ locate } = createLocator(yaml.parseDocument(source.text, YAML_OPTIONS), source));
      }
      return locate(path, focus);
    },
    spelling: () => undefined,
  };
}
