import { type ErrorInfo, errorInfo, GraphError } from "@graph/spec/errors";
import type { ModelErrorEvent, ModelReplyEvent, Sent } from "../events.ts";
import type { ModelRequest, ProviderErrorOptions } from "../extensions/provider.ts";
import type { Job } from "../jobs/job.ts";
import { mockProvider } from "../mock/provider.ts";
import { costOf, worstCase } from "./cost.ts";
import { hideInQuestion, type Question } from "./outgoing.ts";
import { Sender } from "./pace/sender.ts";
import { type Received, receive } from "./stream.ts";
import { resolveTarget, type Target } from "./target.ts";
import { textOf, toolCallsOf } from "./transcript.ts";

const NOTHING_USED = { inputTokens: 0, outputTokens: 0 };

export interface SendOptions {
  keepsCutText?: boolean;
  /** Its reply is for the runtime: it is not streamed, and takes no answer from a mock script. */
  isAside?: boolean;
  /** What to record of the request, with its reply. */
  describe?(hasOpaque: boolean): Sent | undefined;
}

/** Makes one journalled call to the model that is being asked. */
export type Send = (call: string, question: Question, options: SendOptions) => Promise<ModelReplyEvent>;

/** Gets one turn's reply from a model, with as many calls as that takes. */
export interface Asker {
  /** The name of the call that has the reply, if any does. */
  keyOf(call: string): string;
  ask(call: string, target: Target, send: Send): Promise<ModelReplyEvent>;
}

/** The journalled reply to a call, from the first of `models` that gives one. */
export async function callModel(
  job: Job,
  turn: string,
  models: readonly (string | undefined)[],
  asker: Asker,
): Promise<ModelReplyEvent> {
  const { records } = job.visit;
  const calls = models.map((_, position) => (position === 0 ? turn : `${turn}~${position}`));
  const finished = calls.map((call) => records.get("model_reply", asker.keyOf(call))).find(Boolean);
  if (finished) return finished;

  const failures: ErrorInfo[] = [];
  for (const [position, call] of calls.entries()) {
    try {
      return await job.busy(async () => {
        const target = await resolveTarget(job, models[position]);
        return asker.ask(call, target, sendTo(job, target, position < models.length - 1));
      });
    } catch (error) {
      if (!job.isLive || job.budgetError || models.length === 1) throw error;
      const { code, message } = errorInfo(error, "model-failed");
      failures.push({ code, message: `${models[position] ?? "No model"}: ${message}` });
    }
  }
  const messages = failures.map(({ message }) => message).join("\n");
  throw new GraphError(failures.at(-1)?.code ?? "model-failed", `Every model failed.\n${messages}`);
}

function sendTo(job: Job, target: Target, hasFallback: boolean): Send {
  return async (call, question, options) => {
    const { records } = job.visit;
    const finished = records.get("model_reply", call);
    if (finished) return finished;
    const earlier = records.get("model_error", call);
    if (earlier && earlier.retryInMs === undefined)
      throw new GraphError(earlier.error.code, earlier.error.message);
    const request = { ...target.connection, ...hideInQuestion(question, job.services.environment) };
    const sender = new Sender({
      clock: job.services.clock,
      signal: job.signal,
      pace: target.pace,
      hasFallback,
      setQueued: (isQueued) => job.countSlots(isQueued ? 1 : -1, 0),
    });
    return sendUntilTaken(job, call, target, request, { ...options, sender });
  };
}

interface Sending extends SendOptions {
  sender: Sender;
}

