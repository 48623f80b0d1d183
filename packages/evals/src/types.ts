import type { Graph, Store } from "@graph/runtime";
import type { Given, TestOptions } from "@graph/runtime/internal/evaluations";
import type { Diagnostic } from "@graph/spec";
import type { Json, JsonObject } from "@graph/spec/json";

/** A checked `*.eval.yaml`, with its data and its graphs. */
export interface Evaluation {
  file: string;
  name: string;
  dataFile: string;
  rows: readonly Row[];
  /** The columns that scores read, and the input does not. */
  labels: readonly string[];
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

export interface Spent {
  /** USD really spent, judges included. Null if a model has no price. */
  cost: number | null;
  /** Those really sent. */
  modelCalls: number;
  cachedCalls: number;
}

/** One run of one row. */
export interface RowResult extends Spent {
  row: number;
  repeat: number;
  /** Names it within its stored evaluation. */
  runId: string;
  output?: Json;
  /** Why it did not end well. Its scores are then 0. */
  error?: { code: string; message: string; node?: string };
  /** The evaluation's limits stopped it, so its scores say nothing of the graph. */
  isStopped?: true;
  /** With `isError`, the score could not be worked out: it is 0, and `reason` says why. A failed judge gives its `code`. */
  scores: Record<string, { value: number; reason?: string; isError?: true; code?: string }>;
  /** The tools and commands that were neither scripted nor live, and gave a placeholder. */
  placeholders?: string[];
  /** What the graph's own calls cost with no cache, by which variants are compared. */
  fullCost: number | null;
  /** How long the graph takes with no cache. */
  latencyMs: number;
  /** By top-level node, with no cache. */
  nodes: Record<string, { cost: number | null; calls: number; ms: number }>;
}

export type VariantResult = RowResult & { variant: string };

/** What a visit to an agent or a gate was asked, and its result. `node` has `each` for the items of a map. */
export type Exchange = { node: string; prompt: string; answer: Json };

export interface SessionOptions extends TestOptions {
  /** Where evaluations and the cache are kept. Default `.graph/evaluations`. */
  folder?: string;
  /** False neither reads nor writes the cache. */
  cache?: boolean;
  /** What is spent is added to its usage. No run is left in it. */
  store?: Store;
  /** Stops it at once. The next session of the file and `purpose` goes on under the same limits. */
  signal?: AbortSignal;
  /** A search's runs are not listed, and are removed when it ends. Default `eval`. */
  purpose?: "eval" | "tune";
}

/** Runs rows under one cache and one set of limits. */
export interface Session {
  /** That of its stored evaluation. */
  readonly id: string;
  /** Runs each row `repeat` times, with several variants in turn, and gives each result as it comes. */
  run(variants: Variant | readonly Variant[], rows: readonly Row[]): AsyncIterable<VariantResult>;
  /**
   * Runs a graph that is not scored, under the same cache and limits, and gives its output or throws its error.
   * Another `sample` gets another answer to the same input.
   */
  ask(graph: Graph, input: Json, options?: { model?: string; sample?: number }): Promise<Json>;
  /** Those of a row's run, less the scripted ones. */
  exchanges(runId: string): Promise<Exchange[]>;
  readonly spent: Readonly<Spent>;
  /** The USD that all its priced calls would have cost with no cache. */
  readonly uncachedCost: number;
  /** What was spent before a kill, if this goes on from one. It counts against the limits too. */
  readonly earlier: Spent | undefined;
  /** The limits have stopped a row. */
  readonly isIncomplete: boolean;
  close(): Promise<void>;
}
