import { GraphError } from "@graph/spec/errors";
import { isObject, type Json, type JsonObject, type JsonSchema, toJson } from "@graph/spec/json";
import { type CodeNode, compileText, loadPatternsFor, parseFields } from "@graph/spec/plan";
import type { Context, ModelQuestion } from "../extensions/handler.ts";
import type { Job } from "../jobs/job.ts";
import { NodeNames } from "../jobs/node-names.ts";
import { readUpdate } from "../jobs/updates.ts";
import { answerReader } from "../models/answer.ts";
import { type Conversation, converse } from "../models/conversation.ts";
import { trimPrompt } from "../models/outgoing.ts";
import { prepareModels } from "../models/prompting.ts";
import { mutableCopy } from "../mutable-copy.ts";
import { stemOf } from "../scheduler/keys.ts";
import { callToolByName } from "../tools/call.ts";
import { digestOf, nameOf, nameOfToolCall } from "./call-names.ts";

type Ask = (job: Job, prefix: string, question: ModelQuestion, turns: Conversation["turns"]) => Promise<Json>;

/** How a handler's model calls are made. Undefined if its node declares none. */
export function prepareCalls({ calls: settings }: CodeNode): Ask | undefined {
  if (!settings) return undefined;
  const models = prepareModels(settings);
  const defaultSystem = compileText(settings.system ?? "");
  return async (job, prefix, { prompt, system = defaultSystem(job.visit), output }, turns) => {
    const opening = async (): ReturnType<Conversation["opening"]> => ({
      text: trimPrompt(job, prompt, settings.maxInputChars),
      ...(system && { system }),
    });
    const reader = output && answerReader(schemaOf(output));
    const conversation = {
      prefix,
      opening,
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

function schemaOf(output: JsonObject): JsonSchema {
  if (output.type === "object" && isObject(output.properties)) return output as JsonSchema;
  return parseFields(output, (_code, message, path) => {
    throw new GraphError(
      "invalid-call",
      `context.model() has a wrong "output" at ${path.join(".")}. ${message}`,
    );
  });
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
      this.#job.writes ??= [];
      this.#job.writes.push(...writes);
    };
  }

  get step(): Context["step"] {
    return <T>(name: string, work: () => T | Promise<T>) =>
      this.journalled(nameOf(this.#job, `step:${name}`, String), async (job, call) => {
        if (!job.visit.records.get("step", call)) {
          await job.busy(async () => {
            const returned = await work();
            const value =
              returned === undefined ? {} : { value: toJson(returned, `The result of the step "${name}"`) };
            await job.record({ event: "step", call, ...value });
          });
        }
        return job.visit.records.get("step", call)?.value;
      }) as Promise<T>;
  }

  get model(): Context["model"] {
    return (request) => {
      const question = typeof request === "string" ? { prompt: request } : request;
      const identity = nameOf(this.#job, question, (asked) => `model:${digestOf(asked)}`);
      return this.journalled(identity, async (job, call) => {
        if (!this.#ask)
          throw new GraphError("invalid-call", 'To call a model, a code node needs "model" or "max_turns".');
        if (typeof question?.prompt !== "string")
          throw new GraphError(
            "invalid-call",
            "context.model() takes a prompt, or { prompt, system, output }.",
          );
        await loadPatternsFor(question.output ?? null);
        return this.#ask(job, `${call}/`, question, this.turns());
      });
    };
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
    const count = (this.#made.get(identity) ?? 0) + 1;
    this.#made.set(identity, count);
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
