import { type Diagnostic, hasError, tidyDiagnostics } from "./diagnostics.ts";
import { type Document, documentOf, parseDocument } from "./document.ts";
import { checkOptions } from "./errors/options.ts";
import type { JsonObject } from "./json/values.ts";
import type { Plan } from "./plan/plan.ts";
import { version1 } from "./v1/format.ts";

/** Gives a file's text, or undefined if there is no such file. */
export type Read = (path: string) => string | undefined | Promise<string | undefined>;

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
    context: { read: Read; hasFile?: boolean },
  ): Promise<{ diagnostics: Diagnostic[]; checked?: Checked }>;
  /** Called only if `check` found no error. */
  lower(checked: Checked): Plan;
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

export interface CheckOptions {
  /** Names the graph in diagnostics, and places the files that it refers to. */
  file?: string;
  read?: Read;
  /** Tried in order, before version 1. */
  formats?: readonly Format[];
}

export interface CheckResult {
  /** Absent if there is an error among the diagnostics. */
  plan?: Plan;
  diagnostics: Diagnostic[];
}

/** Checks a graph, given as YAML or JSON text or as an object, and lowers it to a plan. */
export async function check(source: string | object, options: CheckOptions = {}): Promise<CheckResult> {
  checkOptions("check()", options, ["file", "read", "formats"]);
  const { accepted, diagnostics } = await inspect(source, options);
  return accepted ? { plan: accepted.format.lower(accepted.checked), diagnostics } : { diagnostics };
}

/** `accepted` is absent if there is an error among the diagnostics. */
export async function inspect(
  source: string | object,
  options: CheckOptions,
): Promise<{
  accepted?: { document: Document; format: Format; checked: unknown };
  diagnostics: Diagnostic[];
}> {
  const { file = "graph.yaml", read = () => undefined, formats = [] } = options;
  const parsed = typeof source === "string" ? parseDocument(source, file) : undefined;
  const document = parsed ? (parsed.document ?? claimed(parsed.misread, formats)) : documentOf(source, file);
  if (!document) return { diagnostics: parsed?.diagnostics ?? [] };

  // Version 1 also takes what nobody claims, and says what a graph file needs.
  const format: Format = formats.find((candidate) => candidate.detect(document)) ?? version1;
  const { checked, diagnostics: found } = await format.check(document, {
    read,
    hasFile: options.file !== undefined,
  });
  const ofYaml = (parsed?.diagnostics ?? []).filter(
    ({ severity }) => !format.readsText || severity !== "error",
  );
  const diagnostics = tidyDiagnostics([...ofYaml, ...found.map((each) => withNeeds(each, formats))]);
  if (checked === undefined || hasError(diagnostics)) return { diagnostics };
  return { accepted: { document, format, checked }, diagnostics };
}

function claimed(document: Document | undefined, formats: readonly Format[]): Document | undefined {
  return document && formats.find((format) => format.detect(document))?.readsText ? document : undefined;
}

function withNeeds(diagnostic: Diagnostic, formats: readonly Format[]): Diagnostic {
  if (diagnostic.code !== "unknown-format") return diagnostic;
  const others = formats.flatMap(({ name, needs }) => (needs ? `A ${name} file has ${needs}.` : []));
  if (formats.length === 0) others.push("Another tool's file needs the option `formats`.");
  return { ...diagnostic, message: [diagnostic.message, ...others].join(" ") };
}
