import type { Diagnostic, Read } from "@graph/spec";
import { describeValue, GraphError } from "@graph/spec/errors";
import { isObject, type JsonObject } from "@graph/spec/json";
import type { Plan } from "@graph/spec/plan";
import { checkSource } from "./check-source.ts";
import type { GraphCode } from "./code.ts";
import { type DefinedGraph, isDefined } from "./define/defined.ts";
import type { Format } from "./extensions/format.ts";
import type { Value } from "./extensions/handler.ts";
import type { Platform } from "./platform/platform.ts";
import type { RunTypes } from "./typed.ts";

/** A graph that has been checked, and can be run any number of times. */
export interface Graph<Input = Value, Output = Value, Types extends RunTypes = RunTypes> {
  readonly plan: Plan;
  /** The folder that its paths are relative to. */
  readonly dir?: string;
  /** Of a compiled graph: the URL of its module, from which `dir` then starts. */
  readonly url?: string;
  readonly code?: GraphCode;
  /** Where it was loaded from, if from this machine. */
  readonly file?: string;
  /** Its text is not what `file` has, as with an editor's unsaved changes. */
  readonly isDraft?: boolean;
  /** Its warnings. */
  readonly diagnostics?: readonly Diagnostic[];
  /** What an imported file asks of the program that runs it. */
  readonly settings?: JsonObject;
  /** Never set: it carries the types. */
  readonly types?: { input: Input; output: Output; run: Types };
}

/** A name, a path, YAML or JSON text, an object, or a defined or loaded graph. */
export type GraphSource<Input = Value, Output = Value, Types extends RunTypes = RunTypes> =
  Graph<Input, Output, Types> | DefinedGraph<Input, Output, Types> | string | URL | object;

export interface LoadOptions {
  formats?: readonly Format[];
  /** Reads the graph and the files that it names, in place of the file system. No `*.graph.ts` is then run. */
  read?: Read;
  /** Folders to look for a name in, after the working folder and GRAPH_PATH. */
  searchPaths?: readonly string[];
}

export function isLoaded(source: unknown): source is Graph {
  return isObject(source) && isObject(source.plan) && !("nodes" in source);
}

const isText = (source: string): boolean =>
  source.includes("\n") || /^\s*(\{|graph:\s)/.test(source) || source.trim() === "";

function foldersOf(formats: readonly Format[] = [], platform: Platform): string[] {
  return formats.flatMap(({ pathVariable }) => (pathVariable ? platform.foldersIn(pathVariable) : []));
}

/** A bundle may have no URL, or one that is not a file's. Paths then start from the working folder. */
export function placed(graph: Graph, platform: Platform): Graph {
  if (!("url" in graph)) return graph;
  const { url, dir = ".", ...rest } = graph;
  return url?.startsWith("file:")
    ? { ...rest, dir: platform.resolve(platform.pathOf(new URL(".", url)), dir) }
    : rest;
}

const checkedOnce = new WeakMap<DefinedGraph, Promise<Graph>>();

function loadDefined(platform: Platform, defined: DefinedGraph, options: LoadOptions): Promise<Graph> {
  const check = async (): Promise<Graph> => {
    const { checkDefined } = await import("./define/check-defined.ts");
    const { plan, ...checked } = await checkDefined(platform, defined, options.read);
    if (!plan) throw new (await platform.parser()).InvalidGraphError(checked.diagnostics);
    return { plan, ...checked };
  };
  if (options.read) return check();
  const graph = checkedOnce.get(defined) ?? check();
  checkedOnce.set(defined, graph);
  // A file that it names may be there the next time.
  graph.catch(() => checkedOnce.delete(defined));
  return graph;
}

/** Rejects with `invalid-graph`, which has `diagnostics`, or with `missing-file`. */
export async function loadWith(
  platform: Platform,
  given: GraphSource,
  options: LoadOptions = {},
): Promise<Graph> {
  if (isLoaded(given)) return placed(given, platform);
  if (isDefined(given)) return loadDefined(platform, given, options);
  const source = given instanceof URL ? platform.pathOf(given) : given;
  if (typeof source !== "string" && !isObject(source)) {
    throw new GraphError(
      "invalid-call",
      `A graph is a name, a path, YAML text or an object, not ${describeValue(source)}.`,
    );
  }
  const { formats, read = platform.readText, searchPaths = [] } = options;
  let file: string | undefined;
  let content: string | object | undefined = source;
  if (typeof source === "string" && !isText(source)) {
    try {
      file = options.read
        ? source
        : await platform.findGraph(source, [...searchPaths, ...foldersOf(formats, platform)]);
    } catch (error) {
      for (const format of formats ?? []) {
        const bundled = await format.bundled?.(source);
        if (bundled) return loadWith(platform, bundled, options);
      }
      throw error;
    }
    content = await read(file);
    if (content === undefined) throw new GraphError("missing-file", `There is no graph file "${file}".`);
  }

  const { plan, ...checked } = await checkSource(platform, content, { file, read: options.read, formats });
  if (!plan) throw new (await platform.parser()).InvalidGraphError(checked.diagnostics);
  const dir = platform.resolve(file?.replace(/[^/\\]*$/, "") || ".");
  return {
    plan,
    dir,
    ...checked,
    ...(file !== undefined && !options.read && { file: platform.resolve(file) }),
  };
}
