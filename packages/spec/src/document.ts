import * as yaml from "yaml";
import { type Diagnostic, tidyDiagnostics, withdraw } from "./diagnostics.ts";
import { GraphError, messageOf } from "./errors/graph-error.ts";
import { toJson } from "./json/copy.ts";
import type { Json } from "./json/values.ts";
import { createLocator, type Locator } from "./locator.ts";
import { SourceText } from "./source.ts";
import { cutPlaceholders } from "./yaml-comments.ts";
import {
  checkAliases,
  MAX_ALIASES,
  MAX_CHARACTERS,
  PastLimit,
  parseTree,
  YAML_OPTIONS,
} from "./yaml-limits.ts";
import { longNumbers } from "./yaml-numbers.ts";
import { contentProblems, syntaxProblems, type YamlProblem } from "./yaml-problems.ts";

/** A parsed YAML or JSON file that can say where each of its values stands. */
export interface Document extends Locator {
  readonly file: string;
  readonly value: Json;
  /** Without a byte-order mark, and with LF line ends. Absent if the graph was given as an object. */
  readonly text?: string;
}

export interface ParsedDocument {
  /** Absent if the text is not YAML. */
  document?: Document;
  /** In its place, if it is YAML with tags or numbers that JSON lacks: good enough to tell its format by. */
  misread?: Document;
  diagnostics: Diagnostic[];
}

const MOST_PROBLEMS = 100;

export function parseDocument(text: string, file: string): ParsedDocument {
  const source = new SourceText(file, text);
  const diagnose = ([message, start = 0, end = start]: YamlProblem): Diagnostic => ({
    code: "invalid-yaml",
    severity: "error",
    message,
    ...source.locate(start, end),
  });
  const tooLarge = (message: string, offset = 0): ParsedDocument => ({
    diagnostics: [{ ...diagnose([message, offset]), code: "too-large", sourceLine: "" }],
  });
  if (text.length > MAX_CHARACTERS)
    return tooLarge(`The file has more than ${MAX_CHARACTERS} characters. Split it into child graphs.`);
  // Only without its byte-order mark does UTF-16 get this far.
  if (text.includes("\0"))
    return {
      diagnostics: [
        { ...diagnose(["The file is not UTF-8 text. Save it with the UTF-8 encoding."]), sourceLine: "" },
      ],
    };
  try {
    const tree = parseTree(source.text);
    if (tree.errors.length > 0)
      return { diagnostics: syntaxProblems(tree, source).slice(0, MOST_PROBLEMS).map(diagnose) };
    checkAliases(tree);
    const { repeated, unreadable } = contentProblems(tree, source);
    const long = longNumbers(tree, source);
    const diagnostics = [
      ...tidyDiagnostics([...repeated, ...unreadable].slice(0, MOST_PROBLEMS).map(diagnose)),
      ...Array.from(long.values(), ({ diagnostic }) => diagnostic),
      ...cutPlaceholders(tree, source).slice(0, MOST_PROBLEMS),
    ];
    // Where only text can stand, a number is read as it is written and loses nothing. An alias may put it elsewhere too.
    const excuse = (scalar: yaml.Scalar): void => {
      const number = long.get(scalar);
      if (number && !number.isAnchored) withdraw(number.diagnostic);
    };
    const written = { file, text: source.text, ...createLocator(tree, source, excuse) };
    if (unreadable.length > 0) {
      const value = roughValue(tree);
      return { misread: value === undefined ? undefined : { ...written, value }, diagnostics };
    }
    // The library's own count of aliases takes quadratic time.
    const value = toJson(tree.toJS({ maxAliasCount: -1 }), "The file");
    return { document: { ...written, value }, diagnostics };
  } catch (error) {
    if (error instanceof PastLimit) return tooLarge(error.message, error.offset);
    if (GraphError.is(error) && error.code === "too-large") return tooLarge(error.message);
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
