import { type ErrorInfo, errorInfo, GraphError } from "@graph/spec/errors";
import { cappedBy } from "../budgets/capped.ts";
import type { Share } from "../budgets/share.ts";
import type { ModelCallEvent, ModelErrorEvent, ModelReplyEvent } from "../events.ts";
import type { ProviderErrorOptions } from "../extensions/provider.ts";
import type { Job } from "../jobs/job.ts";
import type { Broker, BrokeredCall, CallOutcome } from "./broker.ts";
import { billFor, billForInput } from "./cost.ts";
import { chatExchange, type Exchange, type Lowering, type SendOptions } from "./exchange.ts";
import { unpricedTier } from "./failures.ts";
import type { Question } from "./outgoing.ts";
import { Sender } from "./pace/sender.ts";
import type { Received } from "./stream.ts";
import { isCapped, resolveTarget, type Target } from "./target.ts";
import { textOf, toolCallsOf } from "./transcript.ts";

const NOTHING_USED = { inputTokens: 0, outputTokens: 0 };

/** Makes one journalled call to the model that is being asked. */
export type Send = (call: string, question: Question, options: SendOptions) => Promise<ModelReplyEvent>;

/** Gets one turn's reply from a model, with as many calls as that takes. */
export interface Asker {
  /** The name of the call that has the reply, if any does. */
  keyOf(call: string): string;
  ask(call: string, target: Target, send: Send): Promise<ModelReplyEvent>;
}

/** The journalled reply to a call, from the first of `models` that gives one. */
export function callModel(
  job: Job,
  turn: string,
  models: readonly (string | undefined)[],
  asker: Asker,
): Promise<ModelReplyEvent> {
  const ask = async (
    call: string,
    model: string | undefined,
    hasFallback: boolean,
  ): Promise<ModelReplyEvent> => {
    const target = await resolveTarget(job, model);
    return asker.ask(call, target, (each, question, options) =>
      sendCall(job, each, target, hasFallback, () => chatExchange(job, target, question, options)),
    );
  };
  return firstReply(job, turn, models, ask, (call) => asker.keyOf(call));
}

/** Asks each of `models` in turn, unless one has replied already. */
export async function firstReply(
  job: Job,
  turn: string,
  models: readonly (string | undefined)[],
  ask: (call: string, model: string | undefined, hasFallback: boolean) => Promise<ModelReplyEvent>,
  keyOf: Asker["keyOf"] = (call) => call,
): Promise<ModelReplyEvent> {
  const { records } = job.visit;
  const calls = models.map((_, position) => (position === 0 ? turn : `${turn}~${position}`));
  const finished = calls.map((call) => records.get("model_reply", keyOf(call))).find(Boolean);
  if (finished) return finished;

  const failures: ErrorInfo[] = [];
  for (const [position, call] of calls.entries()) {
    try {
      return await job.busy(() => ask(call, models[position], position < models.length - 1));
    } catch (error) {
      if (!job.isLive || job.budgetError || models.length === 1) throw error;
      const { code, message } = errorInfo(error, "model-failed");
      failures.push({ code, message: `${models[position] ?? "No model"}: ${message}` });
    }
  }
  const messages = failures.map(({ message }) => message).join("\n");
  throw new GraphError(failures.at(-1)?.code ?? "model-failed", `Every model failed.\n${messages}`);
}

/** Makes one journalled call, unless the visit has its outcome. */
export async function sendCall(
  job: Job,
  call: string,
  target: Target,
  hasFallback: boolean,
  open: () => Promise<Exchange>,
): Promise<ModelReplyEvent> {
  const { records } = job.visit;
  const finished = records.get("model_reply", call);
  if (finished) return finished;
  const earlier = records.get("model_error", call);
  if (earlier && earlier.retryInMs === undefined) throw thrownFor(job, earlier);
  const exchange = await open();
  const broker = job.services.extensions.broker as Broker | undefined;
  const brokered = broker && target.provider && (await broker.open(job, target, exchange.prepared));
  const sender = new Sender({
    clock: (brokered ?? job.services).clock,
    signal: job.signal,
    pace: (brokered ?? target).pace,
    hasFallback,
    setQueued: (isQueued) => job.countSlots(isQueued ? 1 : -1, 0),
  });
  return sendUntilTaken(job, call, target, { ...exchange, sender, brokered }).finally(() => {
    sender.release();
    brokered?.end();
  });
}

function thrownFor(job: Job, { error: { code, message } }: ModelErrorEvent): GraphError {
  const error = new GraphError(code, message);
  return code === "budget-exceeded" ? job.overspent(error) : error;
}

interface Sending extends Exchange {
  sender: Sender;
  brokered: BrokeredCall | undefined;
}

