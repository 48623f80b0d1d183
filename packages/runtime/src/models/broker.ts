import type { Share } from "../budgets/share.ts";
import type { ModelCallEvent, ModelErrorEvent, ModelReplyEvent } from "../events.ts";
import type { Job } from "../jobs/job.ts";
import type { Connector } from "./connect.ts";
import type { Caller } from "./pace/sender.ts";
import type { Prepared } from "./reservation.ts";
import type { Received } from "./stream.ts";
import type { Target } from "./target.ts";

type Settled<Event> = Omit<Event, "at" | "node" | "task" | "call" | "model">;
export type CallOutcome = Settled<ModelReplyEvent> | Settled<ModelErrorEvent>;

/**
 * Stands between a scripted run and real models, so that evaluations can cache and cap the calls of many runs.
 * With one, the nodes that the script leaves out call their models.
 */
export interface Broker extends Connector {
  open(job: Job, target: Target, prepared: Prepared): Promise<BrokeredCall>;
}

/** One call, which may take several requests. Each goes through `takeShare`, `receive` and `settle`. */
export interface BrokeredCall extends Pick<Caller, "clock" | "pace"> {
  /** In place of the namespace's budget. */
  takeShare(onWait: () => void): Promise<Share | undefined>;
  /** `send` makes the request, unless the broker has its answer. */
  receive(opening: ModelCallEvent, send: () => Promise<Received>): Promise<Received>;
  /** Gives what to record. */
  settle(outcome: CallOutcome): Promise<CallOutcome>;
  /** Called however the call ends. */
  end(): void;
}
