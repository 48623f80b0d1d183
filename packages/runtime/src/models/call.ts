import { type ErrorInfo, errorInfo, GraphError } from "@graph/spec/errors";
import type { ModelErrorEvent, ModelReplyEvent } from "../events.ts";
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

/** The journalled reply to a call, from the first of `models` that gives one. */
export async function callModel(
  job: Job,
  turn: string,
  models: readonly (string | undefined)[],
  questionFor: (model: string) => Question,
  keepsCutText: boolean = false,
): Promise<ModelReplyEvent> {
  const { records } = job.visit;
  const calls = models.map((_, position) => (position === 0 ? turn : `${turn}~${position}`));
  const finished = calls.map((call) => records.get("model_reply", call)).find(Boolean);
  if (finished) return finished;

  const failures: ErrorInfo[] = [];
  for (const [position, call] of calls.entries()) {
    const earlier = records.get("model_error", call);
    try {
      if (earlier && earlier.retryInMs === undefined)
        throw new GraphError(earlier.error.code, earlier.error.message);
      return await job.busy(async () => {
        const target = await resolveTarget(job, models[position]);
        const request = {
          ...target.connection,
          ...hideInQuestion(questionFor(target.name), job.services.environment),
        };
        const sender = new Sender({
          clock: job.services.clock,
          signal: job.signal,
          pace: target.pace,
          hasFallback: position < models.length - 1,
          setQueued: (isQueued) => job.countSlots(isQueued ? 1 : -1, 0),
        });
        return sendUntilTaken(job, call, target, request, { sender, keepsCutText });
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

interface Sending {
  sender: Sender;
  keepsCutText: boolean;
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
    const next = job.services.mock?.take(job.visit);
    sender.sent();
    const received = await receive(
      job,
      target.provider ?? mockProvider(job.visit.path, job.services.clock, next?.answer),
      request,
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
  { sender, keepsCutText }: Sending,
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
      job.warn(failure.code, environment.hide(failure.message));
    }
    return { event: "model_reply", parts, reason, ...billed };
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
