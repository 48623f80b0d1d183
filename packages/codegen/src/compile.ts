import { type Diagnostic, GraphError } from "@graph/spec";
import { checkOptions } from "@graph/spec/errors";
import { dirname, join, relative } from "pathe";
import { checkGraph } from "./check.ts";
import { checkPaths } from "./file-paths.ts";
import type { TargetName } from "./manifest.ts";
import type { CompileOptions, Target, TargetOutput } from "./target.ts";

export interface Compiled extends TargetOutput {
  target: TargetName;
  /** The output folder that it was compiled for. */
  out: string;
  /** The graph's file, from that folder. */
  source: string;
  /** Its warnings. */
  diagnostics: Diagnostic[];
}

const TARGETS: Record<TargetName, () => Promise<Target>> = {
  ts: async () => (await import("./typescript/index.ts")).typescript,
  langgraph: async () => (await import("./langgraph/index.ts")).langgraph,
};

export const defaultOut = (target: TargetName = "ts"): string => (target === "ts" ? "generated" : ".");

/** Turns a graph's text into files, and writes nothing. Rejects with `invalid-graph`, which has `diagnostics`. */
export async function compile(text: string, options: CompileOptions): Promise<Compiled> {
  checkOptions("compile()", options, [
    "file",
    "read",
    "target",
    "out",
    "runtime",
    "importExtension",
    "entry",
    "extend",
    "beside",
  ]);
  const { file, read = () => undefined, target = "ts", out = defaultOut(target) } = options;
  const load = Object.hasOwn(TARGETS, target) ? TARGETS[target] : undefined;
  if (!load) {
    const known = Object.keys(TARGETS).join(", ");
    throw new GraphError("invalid-call", `There is no target "${target}". The targets are: ${known}.`);
  }
  const { diagnostics, ...graph } = await checkGraph(text, { file, read });

  const source = relative(out, file);
  const existing = async (path: string): Promise<string | undefined> => read(join(out, path));
  const {
    files,
    outline,
    diagnostics: own = [],
  } = await (await load())({ ...graph, source, existing, options: { ...options, out } });
  checkPaths(files.map(({ path }) => path));
  // A warning that a file is missing is dropped if this compile writes that file.
  const isComing = ({ code, message, file: naming }: Diagnostic): boolean => {
    const named = code === "missing-file" && /"(.+?)"/.exec(message)?.[1];
    const path = named && relative(out, join(dirname(naming), named));
    return Boolean(path) && files.some((each) => each.path === path);
  };
  const warnings = [...diagnostics.filter((each) => !isComing(each)), ...own];
  return { target, out, source, files, outline, diagnostics: warnings };
}
