import type { Batch, WorkInput, WorkResult } from "../protocol.ts";
import type { DriverHooks } from "./driver.ts";

/**
 * When the workflow should continue as new, by how full its history is. "when-idle": at a moment when no activity is
 * running. "drain": it starts no more. "now": as soon as no call is in flight, and other running work is done again.
 */
export type ContinueAsNew = "no" | "when-idle" | "drain" | "now";

/** All that the coordinator needs from Temporal. Tests have one that loses and delays activities at random. */
export interface WorkflowContext
  extends Pick<DriverHooks, "clock" | "afterTurn" | "inbox" | "reducer" | "check" | "schedule"> {
  /** How long workers need to report after an outage. */
  readonly graceMs: number;
  /** Waits out any fault that can pass. Rejects if the journal has other events in their place. */
  store(batches: readonly Batch[]): Promise<void>;
  nextTicket(): number;
  /** Starts the activity. Its result never rejects, and after `cancel` comes once the work has stopped. */
  startWork(input: WorkInput): { result: Promise<WorkResult>; cancel(): void };
  continueAsNew(): ContinueAsNew;
}
