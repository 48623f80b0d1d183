import { type Diagnostic, hasError, tidyDiagnostics } from "./diagnostics.ts";
import { type Document, documentOf, parseDocument } from "./document.ts";
import { checkOptions } from "./errors/options.ts";
import type { Format, ImportGraph, Read } from "./format.ts";
import type { JsonObject } from "./json/values.ts";
import { moduleDocument } from "./module-document.ts";
import { isGraphModule } from "./plan/graph-module.ts";
import type { Plan } from "./plan/plan.ts";
import { version1 } from "./v1/format.ts";

export interface CheckOptions {
  /** Names the graph in diagnostics, and places the files that it refers to. */
  file?: string;
  read?: Read;
  /** Without it no code is run, and a graph in TypeScript is an error. */
  importGraph?: ImportGraph;
  /** Tried in order, before version 1. */
  formats?: readonly Format[];
}

export interface CheckResult {
  /** Absent if there is an error among the diagnostics. */
  plan?: Plan;
  /** From its format's `settings`. */
  settings?: JsonObject;
  diagnostics: Diagnostic[];
}

/** Checks a graph, given as YAML or JSON text or as an object, and lowers it to a plan. */
export async function check(source: string | object, options: CheckOptions = {}): Promise<CheckResult> {
  checkOptions("check()", options, ["file", "read", "formats", "importGraph"]);
  const { accepted, diagnostics } = await inspect(source, options);
  if (!accepted) return { diagnostics };
  const { format, checked } = accepted;
  const plan = format.lower(checked);
  const settings = format.settings?.(checked);
  return { plan, diagnostics, ...(settings && { settings }) };
}

/** `accepted` is absent if there is an error among the diagnostics. */
export async function inspect(
  source: string | object,
  options: CheckOptions,
): Promise<{
  accepted?: { document: Document; format: Format; checked: unknown };
  diagnostics: Diagnostic[];
}> {
  const { file = "graph.yaml", read = () => undefined, formats = [], importGraph } = options;
  const parse = isGraphModule(file) ? moduleDocument : parseDocument;
  const parsed = typeof source === "string" ? await parse(source, file, importGraph) : undefined;
  const document = parsed ? (parsed.document ?? claimed(parsed.misread, formats)) : documentOf(source, file);
  if (!document) return { diagnostics: parsed?.diagnostics ?? [] };

  // Version 1 also takes what nobody claims, and says what a graph file needs.
  const format: Format = formats.find((candidate) => candidate.detect(document)) ?? version1;
  const { checked, diagnostics: found } = await format.check(document, {
    read,
    importGraph,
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