async function sendUntilTaken(
  job: Job,
  call: string,
  target: Target,
  request: ModelRequest,
  sending: Sending,
): Promise<ModelReplyEvent> {
  const { sender } = sending;
  const reserved = worstCase(request, target.price);
  const { name: model, sentTo } = target;
  const opening = { event: "model_call", call, model, ...(sentTo && { sentTo }), reserved } as const;
  const send = async (): Promise<ModelReplyEvent | ModelErrorEvent> => {
    const next = sending.isAside ? undefined : job.services.mock?.take(job.visit);
    sender.sent();
    const received = await receive(
      job,
      target.provider ?? mockProvider(job.visit.path, job.services.clock, next?.answer),
      request,
      sending.isAside,
    );
    const outcome = settle(job, received, target, request, sending);
    await job.record({ ...outcome, call, model, ...(next && { scripted: next.position }) });
    return job.visit.records.get(outcome.event, call) as ModelReplyEvent | ModelErrorEvent;
  };
  for (;;) {
    // Before the slot, so that a call which waits for its model holds neither a slot nor any of the budget.
    await sender.turn();
    let isOutOfTurn = false;
    const isWithdrawn = (): boolean => {
      isOutOfTurn = !sender.confirm();
      return isOutOfTurn;
    };
    const outcome = await job.admission.run(job, send, opening, isWithdrawn).catch((error: unknown) => {
      if (!isOutOfTurn || !job.isLive) throw error;
    });
    if (!outcome) continue;
    if (outcome.event === "model_reply") return outcome;
    if (outcome.retryInMs === undefined) throw new GraphError(outcome.error.code, outcome.error.message);
  }
}

type Settled<Event> = Omit<Event, "at" | "node" | "task" | "call" | "model">;

function settle(
  job: Job,
  received: Received,
  target: Target,
  request: ModelRequest,
  { sender, keepsCutText, isAside, describe }: Sending,
): Settled<ModelReplyEvent> | Settled<ModelErrorEvent> {
  const { parts, began, finish, error } = received;
  const { environment } = job.services;
  if (began) sender.answered();
  if (finish) {
    const { reason, usage, detail } = finish;
    const billed = { ...(usage && { usage }), cost: costOf(usage ?? NOTHING_USED, target.price) };
    const failure = failureOf(reason, request, detail ? ` ${detail}` : "");
    if (failure) {
      const isText = textOf(parts) !== "" && toolCallsOf(parts).length === 0;
      if (!(keepsCutText && reason === "length" && isText))
        return { event: "model_error", error: environment.hide(failure), ...billed };
      if (!isAside) job.warn(failure.code, environment.hide(failure.message));
    }
    const sent = describe?.(parts.some(({ type }) => type === "opaque"));
    return { event: "model_reply", parts, reason, ...billed, ...(sent && { sent }) };
  }

  const info = environment.hide(errorInfo(error, codeOf(error)));
  const { retryable, retryAfterMs, unbilled } = (began ? {} : (error ?? {})) as ProviderErrorOptions;
  const retryInMs = began ? undefined : sender.failed({ ...info, retryable, retryAfterMs });
  const failed = {
    event: "model_error",
    error: info,
    cost: 0,
    ...(retryInMs !== undefined && { retryInMs }),
  } as const;
  // What may have cost something keeps its reservation.
  if (!(unbilled ?? retryable)) return failed;
  return { ...failed, usage: NOTHING_USED, ...(retryable && { turnedAway: true }) };
}

/** A plugin may import only types, so any error can bring a code in our form. A system's, such as ECONNRESET, is not one. */
function codeOf(error: unknown): string {
  const { code } = (error ?? {}) as { code?: unknown };
  return typeof code === "string" && /^[a-z]+-[a-z-]+$/.test(code) ? code : "model-failed";
}

function failureOf(reason: string, { maxTokens }: ModelRequest, detail: string): ErrorInfo | undefined {
  if (reason === "refusal")
    return { code: "model-refused", message: `The model refused to answer.${detail}` };
  if (reason === "error")
    return { code: "model-failed", message: `The model could not finish its answer.${detail}` };
  if (reason !== "length") return undefined;
  return {
    code: "answer-cut",
    message: `The answer was cut off. Raise max_tokens (now ${maxTokens}), or ask for less.${detail === " length" ? "" : detail}`,
  };
}
