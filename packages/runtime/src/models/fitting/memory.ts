import type { ModelReplyEvent } from "../../events.ts";
import type { Records } from "../../scheduler/records.ts";
import { type Gauge, gaugeOf } from "./estimate.ts";
import type { Fit } from "./fit.ts";

/** What a conversation has found out about one model, and what has given way for it. */
export type Memory = {
  fit?: Fit;
  /** From a refusal. It holds for as long as the graph gives the model the context `instead`, or none. */
  learnt?: { context: number; instead?: number };
  gauge?: Gauge;
};

/** The value of a `step` in which a conversation gave way or was refused. */
export type FitStep = Pick<Memory, "fit" | "learnt"> & {
  /** The model, as in `Sent`. */
  to: string;
  /** Where the conversation's own turns began. With another, the places in `fit` mean something else. */
  base: number;
  /** The extra call that this took. */
  spent?: "summaries" | "resends";
};

/** Follows the name of a call that was refused for its length, in the step after which it is sent again. */
export const REFUSED = "/refused";

/** A handler's own steps are named `step:NAME#N`, and so are never taken for these. */
export const isFitStep = (call: string): boolean => /(^|\/)fit\d+$/.test(call) || call.endsWith(REFUSED);

export function noteReply(memories: Map<string, Memory>, { sent, usage }: ModelReplyEvent): void {
  const gauge = gaugeOf(sent?.tokens, usage?.inputTokens);
  if (sent && gauge) memories.set(sent.to, { ...memories.get(sent.to), gauge });
}

export function noteStep(memories: Map<string, Memory>, { to, fit, learnt }: Omit<FitStep, "base">): void {
  memories.set(to, { ...memories.get(to), ...(fit && { fit }), ...(learnt && { learnt }) });
}

/** By model, what the records of one conversation have. */
export function recall(records: Records, prefix: string, base: number): Map<string, Memory> {
  const memories = new Map<string, Memory>();
  for (const record of records.all()) {
    if (!record.call.startsWith(prefix)) continue;
    if (record.event === "model_reply") noteReply(memories, record);
    else if (record.event === "step" && isFitStep(record.call)) {
      const step = record.value as FitStep;
      noteStep(memories, step.base === base ? step : { ...step, fit: undefined });
    }
  }
  return memories;
}
