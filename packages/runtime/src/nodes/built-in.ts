import { GraphError } from "@graph/spec/errors";
import { freezeJson, getOwn, type Json, toJson } from "@graph/spec/json";
import type { BuiltIn, CodeNode, CodeRef, Plan } from "@graph/spec/plan";
import type { Exchange, Exchanged, FormatContext, FormatHandler } from "../extensions/format.ts";
import type { Message } from "../extensions/provider.ts";
import type { Job, Work } from "../jobs/job.ts";
import type { Extensions } from "../jobs/services.ts";
import { answerReader } from "../models/answer.ts";
import { converse } from "../models/conversation.ts";
import { givenPast } from "../models/history/given.ts";
import { prepareModels } from "../models/prompting.ts";
import { resultCutter, toolCallsOf, transcript, wholeResult } from "../models/transcript.ts";
import { sleep } from "../platform/clock.ts";
import { edgesOf } from "../scheduler/finishing.ts";
import { digestOf, nameOf } from "./call-names.ts";
import { CodeContext, prepareCalls } from "./code-context.ts";

export const unknownFormat = (name: string | undefined): GraphError =>
  new GraphError(
    "unknown-format",
    `The graph is in the "${name}" format. Pass that format in the runtime's "formats" to run it.`,
  );

export function findBuiltIn(
  { formats, builtIns }: Extensions,
  { format }: Plan,
  name: string,
): FormatHandler {
  const handler = getOwn(format === undefined ? builtIns : formats.get(format)?.handlers, name);
  if (handler) return handler;
  if (format !== undefined && !formats.has(format)) throw unknownFormat(format);
  const advice =
    format === undefined ? "Only the program that made this graph can run it." : "Upgrade its format.";
  throw new GraphError("missing-handler", `There is no built-in handler "${name}" here. ${advice}`);
}

/** The same error, with the advice of the plan's format if it is about a missing module. */
export function withCodeAdvice(error: unknown, { formats }: Extensions, { format }: Plan): unknown {
  const advice = formats.get(format ?? "")?.missingCode;
  if (!advice || !GraphError.is(error) || error.code !== "missing-file") return error;
  return new GraphError(error.code, `${error.message} ${advice}`);
}

export function prepareBuiltIn(node: CodeNode, { handler: name, config }: BuiltIn): Work {
  const frozen = freezeJson(toJson(config, "config"), "config");
  const calls = prepareCalls(node);
  const models = node.calls && prepareModels(node.calls);

  return async (job) => {
    const handler = findBuiltIn(job.services.extensions, job.services.program.plan, name);
    job.route = [];
    return toJson(await handler(frozen, new BuiltInContext(job, node, calls, models)), "The result");
  };
}

class BuiltInContext extends CodeContext implements FormatContext {
  readonly #job: Job;
  readonly #node: CodeNode;
  readonly #models: ReturnType<typeof prepareModels> | undefined;

  constructor(
    job: Job,
    node: CodeNode,
    calls: ReturnType<typeof prepareCalls>,
    models: ReturnType<typeof prepareModels> | undefined,
  ) {
    super(job, node, calls);
    this.#job = job;
    this.#node = node;
    this.#models = models;
  }

