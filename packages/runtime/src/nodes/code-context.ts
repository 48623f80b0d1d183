import { GraphError } from "@graph/spec/errors";
import { type Json, toJson } from "@graph/spec/json";
import { type CodeNode, compileText, holdsMedia, loadPatternsFor } from "@graph/spec/plan";
import type { Change } from "../events.ts";
import type { Context, Value } from "../extensions/handler.ts";
import type { Job } from "../jobs/job.ts";
import { NodeNames } from "../jobs/node-names.ts";
import { readUpdate } from "../jobs/updates.ts";
import { type AnswerReader, answerReader } from "../models/answer.ts";
import { type Conversation, converse } from "../models/conversation.ts";
import { trimPrompt } from "../models/outgoing.ts";
import { prepareModels } from "../models/prompting.ts";
import { mutableCopy } from "../mutable-copy.ts";
import { stemOf } from "../scheduler/keys.ts";
import { callToolByName } from "../tools/call.ts";
import { problemsOf } from "../tools/issues.ts";
import { digestOf, nameOf, nameOfToolCall } from "./call-names.ts";
import { partsOf, type Question, readQuestion, schemaOf } from "./model-question.ts";
import { StepWork } from "./step-work.ts";

type Ask = (
  job: Job,
  prefix: string,
  question: Question,
  turns: Conversation["turns"],
  refine: AnswerReader["refine"],
) => Promise<Json>;

/** How a handler's model calls are made. Undefined if its node declares none. */
export function prepareCalls({ calls: settings }: CodeNode): Ask | undefined {
  if (!settings) return undefined;
  const models = prepareModels(settings);
  const defaultSystem = compileText(settings.system ?? "");
  return async (job, prefix, question, turns, refine) => {
    const { text, instructions, past } = partsOf(job, question);
    const system = [question.system ?? defaultSystem(job.visit), ...instructions]
      .filter(Boolean)
      .join("\n\n");
    const opening = async (): ReturnType<Conversation["opening"]> => ({
      text: trimPrompt(job, text, settings.maxInputChars),
      ...(system && { system }),
    });
    if (question.output && holdsMedia(schemaOf(question.output)))
      throw new GraphError(
        "invalid-call",
        'A model answers in text, so the "output" of model() cannot hold media.',
      );
    const reader = question.output && { ...answerReader(schemaOf(question.output)), refine };
    const conversation = {
      prefix,
      opening,
      past,
      settings,
      models: models(job),
      tools: settings.tools,
      output: reader,
      turns,
    };
    try {
      return (await converse(job, { ...conversation, onMaxTurns: "fail" })).value;
    } catch (error) {
      if (!GraphError.is(error) || !["invalid-output", "max-turns"].includes(error.code)) throw error;
      throw new GraphError(error.code, error.message, { conversation: prefix });
    }
  };
}

/** When a map or a child is tried again, the same place may be given other work, which must not get the same key. */
function keyInsideRetry({ visit, services }: Job, args: Json | undefined): string {
  const given = args ?? ["input", "received", "item"].map((name) => visit.value(name));
  return stemOf(visit, "", services.environment.hide(given));
}

/** What a handler is given. Its functions are getters, so that they work when destructured. */
export class CodeContext extends NodeNames implements Context {
  readonly #job: Job;
  readonly #node: CodeNode;
  readonly #ask: Ask | undefined;
  #made: Map<string, number> | undefined;
  #inSteps: Set<string> | undefined;
  #turns: Conversation["turns"] | undefined;

  /** `args` is the node's rendered `with`, if it has one. */
  constructor(job: Job, node: CodeNode, ask: Ask | undefined, args?: Json) {
    super(job, job.visit.repeater && keyInsideRetry(job, args));
    this.#job = job;
    this.#node = node;
    this.#ask = ask;
  }

