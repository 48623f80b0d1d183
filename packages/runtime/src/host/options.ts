import type { RunSummary } from "../runs/namespaces.ts";
import type { DriveOptions } from "../runs/options.ts";

/** `env` and `onEvent` are for the runs that the host takes up. */
export interface HostOptions extends Omit<DriveOptions, "signal"> {
  /** The most runs that it works on at once. Paused ones do not count. Default 1,000. */
  maxRuns?: number;
  /** How often to look for runs whose holder has died. Default 1. */
  sweepSeconds?: number;
  /** Prunes the runs that ended longer ago than this, such as `30d`. Default: it prunes none. */
  retain?: string;
  /** Which runs to take up and to prune, in a store that other programs use too. Default: all. */
  accepts?(run: RunSummary): boolean;
  /** Hears of runs that were interrupted, cannot go on here, or were given up. Default: `console.warn`. */
  onWarning?(message: string): void;
  /** False lets the process exit while the host is idle. */
  keepAlive?: boolean;
}

export interface WaitOptions {
  /** Default `pause`, which an end counts as too. With `end` it stays through waits for people and long delays. */
  until?: "pause" | "end";
  /** Stops the waiting, and not the run. */
  signal?: AbortSignal;
}

export interface FollowOptions extends WaitOptions {
  /** Leaves out this many stored events from the start. */
  after?: number;
}

export const HOST_OPTIONS: readonly (keyof HostOptions)[] = [
  "maxRuns",
  "sweepSeconds",
  "retain",
  "accepts",
  "onWarning",
  "keepAlive",
  "env",
  "onEvent",
];
