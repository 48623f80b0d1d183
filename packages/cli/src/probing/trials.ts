import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { createRuntime, type JsonObject, load, type RunEvent, type RunResult } from "@graph/runtime";
import { type ErrorInfo, GraphError } from "@graph/spec/errors";
import { factsOf, type ModelEntry, priceOf, roundAmount, termsOf, worstCall } from "@graph/spec/plan";
import { extensions } from "../running/extensions.ts";
import { PARCEL_TOOL } from "./parcel.ts";
import type { Subject } from "./subject.ts";

export interface Terms {
  /** USD. It holds only for a model with a price, which `needsPrice` insists on. */
  maxCost: number;
  needsPrice: boolean;
  /** For one trial. */
  timeoutSeconds: number;
  signal: AbortSignal;
}

/** What came of one small graph. */
export interface Trial {
  error?: ErrorInfo;
  output?: unknown;
  events: RunEvent[];
  /** A request was refused, and the provider sent it again in a plainer form. */
  wasSimplified: boolean;
}

export interface Spent {
  modelCalls: number;
  inputTokens: number;
  outputTokens: number;
  /** USD. Null if the model has no price. */
  cost: number | null;
  /** The worst case of the calls that reported no usage. */
  unreported: { calls: number; tokens: number; cost: number };
}

const MOST_TOKENS = 100_000;
/** A run would sit out a rate limit for ten minutes. */
const LONGEST_WAIT_MS = 10_000;
const RESPONSES = "undici:request:headers";

/** The cap that holds with or without a price. A model whose reasoning has no limit reserves its whole context. */
export function tokenCapOf(entry: ModelEntry): number {
  const { thinksWithoutLimit, context = 0 } = factsOf(entry);
  return MOST_TOKENS + (thinksWithoutLimit ? context : 0);
}

/**
 * Reasoning that has no limit reserves more than the usual cap. Unless the user set the cap, one call's reasoning comes
 * on top of it, and no try starts once `maxCost` is spent.
 */
export function costCapOf(entry: ModelEntry, { models }: Subject, terms: Omit<Terms, "signal">): number {
  if (terms.needsPrice || !factsOf(entry).thinksWithoutLimit) return terms.maxCost;
  const { cost } = worstCall(termsOf(entry, models), {
    input: 0,
    maxTokens: 1,
    mayCache: false,
    mayHaveAudio: false,
  });
  return roundAmount(terms.maxCost + (Number.isFinite(cost) ? cost : 0));
}

/** Runs graphs of one agent on the model, one after another, and under one cap. */
export class Trials {
  readonly spent: Spent;
  readonly #subject: Subject;
  readonly #terms: Terms;

  constructor(subject: Subject, terms: Terms) {
    this.#subject = subject;
    this.#terms = terms;
    const cost = priceOf(subject.entry, subject.models) ? 0 : null;
    if (cost === null && terms.needsPrice) {
      throw new GraphError(
        "unpriced-model",
        `--max-cost cannot hold for a model that has no price. Leave it out, or give the model a "price" in a graph's "models".`,
      );
    }
    this.spent = {
      modelCalls: 0,
      inputTokens: 0,
      outputTokens: 0,
      cost,
      unreported: { calls: 0, tokens: 0, cost: 0 },
    };
  }

  async run(agent: JsonObject, entry: ModelEntry): Promise<Trial> {
    const { alias, models, dir } = this.#subject;
    const { inputTokens, outputTokens, cost, unreported } = this.spent;
    // Another provider for the same model may have no price.
    const hasCostCap = this.#terms.needsPrice || priceOf(entry, models) !== undefined;
    const used = (cost ?? 0) + unreported.cost;
    const limits = {
      maxTokens: tokenCapOf(entry) - inputTokens - outputTokens - unreported.tokens,
      ...(hasCostCap && { maxCost: costCapOf(entry, this.#subject, this.#terms) - used }),
    };
    if (used > this.#terms.maxCost || Object.values(limits).some((left) => left <= 0))
      return {
        error: { code: "budget-exceeded", message: "The cap is spent." },
        events: [],
        wasSimplified: false,
      };
    const nodes = { probe: { type: "agent", ...agent } };
    const { plan } = await load({
      graph: 1,
      name: "probe",
      input: {},
      tools: { [PARCEL_TOOL.name]: {} },
      nodes,
    });
    const graph = { plan: { ...plan, models: { ...models, [alias]: entry } }, dir };

    const events: RunEvent[] = [];
    const giveUp = new AbortController();
    const { timeoutSeconds } = this.#terms;
    const late = {
      code: "timeout",
      message: `No answer was complete after ${timeoutSeconds} s. --timeout gives it longer.`,
    };
    const timer = setTimeout(() => giveUp.abort(late), Math.min(timeoutSeconds * 1000, 2 ** 31 - 1));
    const onEvent = (event: RunEvent): void => {
      events.push(event);
      if (event.event === "model_error" && isHopeless(events)) giveUp.abort(event.error);
    };
    let refusals = 0;
    const onResponse = (message: unknown): void => {
      if (Object(message).response?.statusCode >= 400) refusals++;
    };
    // A runtime of its own, since providers remember what a server has refused.
    const runtime = createRuntime({ ...extensions(), tools: [PARCEL_TOOL] });
    const signal = AbortSignal.any([this.#terms.signal, giveUp.signal]);
    subscribe(RESPONSES, onResponse);
    try {
      const result = await runtime.run(graph, {}, { model: alias, limits, signal, onEvent });
      this.#count(result);
      const stopped = this.#terms.signal.aborted
        ? { code: "interrupted", message: "Stopped." }
        : giveUp.signal.reason;
      const error = result.status === "cancelled" ? stopped : (result.error ?? undefined);
      const wasSimplified = refusals > events.filter(({ event }) => event === "model_error").length;
      return { error, output: result.output, events, wasSimplified };
    } catch (error) {
      // A plugin or a provider that is missing stops a run before it begins.
      if (!GraphError.is(error)) throw error;
      return { error: error.toJSON(), events, wasSimplified: false };
    } finally {
      clearTimeout(timer);
      unsubscribe(RESPONSES, onResponse);
      await runtime.close();
    }
  }

  #count({ usage }: RunResult): void {
    const { spent } = this;
    for (const key of ["modelCalls", "inputTokens", "outputTokens"] as const) spent[key] += usage[key];
    if (spent.cost !== null) spent.cost = usage.cost === null ? null : roundAmount(spent.cost + usage.cost);
    for (const key of ["calls", "tokens", "cost"] as const)
      spent.unreported[key] = roundAmount(spent.unreported[key] + (usage.unreported?.[key] ?? 0));
  }
}

/** A short rate limit is waited out, and any other failure gets one more try. */
function isHopeless(events: readonly RunEvent[]): boolean {
  const resent = events.flatMap((event) =>
    event.event === "model_error" && event.retryInMs !== undefined ? event : [],
  );
  const waitMs = resent.reduce((sum, { retryInMs = 0 }) => sum + retryInMs, 0);
  return waitMs > LONGEST_WAIT_MS || resent.filter(({ error }) => error.code !== "rate-limited").length > 1;
}
