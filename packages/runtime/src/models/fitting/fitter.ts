import { GraphError } from "@graph/spec/errors";
import { canonicalJson } from "@graph/spec/json";
import { type ModelSettings, SUMMARY_TOKENS, worstCall } from "@graph/spec/plan";
import type { ModelReplyEvent } from "../../events.ts";
import type { Message } from "../../extensions/provider.ts";
import { fingerprint } from "../../fingerprint.ts";
import type { Job } from "../../jobs/job.ts";
import type { Asker, Send } from "../call.ts";
import { lowered } from "../reservation.ts";
import type { Target } from "../target.ts";
import { type Turn, textOf } from "../transcript.ts";
import { type Addressed, Composer, type Frame } from "./composer.ts";
import type { Dialogue } from "./dialogue.ts";
import { tokensIn, tokensOf } from "./estimate.ts";
import { Allowance } from "./extra-calls.ts";
import { type Fit, type Hide, WHOLE } from "./fit.ts";
import { giveWay, summaryRoom } from "./give-way.ts";
import { type FitStep, type Memory, noteReply, noteStep, REFUSED, recall } from "./memory.ts";
import { contextAfter, isHopeless } from "./refusal.ts";
import { Space } from "./space.ts";
import { type SummaryQuestion, squeeze, summaryQuestion } from "./summary.ts";

interface Fitting {
  prefix: string;
  settings: ModelSettings;
  examples?: readonly Message[];
  /** Otherwise everything is sent as it is. */
  mayGiveWay: boolean;
  keepsCutText?: boolean;
}

interface Asking extends Addressed {
  send: Send;
  allowance: Allowance;
  /** The estimate and the longest answer of what was last sent. */
  tried?: { tokens: number; maxTokens: number; isSummary?: true };
}

/** The model was reached, and wrote no summary. */
const NO_SUMMARY = ["answer-cut", "model-refused"];

const longestSummary = (context: number): number => Math.floor(Math.min(SUMMARY_TOKENS, context / 4));

const hasCode = (error: unknown, ...codes: string[]): error is GraphError =>
  GraphError.is(error) && codes.includes(error.code);

/** Makes a conversation's requests, each of a size that its model takes. Every decision is recorded as a `step`. */
export class Fitter {
  /** By model, what this conversation has added to what its past knew. */
  readonly memories: Map<string, Memory>;
  readonly #job: Job;
  readonly #dialogue: Dialogue;
  readonly #fitting: Fitting;
  readonly #hide: Hide;
  readonly #composer: Composer;
  readonly #inherited = new Map<string, Memory | undefined>();
  #steps = 0;

  constructor(job: Job, dialogue: Dialogue, fitting: Fitting) {
    this.#job = job;
    this.#dialogue = dialogue;
    this.#fitting = fitting;
    this.#hide = (value) => job.services.environment.hide(value);
    this.#composer = new Composer(dialogue, this.#hide, fitting.examples);
    this.memories = fitting.mayGiveWay
      ? recall(job.visit.records, fitting.prefix, dialogue.past.end)
      : new Map();
  }

  asker(frameFor: (model: string) => Frame): Asker {
    return {
      keyOf: (call) => this.#keyOf(call),
      ask: (call, target, send) => this.#ask(call, target, frameFor(target.name), send),
    };
  }

  /** A request that follows a refusal is another call. */
  #keyOf(call: string): string {
    let key = call;
    for (let count = 1; this.#job.visit.records.get("step", key + REFUSED); count++) key = `${call}+${count}`;
    return key;
  }

