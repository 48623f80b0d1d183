import type { Format } from "@graph/runtime";
import { InvalidArgumentError, Option } from "commander";

// Flags that several commands share, and the types that they parse to.

export const DEFAULT_STORE = ".graph/runs.db";
export const DEFAULT_STATE = ".graphloop/state.json";

/** The last four are LangGraph's. */
export const STREAM_MODES = ["tokens", "events", "values", "updates", "debug", "messages"] as const;

export interface JsonFlag {
  json?: boolean;
}

export interface StoreFlags extends JsonFlag {
  store: string;
  durability?: "process" | "power";
}

export interface TemporalFlags {
  temporal?: string;
  temporalNamespace?: string;
  taskQueue?: string;
}

export interface RuntimeFlags extends StoreFlags, TemporalFlags {
  /** No flag itself: other processes put runs in the store, so it is made at once. */
  isShared?: boolean;
  /** No flag itself. */
  isWorker?: boolean;
  mock?: string;
  dryRun?: boolean;
  quiet?: boolean;
  /** No flag itself: the graph's format as the flags have set it up, in place of its default. */
  format?: Format;
}

export interface DriveFlags extends RuntimeFlags {
  trace?: string;
  viz?: string;
  out?: string;
  cost?: boolean;
  stream?: (typeof STREAM_MODES)[number];
}

export const jsonOption = (): Option => new Option("--json", "print JSON, errors included");

export const dryRunOption = (): Option => new Option("--dry-run", "run no model, code, command or tool");

export const loopDesignerOptions = (): Option[] => [
  new Option("--preset <name>", "the components of a Loop Designer graph").choices([
    "default",
    "fast",
    "offline",
  ]),
  new Option("--shell", "let a Loop Designer graph's executor run any program"),
];

export const storeOptions = (): Option[] => [
  new Option("--store <path|url|memory>", "where runs are kept").default(DEFAULT_STORE).env("GRAPH_STORE"),
  jsonOption(),
];

export const temporalOptions = (): Option[] => [
  new Option("--temporal <address>", "run on this Temporal server, such as localhost:7233").env(
    "GRAPH_TEMPORAL",
  ),
  new Option("--temporal-namespace <name>", "Temporal's namespace (default: TEMPORAL_NAMESPACE, or default)"),
  new Option("--task-queue <name>", "Temporal's task queue (default: TEMPORAL_TASK_QUEUE, or graph)"),
];

export const runtimeOptions = (): Option[] => [
  new Option("--mock <file>", "answer from a JSON or YAML script, and call no model"),
  new Option(
    "--durability <level>",
    "what each step must survive: a killed process (default) or a power cut",
  ).choices(["process", "power"]),
  ...storeOptions(),
  ...temporalOptions(),
  new Option("-q, --quiet", "show no progress"),
];

export const driveOptions = (): Option[] => [
  ...runtimeOptions(),
  new Option("--out <dir>", "write the media in the output to this folder"),
  new Option("--trace <file>", "write the result and every event as JSON"),
  new Option("--viz <file>", "draw the path taken, as Markdown; bare Mermaid for a .mmd file"),
  new Option("--cost", "show tokens and cost by node"),
  new Option("--stream <mode>", "print the models' text (tokens), or JSON lines").choices(STREAM_MODES),
];

export function repeatable(flags: string, description: string): Option {
  return new Option(flags, `${description} (repeatable)`).argParser<string[]>((value, earlier = []) => [
    ...earlier,
    value,
  ]);
}

export function count(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number, from 1.");
}

export function atLeast(least: number): (text: string) => number {
  return (text) => {
    if (/^\d{1,9}(\.\d+)?$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`Give a number, from ${least}.`);
  };
}

export function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) < 65_536) return Number(text);
  throw new InvalidArgumentError("Give a number from 0 to 65535.");
}

export function percent(text: string): number {
  const value = /^\d+(\.\d+)?%?$/.test(text) ? Number.parseFloat(text) : Number.NaN;
  if (value <= 100) return value;
  throw new InvalidArgumentError("Give a number from 0 to 100.");
}

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** An age, or a date with or without a time of day. It is local time unless it has a zone. */
export function time(text: string): number {
  if (/^[\d.]+[smhd]$/.test(text)) return Date.now() - age(text);
  const [, day = "", rest = "T00:00"] = /^(\d{4}-\d\d-\d\d)([T ]\d\d:\d\d.*)?$/.exec(text) ?? [];
  const at = Date.parse(`${day}T${rest.slice(1)}`);
  // The parser takes 31 February for a day in March.
  if (!Number.isNaN(at) && new Date(day).toISOString().startsWith(day)) return at;
  throw new InvalidArgumentError(
    "Give an age such as 12h, or a time such as 2030-01-31 or 2030-01-31T14:00.",
  );
}

/** In milliseconds. The unit is required: a bare 30 that was meant as days would remove nearly everything. */
export function age(text: string): number {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?)([smhd])$/.exec(text) ?? [];
  const unitMs = UNIT_MS[unit];
  if (unitMs === undefined)
    throw new InvalidArgumentError("Give a number and a unit, such as 90m, 12h or 30d.");
  return Number(amount) * unitMs;
}

export function retention(text: string): string {
  if (age(text) >= 1000) return text;
  throw new InvalidArgumentError("Give at least 1s, so that a caller can read its run's result.");
}
