import type { RunResult, RunStatus, Wait } from "@graph/runtime";
import type { Diagnostic, JsonObject, Plan } from "@graph/spec";

// What the server sends, as far as the page reads it.

export interface FileRow {
  path: string;
  id: string;
  format: string;
  name: string;
  description?: string;
  valid: boolean;
  errors: number;
  warnings: number;
  nodes: number;
  revision: string;
  updatedAt: number;
}

export interface GraphFile extends FileRow {
  text: string;
  diagnostics: Diagnostic[];
  references: Record<string, string | null>;
}

export interface Checked {
  diagnostics: Diagnostic[];
  plan?: Plan | null;
  mockFile?: string | null;
}

export type Mode = "real" | "mock" | "dry";

export interface RunRow {
  id: string;
  graph: string;
  status: RunStatus;
  createdAt: number;
  updatedAt: number;
  wakeAt?: number;
  path?: string;
  mode: Mode;
  forkOf?: string;
}

export interface Run extends Omit<RunResult, "id">, RunRow {
  input: JsonObject;
  /** The output as text, once it is ok. */
  answer?: string;
}

export interface OpenWait extends Wait {
  run: string;
  graph: string;
  since: number;
}

export interface Components {
  slots: Record<string, { active: string; available: { alias: string; description: string }[] }>;
  presets: Record<string, Record<string, string>>;
  graphs: { active: string | null };
}