  async #ask(call: string, target: Target, frame: Frame, send: Send): Promise<ModelReplyEvent> {
    const { provider, connection, name } = target;
    const { mayGiveWay, keepsCutText } = this.#fitting;
    const to = fingerprint(
      JSON.stringify(this.#hide([provider?.name, connection.model, connection.baseUrl])),
    );
    // A mock that stands for no model has no context, and the bounds allow it no extra calls.
    if (!mayGiveWay || (!provider && name === "mock")) {
      const { messages, describe } = this.#composer.compose({ target, to, frame }, WHOLE);
      return send(call, { ...frame, messages }, { keepsCutText, describe });
    }

    const asking: Asking = {
      target,
      to,
      frame,
      send,
      allowance: new Allowance(this.#job, to, target.terms.facts),
    };
    for (;;) {
      const key = this.#keyOf(call);
      asking.tried = undefined;
      try {
        const fit = await this.#makeRoom(asking, key);
        const tokens = this.#composer.size(frame, fit);
        const within = lowered(frame, this.#spaceOf(asking).longestAnswer(tokens));
        const { messages, describe } = this.#composer.compose(asking, fit, tokens);
        asking.tried = { tokens, maxTokens: within.maxTokens };
        const reply = await send(key, { ...within, messages }, { keepsCutText, describe });
        noteReply(this.memories, reply);
        return reply;
      } catch (error) {
        if (!asking.tried || !hasCode(error, "context-too-long")) throw error;
        await this.#learn(asking, asking.tried, key, error);
      }
    }
  }

  #memoryOf(to: string): Memory {
    if (!this.#inherited.has(to)) this.#inherited.set(to, this.#dialogue.past.memory?.(to));
    return { ...this.#inherited.get(to), ...this.memories.get(to) };
  }

  #spaceOf({ target, to }: Asking): Space {
    return new Space(target.name, this.#fitting.settings, target.terms.facts, this.#memoryOf(to));
  }

  async #makeRoom(asking: Asking, call: string): Promise<Fit> {
    const { to, frame, allowance } = asking;
    const { fit: current = WHOLE, learnt } = this.#memoryOf(to);
    const { question, end } = this.#dialogue;
    const space = this.#spaceOf(asking);
    const fixed = this.#composer.fixed(frame);
    const room = space.roomBeside(fixed);
    const isCrowded = this.#composer.size(frame, current) > fixed + room;
    space.require(fixed, isCrowded, frame.examples !== undefined);
    if (!isCrowded) return current;

    const start = this.#furthest(current);
    const maySummarise = allowance.has("summaries");
    const turns = this.#dialogue.from(start.from);
    const crowding = { fit: start, turns, questionAt: question?.at ?? -1, room, maySummarise, end };
    let fit = giveWay(crowding, this.#composer.shortener);
    const isLeaving = turns.some(({ at }) => at < fit.from);
    const isSummarising = maySummarise && isLeaving;
    if (isSummarising) fit = await this.#summarise(asking, call, start, fit, summaryRoom(room));
    if (isLeaving && fit.summary?.upTo !== fit.from) {
      const message = `Some old turns of "${this.#job.visit.path}" do not fit its model, and are left out with no summary.`;
      this.#job.warn("turns-left-out", message);
    }
    if (canonicalJson(fit) !== canonicalJson(current))
      await this.#record({
        to,
        fit,
        ...(learnt && { learnt }),
        ...(isSummarising && { spent: "summaries" }),
      });
    return fit;
  }

  /** A fallback model need not pay for the summary that another has made. */
  #furthest(own: Fit): Fit {
    return [...this.#inherited.keys()]
      .map((to) => this.#memoryOf(to).fit ?? WHOLE)
      .reduce((best, fit) => ((fit.summary?.upTo ?? 0) > best.from ? fit : best), own);
  }

  /** Adds the summary to `fit`. A long history takes several calls, and each builds on the one before. */
  async #summarise(asking: Asking, call: string, start: Fit, fit: Fit, output: number): Promise<Fit> {
    const { to, target, allowance } = asking;
    const { context, mark, scale } = this.#spaceOf(asking);
    const { past, question } = this.#dialogue;
    let summary = start.summary && start.summary.upTo > past.start ? start.summary : undefined;
    let turns: readonly Turn[] = this.#dialogue.from(summary?.upTo ?? 0).filter(({ at }) => at < fit.from);
    // A later turn on the thread has this summary in place of the question.
    const task = question && question.at < fit.from ? question.messages : [];
    const most = Math.floor(Math.min(mark, context * 0.65));
    const each = worstCall(target.terms, {
      input: most,
      maxTokens: longestSummary(context),
      mayCache: false,
      mayHaveAudio: false,
    });
    const input = scale.estimated(most);
    for (let made = fit; ; ) {
      const isOfHistory = past.extent !== undefined && turns.some(({ at }) => at < past.end);
      const calls = isOfHistory ? allowance.forHistory(each) : 1;
      const material = { earlier: summary?.text, task, turns };
      const asked = summaryQuestion(material, { input, output, calls }, this.#composer.shortener, this.#hide);
      const text = squeeze([await this.#askForSummary(asking, call, asked.question)], output);
      if (text === "") return made;
      if (asked.isPartial) {
        const message = `The old turns of "${this.#job.visit.path}" are too long for its model, so their summary was made from parts of them.`;
        this.#job.warn("turns-left-out", message);
      }
      turns = asked.rest;
      summary = { text, upTo: turns[0]?.at ?? fit.from };
      made = { ...fit, summary };
      if (turns.length === 0) return made;
      // A refusal, a retry or a resume goes on from here.
      const soFar = { ...start, from: Math.max(start.from, summary.upTo), summary };
      await this.#record({ to, fit: soFar, spent: "summaries" });
    }
  }

  /** Empty if the model writes none. */
  async #askForSummary(asking: Asking, call: string, question: SummaryQuestion["question"]): Promise<string> {
    const { effort, thinking } = asking.frame;
    // It thinks no harder than the node does.
    const sampling = {
      maxTokens: longestSummary(this.#spaceOf(asking).context),
      isMaxTokensDefault: true as const,
      ...(thinking === false && { thinking }),
      ...(effort && ["none", "minimal", "low"].includes(effort) && { effort }),
    };
    const tokens = tokensIn(question.system ?? "") + tokensOf(question.messages);
    asking.tried = { tokens, maxTokens: sampling.maxTokens, isSummary: true };
    asking.allowance.spend("summaries");
    try {
      const key = `${call}/summary+${this.#nextStep()}`;
      const reply = await asking.send(
        key,
        { ...question, ...sampling },
        { keepsCutText: true, isAside: true },
      );
      return this.#hide(textOf(reply.parts)).trim();
    } catch (error) {
      if (hasCode(error, ...NO_SUMMARY)) return "";
      // It counts as the request that it was made for, which is now sent again or fails.
      asking.allowance.spend("summaries", -1);
      throw error;
    }
  }

  /** Takes the context to be smaller from now on. Throws if there is no point in another try, or none is left. */
  async #learn(
    asking: Asking,
    tried: NonNullable<Asking["tried"]>,
    call: string,
    error: GraphError,
  ): Promise<void> {
    const { to, target, frame, allowance } = asking;
    const { context, scale } = this.#spaceOf(asking);
    const instead = target.terms.facts.context;
    const refusal = {
      message: error.message,
      input: scale.counted(tried.tokens),
      fixed: scale.counted(this.#composer.fixed(frame)),
      maxTokens: tried.maxTokens,
      taken: this.#memoryOf(to).gauge?.[1] ?? 0,
      context,
      isListed: instead !== undefined,
      count: allowance.spent("resends"),
    };
    if (!tried.isSummary && isHopeless(refusal)) {
      const cause = `Nothing can give way: the system prompt, ${frame.examples ? "the examples, " : ""}the tools and the last message alone are too long.`;
      throw new GraphError(error.code, `${error.message} ${cause}`);
    }
    const learnt = { context: contextAfter(refusal), ...(instead !== undefined && { instead }) };
    if (allowance.has("resends")) {
      allowance.spend("resends");
      return this.#record({ to, learnt, spent: "resends" }, call + REFUSED);
    }
    // A retry or a resume then begins with less.
    await this.#record({ to, learnt });
    throw error;
  }

  #nextStep(): number {
    while (this.#job.visit.records.get("step", `${this.#fitting.prefix}fit${this.#steps}`)) this.#steps++;
    return this.#steps;
  }

  #record(
    step: Omit<FitStep, "base">,
    call = `${this.#fitting.prefix}fit${this.#nextStep()}`,
  ): Promise<void> {
    noteStep(this.memories, step);
    return this.#job.record({ event: "step", call, value: { ...step, base: this.#dialogue.past.end } });
  }
}