  get update(): Context["update"] {
    return (patch) => {
      const writes = readUpdate(
        patch,
        this.#node.writes,
        (field) => `The handler updates "${field}", which is not in the node's "writes". Add it there.`,
      );
      this.#write(writes);
    };
  }

  #write(writes: readonly Change[]): void {
    this.#job.writes ??= [];
    this.#job.writes.push(...writes);
    for (const step of StepWork.around(this.#job)) step.writes.push(...writes);
  }

  get step(): Context["step"] {
    return <T>(name: string, work: () => T | Promise<T>) =>
      this.journalled(nameOf(this.#job, `step:${name}`, String), async (job, call) => {
        const finished = job.visit.records.get("step", call);
        if (finished?.writes) this.#write(finished.writes);
        if (!finished) {
          const step = new StepWork(job);
          await job.busy(async () => {
            const returned = await step.run(work);
            const { calls, writes } = step;
            await job.record({
              event: "step",
              call,
              ...(returned !== undefined && { value: toJson(returned, `The result of the step "${name}"`) }),
              ...(calls.length > 0 && { calls: [...calls] }),
              ...(writes.length > 0 && { writes: [...writes] }),
            });
          });
        }
        return job.visit.records.get("step", call)?.value;
      }) as Promise<T>;
  }

  get model(): Context["model"] {
    return (request: unknown): Promise<Value> => {
      const answer = this.#answer(request);
      // As in `journalled`, it may never be awaited.
      answer.catch(() => {});
      return answer;
    };
  }

  async #answer(request: unknown): Promise<unknown> {
    const ask = this.#ask;
    if (!ask)
      throw new GraphError("invalid-call", 'To call a model, a code node needs "model" or "max_turns".');
    const { question, schema } = readQuestion(request);
    // The schema's own result may be anything, such as a Date, so it does not pass through the journal.
    let parsed: unknown;
    const refine: AnswerReader["refine"] =
      schema &&
      (async (value) => {
        const result = await schema["~standard"].validate(mutableCopy(value));
        if (result.issues) return problemsOf(result.issues);
        parsed = result.value;
        return [];
      });
    const identity = nameOf(this.#job, question, (asked) => `model:${digestOf(asked)}`);
    const value = await this.journalled(identity, async (job, call) => {
      await loadPatternsFor(question.output ?? null);
      return ask(job, `${call}/`, question, this.turns(), refine);
    });
    return schema ? parsed : value;
  }

  get tool(): Context["tool"] {
    return (name, given = {}) => {
      const args = toJson(given, `The arguments for "${name}"`);
      return this.journalled(nameOfToolCall(this.#job, name, args), (job, call) =>
        callToolByName(job, call, name, args),
      );
    };
  }

  /** What is left of the node's `max_turns`. */
  protected turns(): Conversation["turns"] {
    const most = this.#node.calls?.maxTurns ?? 0;
    this.#turns ??= { left: most, most, countRepairs: true };
    return this.#turns;
  }

  /**
   * A call is known by what it asks and not by when: calls made side by side may come in another order
   * when the handler runs again, and none may then get another's result or approval.
   */
  protected journalled(
    identity: string,
    make: (job: Job, call: string) => Promise<Json | undefined>,
  ): Promise<unknown> {
    this.#made ??= new Map();
    // A finished step does not run, so an equal call outside it must not take the place of one of its own.
    this.#inSteps ??= this.#job.visit.records.callsOfSteps();
    let count = (this.#made.get(identity) ?? 0) + 1;
    while (this.#inSteps.has(`${identity}#${count}`)) count++;
    this.#made.set(identity, count);
    for (const step of StepWork.around(this.#job)) step.calls.push(`${identity}#${count}`);
    const made = (async () => {
      if (!this.#job.isLive) throw this.#job.stopped();
      const value = await make(this.#job, `${identity}#${count}`);
      return value === undefined ? undefined : mutableCopy(value);
    })();
    // A call that the handler never awaits is stopped with it, which must not bring the process down.
    made.catch(() => {});
    return made;
  }
}
