import {
  type Activity,
  type Broker,
  type BrokeredCall,
  type Connection,
  connectModel,
  type Job,
  type Paces,
  type Prepared,
  type Target,
} from "@graph/runtime/internal/evaluations";
import { type ErrorInfo, GraphError } from "@graph/spec/errors";
import type { Replies } from "../stored/replies.ts";
import type { RowResult, Spent } from "../types.ts";
import { CachedCall, type Call, type Kept, PaidCall } from "./calls.ts";
import type { Limit } from "./limit.ts";
import { requestKey } from "./request-key.ts";
import type { Samples } from "./samples.ts";
import { addCosts, addSpent, nothingSpent } from "./tally.ts";

/** What the calls of all an evaluation's runs have in common. */
export interface Shared {
  replies: Replies;
  limit: Limit;
  paces: Paces;
  spent: Spent;
  uncachedCost: number;
  /** By sample, the end of the call that is asking for it. */
  asking: Map<string, Promise<void>>;
}

/** Answers the model calls of one run: from the cache, from an equal call in flight, or else from the model. */
export class RunBroker implements Broker {
  readonly spent: Spent = nothingSpent();
  /** By top-level node, as it would be with no cache. */
  readonly byNode: Map<string, Omit<RowResult["nodes"][string], "ms">> = new Map();
  /** Set if the evaluation's limits have refused a call or cut its answer. */
  stop: ErrorInfo | undefined;
  readonly #shared: Shared;
  readonly #samples: Samples;
  readonly #calls = new Set<Pick<Call, "phase">>();
  readonly #missingKeys = new WeakMap<Connection, GraphError>();

  constructor(shared: Shared, samples: Samples) {
    this.#shared = shared;
    this.#samples = samples;
  }

  /** The run's clock keeps real time while a request is out, and stands while the run waits for other rows. */
  get state(): Activity["state"] | undefined {
    const phases = new Set(Array.from(this.#calls, ({ phase }) => phase));
    if (phases.has("sent")) return "working";
    // What a call waits for in its own run may need time to pass.
    return phases.has("waiting") && !phases.has("ready") ? "stopped" : undefined;
  }

  /** A key is missed only once a call has to be sent. */
  readonly connect: Broker["connect"] = async (services, name, entry) => {
    try {
      return await connectModel(services, name, entry);
    } catch (error) {
      if (!GraphError.is(error) || error.code !== "missing-env" || entry.apiKeyEnv === undefined) throw error;
      const connected = await connectModel(services, name, { ...entry, apiKeyEnv: undefined });
      this.#missingKeys.set(connected.connection, error);
      return connected;
    }
  };

  async open(job: Job, target: Target, prepared: Prepared): Promise<BrokeredCall> {
    const { replies, asking, limit } = this.#shared;
    const sample = this.#samples.take(requestKey(job, target, prepared), job.visit.path);
    try {
      while (asking.has(sample.name)) await this.#follow(job, asking.get(sample.name) as Promise<void>);
      const kept = replies.get<Kept>(sample.name);
      const missingKey = !kept && this.#missingKeys.get(target.connection);
      if (missingKey) throw missingKey;

      let ended = (): void => {};
      if (!kept)
        asking.set(
          sample.name,
          new Promise((resolve) => {
            ended = resolve;
          }),
        );
      const setting = {
        job,
        target,
        prepared,
        count: (spent: Partial<Spent>, fullCost: number | null = 0) => this.#count(job, spent, fullCost),
        onStop: (error: ErrorInfo) => {
          this.stop ??= error;
        },
        onEnd: (isAnswered: boolean) => {
          this.#calls.delete(call);
          if (!isAnswered) sample.giveBack();
          if (!kept) asking.delete(sample.name);
          ended();
        },
      };
      const call: Call = kept
        ? new CachedCall(setting, kept)
        : new PaidCall(setting, limit, (answer) => replies.set(sample.name, answer));
      this.#calls.add(call);
      return call;
    } catch (error) {
      sample.giveBack();
      throw error;
    }
  }

  async #follow(job: Job, other: Promise<void>): Promise<void> {
    const waiting = { phase: "waiting" } as const;
    this.#calls.add(waiting);
    job.countSlots(1, 0);
    try {
      await job.unlessAborted(other);
    } finally {
      job.countSlots(-1, 0);
      this.#calls.delete(waiting);
    }
  }

  #count({ visit }: Job, spent: Partial<Spent>, fullCost: number | null): void {
    addSpent(this.spent, spent);
    addSpent(this.#shared.spent, spent);
    this.#shared.uncachedCost = addCosts(this.#shared.uncachedCost, fullCost ?? 0) as number;
    const [node = ""] = visit.path.split("/");
    const { cost = 0, calls = 0 } = this.byNode.get(node) ?? {};
    const more = (spent.modelCalls ?? 0) + (spent.cachedCalls ?? 0);
    this.byNode.set(node, { cost: addCosts(cost, fullCost), calls: calls + more });
  }
}