  route(choices: readonly string[]): void {
    const stray = choices.find((choice) => !edgesOf(this.#job.visit, choice));
    if (stray !== undefined)
      throw new GraphError("invalid-output", `"${stray}" is not one of this node's choices.`);
    this.#job.route = [...new Set(choices)];
  }

  get graph(): FormatContext["graph"] {
    return this.#job.visit.frame.graph.plan;
  }

  override get vars(): FormatContext["vars"] {
    const { vars, run } = this.#job.visit.frame;
    return freezeJson({ ...vars, ...run.start.vars }, "vars") as FormatContext["vars"];
  }

  get isDryRun(): boolean {
    return this.#job.services.isDryRun;
  }

  updatedState(): FormatContext["state"] {
    const { visit, writes } = this.#job;
    return writes?.length ? visit.frame.state.preview(writes).view() : this.state;
  }

  async code(name: string): ReturnType<FormatContext["code"]> {
    const { services } = this.#job;
    const reference = getOwn(this.#node.builtIn?.code, name) as CodeRef;
    try {
      return (await services.load(reference)) as Awaited<ReturnType<FormatContext["code"]>>;
    } catch (error) {
      throw withCodeAdvice(error, services.extensions, services.program.plan);
    }
  }

  async scripted(): ReturnType<FormatContext["scripted"]> {
    const job = this.#job;
    const next = job.services.mock?.take(job.visit);
    if (!next) return undefined;
    job.scripted = next.position;
    const { value, error, delayMs, updates } = next.answer;
    if (delayMs) await sleep(job.services.clock, delayMs, job.signal);
    if (error) throw new GraphError(error.code, error.message);
    return { value: updates ? Object.fromEntries(updates.flatMap(Object.entries)) : value };
  }

  skip(reason: string): void {
    this.#job.skipped = reason;
  }

  async charge(decide: Parameters<FormatContext["charge"]>[0]): Promise<void> {
    const job = this.#job;
    if (!job.visit.records.get("step", "charge")) await job.admission.charge(job, decide);
  }

  get inbox(): FormatContext["inbox"] {
    return this.#job.visit.messages.flatMap(({ from, choice, value }) =>
      from ? { from: from.plan.id, choice, value } : [],
    );
  }

  earlier(visits = Infinity): Message[] {
    const { frame, node } = this.#job.visit;
    const all = frame.historyOf(node).exchanges ?? [];
    return all.slice(Math.max(0, all.length - visits)).flatMap((records) => transcript(records, ""));
  }

  converse(exchange: Exchange): Promise<Exchanged> {
    const { model, temperature } = exchange;
    const { prompt, system, history = [], output, checks = true, runsTools = true } = exchange;
    // The history is left out: it can be long, and it follows from what the journal has already.
    const identity = nameOf(this.#job, [prompt, system, model], (asked) => `converse:${digestOf(asked)}`);
    return this.journalled(identity, async (job, call) => {
      const settings = this.#node.calls;
      if (!settings || !this.#models)
        throw new GraphError("invalid-call", "This node's plan allows no model calls.");
      const prefix = `${call}/`;
      const reader = output && answerReader(output);
      const { value, text, reply } = await converse(job, {
        keepsCutText: exchange.keepsCutText ?? true,
        prefix,
        opening: async () => ({ text: prompt, ...(system && { system }) }),
        past: givenPast(history, exchange.isFittedElsewhere ? wholeResult : resultCutter(job)),
        isFittedElsewhere: exchange.isFittedElsewhere,
        goesOn: history.length > 0,
        settings: temperature === undefined ? settings : { ...settings, temperature },
        models: model === undefined ? this.#models(job) : [job.services.run.start.model ?? model],
        tools: exchange.tools ?? settings.tools,
        output: reader && !checks ? { ...reader, read: (raw) => ({ value: raw, problems: [] }) } : reader,
        turns: exchange.turns === undefined ? this.turns() : { left: exchange.turns, most: exchange.turns },
        onMaxTurns: exchange.turns === undefined ? "fail" : "answer",
        returnsCalls: !runsTools,
        reminders: exchange.reminders,
        defaultsFor: exchange.defaultsFor,
      });
      const toolCalls = runsTools ? [] : toolCallsOf(reply.parts);
      const said = transcript(job.visit.records, prefix);
      const messages = said.slice(0, said.length - toolCalls.length);
      const tag = job.services.mock?.answerAt(job.visit, reply.scripted ?? 0)?.tag;
      const scripted = reply.scripted !== undefined && { scripted: tag === undefined ? {} : { tag } };
      return { value, text, toolCalls, messages, ...scripted } as unknown as Json;
    }) as Promise<Exchanged>;
  }
}
