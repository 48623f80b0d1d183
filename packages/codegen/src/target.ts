import type { Agent } from "@graph/formats/spec/graphforge";
import type { Diagnostic, Plan, Read } from "@graph/spec";
import type { PlanTypes } from "@graph/spec/internal";
import type { GraphPlan } from "@graph/spec/plan";
import type { OutputFile } from "./file.ts";
import type { Outline, TargetName } from "./manifest.ts";

export interface CompileOptions {
  /** Names the graph in diagnostics, and places the files that it refers to. */
  file: string;
  /** Gives children, prompts and the user's code. It is the compiler's only way to a disk. */
  read?: Read;
  /** Default: `ts`. */
  target?: TargetName;
  /** The output folder, as `read` would take it. Default: `generated`, and for LangGraph `.`. */
  out?: string;
  /** The name under which TypeScript imports the runtime. Default: `@graph/runtime`. */
  runtime?: string;
  /** How TypeScript files name each other in imports. Default: `js`. */
  importExtension?: "js" | "ts";
  /** False leaves out `main.ts`, which needs Node's types. */
  entry?: boolean;
  /** For a migration: hand-written code gets the fields and definitions that it lacks, and loses nothing. */
  extend?: boolean;
  /** What will be written to the same folder along with this graph, which then leaves their folders to them. */
  beside?: readonly { source: string; files: readonly OutputFile[] }[];
}

/** A checked graph, as a target gets it. */
export interface TargetInput {
  plan: Plan;
  /** Present for a GraphForge file. */
  agent?: Agent;
  /** Present for a version 1 file. The types are those of this copy of the plan. */
  checked?: { graph: GraphPlan; types(): PlanTypes };
  /** The graph's file, from the output folder. */
  source: string;
  /** The text of a file, by its path from the output folder. */
  existing(path: string): Promise<string | undefined>;
  options: CompileOptions;
}

export interface TargetOutput {
  files: OutputFile[];
  outline: Outline;
  /** Warnings of its own. */
  diagnostics?: Diagnostic[];
}

/** It reports a graph that it cannot compile with a `GraphError`. */
export type Target = (input: TargetInput) => Promise<TargetOutput>;