async function sendUntilTaken(
  job: Job,
  call: string,
  target: Target,
  sending: Sending,
): Promise<ModelReplyEvent> {
  const { prepared, sender, brokered } = sending;
  const { name: model, sentTo } = target;
  const mocked = target.provider ? undefined : ({ isMock: true } as const);
  const makes = job.visit.node.features.mediaWork?.kind;
  const opening = {
    event: "model_call",
    call,
    model,
    ...mocked,
    ...(sentTo && { sentTo }),
    ...(makes && { makes }),
    ...prepared.need,
  } as const;
  let resend: { isResend: true } | undefined;
  let isRecorded = false;
  const send = async (share: Share | undefined): Promise<ModelReplyEvent | ModelErrorEvent> => {
    const next = sending.isAside ? undefined : job.services.mock?.take(job.visit);
    const opened = job.visit.records.get("model_call", call) as ModelCallEvent;
    const { at: began, shrunk } = opened;
    sender.sent();
    const ask = (): Promise<Received> => sending.ask(opened, share, next?.answer);
    const received = await (brokered ? brokered.receive(opened, ask) : ask());
    const kept = sending.keep && (await sending.keep(received));
    const settled = {
      ...settle(job, received, target, { began, shrunk, advice: share?.advice }, sending),
      ...kept,
    };
    const outcome = brokered ? await brokered.settle(settled) : settled;
    isRecorded = job.isLive;
    await job.record({
      ...outcome,
      call,
      model,
      ...mocked,
      ...resend,
      ...(next && { scripted: next.position }),
    });
    return job.visit.records.get(outcome.event, call) as ModelReplyEvent | ModelErrorEvent;
  };
  for (;;) {
    // Before the slot, so that a call which waits for its model holds neither a slot nor any of the budget.
    await sender.turn();
    const share = await shareInTurn(job, call, target, sending);
    isRecorded = false;
    let isOutOfTurn = false;
    const isWithdrawn = (): boolean => {
      isOutOfTurn = !sender.confirm();
      return isOutOfTurn;
    };
    const outcome = await job.admission
      .run(job, () => send(share), { ...opening, ...share?.opening, ...resend }, isWithdrawn)
      .catch((error: unknown) => {
        if (!isOutOfTurn || !job.isLive) throw error;
      })
      .finally(() => share?.end(isRecorded));
    if (!outcome) continue;
    // The reply is in the journal, so a resume goes on from it.
    if ((outcome.cached ?? outcome).cost === null && (share?.name || isCapped(job, "maxCost")))
      throw job.overspent(unpricedTier(outcome, share?.name));
    if (outcome.event === "model_reply") return outcome;
    if (outcome.retryInMs === undefined) throw thrownFor(job, outcome);
    if (!outcome.usage) resend = { isResend: true };
  }
}

/** Reserves a request in its namespace's budget, if there is one. While it waits for room, others get its model's turn. */
async function shareInTurn(
  job: Job,
  call: string,
  target: Target,
  { prepared, sender, brokered }: Sending,
): Promise<Share | undefined> {
  let hasWaited = false;
  const onWait = (): void => {
    hasWaited = true;
    sender.release();
  };
  const share = brokered
    ? await brokered.takeShare(onWait)
    : await (await cappedBy(job))?.takeShare(job, call, target, prepared, onWait);
  try {
    if (hasWaited) await sender.turn();
  } catch (error) {
    share?.end(false);
    throw error;
  }
  return share;
}

function settle(
  job: Job,
  received: Received,
  target: Target,
  call: Lowering & { began: number },
  { prepared, sender, keepsCutText, isAside, describe, failureOf }: Sending,
): CallOutcome {
  const { parts, began, finish, inputUsage, error } = received;
  const { environment, clock } = job.services;
  if (began) sender.answered();
  if (finish) {
    const { reason, usage } = finish;
    const when = { began: call.began, ended: clock.now(), hasAudio: prepared.hasAudio };
    const billed = inputUsage ? billForInput(target, inputUsage, when) : billFor(target, usage, when);
    const failure = failureOf(finish, parts, call);
    if (failure) {
      const isText = textOf(parts) !== "" && toolCallsOf(parts).length === 0;
      if (!(keepsCutText && failure.code === "answer-cut" && isText))
        return { event: "model_error", error: environment.hide(failure), ...billed };
      if (!isAside) job.warn(failure.code, environment.hide(failure.message));
    }
    const sent = describe?.(parts.some(({ type }) => type === "opaque"));
    return { event: "model_reply", parts, reason, ...billed, ...(sent && { sent }) };
  }

  const info = environment.hide(errorInfo(error, codeOf(error)));
  const { retryable, retryAfterMs, unbilled } = (began ? {} : (error ?? {})) as ProviderErrorOptions;
  const retryInMs = began ? undefined : sender.failed({ ...info, retryable, retryAfterMs, unbilled });
  const failed = {
    event: "model_error",
    error: { ...info, message: sender.lastWord ?? info.message },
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
