import type { Graph } from "@graph/runtime";
import type { Given } from "@graph/runtime/internal/evaluations";
import type { Diagnostic } from "@graph/spec";
import type { Json, JsonObject } from "@graph/spec/json";

/** A checked `*.eval.yaml`, with its data and its graphs. */
export interface Evaluation {
  file: string;
  name: string;
  dataFile: string;
  rows: readonly Row[];
  /** How many more were left out for an empty label. */
  unlabelled: number;
  scores: readonly Score[];
  /** The first is the baseline. */
  variants: readonly Variant[];
  repeat: number;
  /** How many rows run at once. */
  concurrency: number;
  /** By score, the least mean that passes. */
  require: Readonly<Record<string, number>>;
  /** For all runs and judges together. */
  limits: { maxCost?: number; maxModelCalls?: number };
  /** The models that tuning may choose from. */
  models: readonly string[];
  /** Its warnings. */
  diagnostics: readonly Diagnostic[];
}

export interface Row {
  /** Its position among the rows, from 0. */
  index: number;
  /** Its line in the data file. */
  line: number;
  /** Its cells, as a scoring function sees them. */
  values: JsonObject;
}

export type Score = WrittenScore & {
  /** What its expression or prompt sees as `row`, with each cell in the type of what it is compared with. */
  rowFor(row: Row, run: { input: Json; output: Json }): JsonObject;
};

/** A function's `module` is a full path. */
export type WrittenScore = { name: string } & (
  | { kind: "if"; expression: string }
  | { kind: "judge"; prompt: string; model?: string }
  | { kind: "run"; module: string; exportName: string }
);

export interface Variant {
  name: string;
  graph: Graph;
  model?: string;
  vars?: JsonObject;
  /** What is scripted, checked against the graph. */
  given: Given;
  inputOf(row: Row): Json;
}

/** One run of one row. */
export interface RowResult {
  row: number;
  repeat: number;
  runId: string;
  output?: Json;
  /** Why it did not end well. Its scores are then 0. */
  error?: { code: string; message: string };
  scores: Record<string, { value: number; reason?: string }>;
  /** USD really spent, judges included. Null if a model has no price. */
  cost: number | null;
  /** What the graph's own calls cost with no cache, by which variants are compared. */
  fullCost: number | null;
  /** Those really sent. */
  modelCalls: number;
  cachedCalls: number;
  /** How long the graph takes with no cache. */
  latencyMs: number;
}

/** Runs rows under one cache and one set of limits. */
export interface Session {
  /** Gives each result as it comes. */
  run(variant: Variant, rows: readonly Row[]): AsyncIterable<RowResult>;
  /** Runs a graph that is not scored, under the same cache and limits, and gives its output. */
  ask(graph: Graph, input: Json): Promise<Json>;
  /** What each agent and gate of a row's run was asked, and what it answered. */
  exchanges(runId: string): Promise<{ node: string; prompt: string; answer: Json }[]>;
  readonly spent: Pick<RowResult, "cost" | "modelCalls" | "cachedCalls">;
  close(): Promise<void>;
}
