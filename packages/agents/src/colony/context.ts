import type { ErrorInfo } from "@graph/spec/errors";
import type { Catalog } from "../folders/catalog.ts";
import type { KeptRuns } from "../sources/kept-runs.ts";
import type { Watchers } from "../sources/upkeep.ts";
import type { Recovery, Verdict } from "./recovery.ts";

export interface TurnContext {
  /** The folder that the config's paths start from. */
  dir: string;
  catalog: Catalog;
  keptRuns: KeptRuns;
  watchersOf(folder: string): Watchers;
  recovery: Recovery;
  isOnCycle(): boolean;
  /** Reports finished files, so that the agents which watch their folders need not wait for them to settle. */
  published(paths: string[]): void;
  /** Reports an input that is being written again, and so has to settle first. */
  unsettled(path: string): void;
  /** Milliseconds since the epoch, and never the same twice. */
  nextTime(): number;
}

/** Why a turn was cancelled. The next turn answers the input of an interrupted one. That of a stopped one is dropped. */
type Reason = "interrupted" | "stopped";

export type Ending =
  | { kind: "answered"; text: string; run: string; isCut: boolean; isHushed?: boolean; files?: string[] }
  | { kind: Reason | "spent" | "empty" }
  | { kind: "failed"; verdict: Verdict; error: ErrorInfo; paths: string[] };
