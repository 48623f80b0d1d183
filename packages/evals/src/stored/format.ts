import { createHash } from "node:crypto";
import { join } from "node:path";
import type { JournalEvent } from "@graph/runtime";
import type { NewRun } from "@graph/runtime/internal/evaluations";
import type { Json, JsonObject } from "@graph/spec/json";
import type { Evaluation, RowResult } from "../types.ts";

// Under `.graph/evaluations`, `cache/` has the replies, and each evaluation has a folder that is named by its id.

export const STORED_VERSION = 1;
export const DEFAULT_FOLDER: string = join(".graph", "evaluations");

/** The files of one evaluation. */
export const FILES = {
  header: "evaluation.json",
  /** A `StoredRow` on each line, in the order that they ended. */
  rows: "rows.jsonl",
  /** A `StoredRun` on each line. A run's id is its line's place. */
  runs: "runs.jsonl",
  /** What was sent to models, and what it cost. */
  ledger: "ledger.jsonl",
  plans: "plans",
  /** With no cache, the replies that it would need to go on after a kill. */
  replies: "replies",
} as const;

export interface Header extends Pick<Evaluation, "name" | "repeat" | "require" | "limits"> {
  version: number;
  id: string;
  /** The absolute path of the `*.eval.yaml`. */
  file: string;
  purpose: "eval" | "tune";
  usesCache: boolean;
  startedAt: number;
  /** Absent while it runs, and after it was killed. */
  endedAt?: number;
  /** Its limits stopped some rows. */
  isIncomplete?: boolean;
  rows: number;
  scores: string[];
  variants: StoredVariant[];
}

export interface StoredVariant {
  name: string;
  /** The graph's name, its file, and the hash of its plan, as a stored run has them. */
  graph: string;
  file?: string;
  planHash: string;
  /** By which a forecast tells whether the graph has been edited since. */
  version: string;
  model?: string;
  vars?: JsonObject;
}

export interface StoredRow extends Omit<RowResult, "output"> {
  variant: string;
}

export interface StoredRun {
  values: JsonObject;
  input?: Json;
  output?: Json;
  /** Absent if the run was refused before it began. */
  run?: NewRun;
  events: JournalEvent[];
}

export const hashOf = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 32);

/** They sort by time. */
export const newId = (): string =>
  `${new Date().toISOString().replace(/\D/g, "")}-${crypto.randomUUID().slice(0, 6)}`;

export const isId = (text: string): boolean => /^\d{17}-[\da-f]{6}$/.test(text);
