import type { RunEvent } from "@graph/runtime";
import { duration, excerpt, spent, timestamp, used } from "./format.ts";

export interface Description {
  /** What happened, in a few words. */
  summary: string;
  /** The prompt, result or message that goes with it. */
  detail?: unknown;
}

export function nodeOf(event: RunEvent): string | undefined {
  return "node" in event ? event.node : undefined;
}

function speakerOf({ model, scripted, isMock }: { model: string; scripted?: number; isMock?: true }): string {
  if (scripted !== undefined) return "the mock script";
  return isMock ? "a placeholder" : model;
}

/** Undefined for bookkeeping that tells a reader nothing. */
export function describeEvent(event: RunEvent): Description | undefined {
  switch (event.event) {
    case "run_start":
      return { summary: event.forkOf ? `forked from ${event.forkOf}` : "started", detail: event.input };
    case "run_resume":
      return { summary: "resumed", detail: event.set };
    case "run_pause":
      return { summary: "paused" };
    case "run_end":
      return { summary: `ended: ${event.status}` };
    case "cancel":
      return { summary: "cancel received" };
    case "out_of_time":
      return { summary: "out of time" };
    case "start":
      return { summary: event.visit > 1 ? `started, visit ${event.visit}` : "started" };
    case "prompt":
      return {
        summary: "prompt",
        detail: event.system ? `${event.text}\n\n[system] ${event.system}` : event.text,
      };
    case "model_reply": {
      const { cost, isMock } = event;
      const usage = isMock ? undefined : event.usage;
      if (event.usage?.media || event.made || event.job !== undefined) {
        const did = event.made
          ? `made ${event.made.name}`
          : event.job === undefined
            ? "transcribed"
            : "began";
        return {
          summary: `${speakerOf(event)} ${did}${usage?.media ? ` (${used(usage.media, cost)})` : ""}`,
        };
      }
      const did = /\/summary\+\d+$/.test(event.call) ? "summarised earlier turns" : "replied";
      return { summary: `${speakerOf(event)} ${did}${usage ? ` (${spent({ ...usage, cost })})` : ""}` };
    }
    case "model_error": {
      const again = event.retryInMs === undefined ? "" : `, trying again in ${duration(event.retryInMs)}`;
      return { summary: `${speakerOf(event)} failed${again}`, detail: event.error.message };
    }
    case "tool_call":
      return { summary: `calls ${event.tool}`, detail: event.args };
    case "tool_progress": {
      const { progress, total, message } = event;
      const amount = progress !== undefined && (total === undefined ? `${progress}` : `${progress}/${total}`);
      return { summary: [`${event.tool}:`, amount, message && excerpt(message)].filter(Boolean).join(" ") };
    }
    case "tool_result":
      return {
        summary: `${event.tool} ${event.error ? "failed" : "gave"}`,
        detail: event.error?.message ?? event.value,
      };
    case "step":
      return describeFitting(event) ?? { summary: `step ${event.call}`, detail: event.value };
    case "wait":
      return { summary: `waits (${event.id})`, detail: event.prompt };
    case "receiving":
      return { summary: `waits for the signal ${event.signal}` };
    case "answer":
      return { summary: "answered", detail: event.value };
    case "result":
      return { summary: "result", detail: event.value };
    case "done":
      return { summary: event.choice === undefined ? "done" : `done, chose ${event.choice}` };
    case "failure":
      return { summary: "failed", detail: event.error.message };
    case "retry":
      return { summary: `retrying, attempt ${event.attempt}` };
    case "delay":
      return { summary: `delayed until ${timestamp(event.until)}` };
    case "queued":
      return { summary: "waits its turn" };
    case "skipped":
      return { summary: event.reason === undefined ? "skipped" : `skipped: ${event.reason}` };
    case "aborted":
      return { summary: event.event };
    case "routed":
      return { summary: `failure goes to ${event.to.join(", ")}` };
    case "control":
      return { summary: `loops back to ${event.to}` };
    default:
      return undefined;
  }
}

/** The steps in which a conversation is kept within its model's context. */
function describeFitting({ call, value }: Extract<RunEvent, { event: "step" }>): Description | undefined {
  if (call.startsWith("step:") || !/(^|\/)(fit\d+|refused)$/.test(call)) return undefined;
  const { fit, learnt, spent } = value as {
    fit?: { summary?: { text: string } };
    learnt?: { context: number };
    spent?: string;
  };
  if (!fit) return { summary: `takes the context to be ${learnt?.context} tokens` };
  return spent && fit.summary
    ? { summary: "goes on from a summary", detail: fit.summary.text }
    : { summary: "sends less of its earlier turns" };
}
