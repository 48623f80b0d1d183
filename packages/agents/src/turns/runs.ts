import { setTimeout as sleep } from "node:timers/promises";
import {
  createRuntime,
  type Graph,
  type Host,
  type HostedRun,
  type Json,
  type Listener,
  type RunEvent,
  type RunResult,
  type Runtime,
  type RuntimeOptions,
  type Store,
  type Wait,
} from "@graph/runtime";
import { withoutCredentials } from "@graph/runtime/internal";
import { type ErrorInfo, GraphError } from "@graph/spec/errors";
import type { Agent } from "../config/agent.ts";
import { within } from "../within.ts";
import { failedCall, type ModelCall } from "./causes.ts";
import { builtIns } from "./plan.ts";
import { probe } from "./probe.ts";

export interface Following {
  id: string;
  signal: AbortSignal;
  onEvent: Listener;
}

const LONGEST_LOOK_MS = 2000;

/** Another try would only fail in the same way. */
const LASTING = new Set([
  "bad-request",
  "max-turns",
  "invalid-output",
  "too-large",
  "context-too-long",
  "auth-failed",
  "model-not-found",
  "request-not-sent",
  "answer-cut",
  "server-failed",
  "too-many-takeovers",
]);

const mayPass = ({ status, error }: RunResult): boolean =>
  status === "failed" && !LASTING.has(error?.code ?? "");

const isCutNotice = (event: RunEvent): boolean => event.event === "warning" && event.code === "answer-cut";

/** What the log says of an event, if anything. */
function noticeOf(event: RunEvent, run: string): string | undefined {
  if (event.event === "wait")
    return `It waits for a person. Answer in Studio, or see: graph runs show ${run}`;
  if (isCutNotice(event)) return "The answer was cut off. Raise sampling.max_len.";
  return event.event === "warning" ? event.message : undefined;
}

/** The variables that a run has had, all unset. A secret that has left the configuration since must not hold it up. */
async function namesOf(store: Store, id: string): Promise<Record<string, undefined>> {
  const names = (await store.events(id)).flatMap((event) => ("env" in event && event.env) || []);
  return Object.fromEntries(names.map((name) => [name, undefined]));
}

/** `isCut` says that the answer ends at `max_len`. */
export type Followed = RunResult & { isCut: boolean };

/** One agent's runs, on the store that all share. */
export class Runs {
  readonly runtime: Runtime;
  readonly #agent: Agent;
  readonly #host: Host;
  readonly #options: RuntimeOptions & { store: Store };
  readonly #log: (line: string) => void;
  /** By run. An answer may set a paused run going again in another call than the one that follows it. */
  readonly #listeners = new Map<string, Listener>();
  readonly #leaving = new AbortController();

  constructor(
    agent: Agent,
    options: RuntimeOptions & { store: Store },
    secrets: () => Record<string, string>,
    log: (line: string) => void,
  ) {
    const { store, listeners = [] } = options;
    this.#agent = agent;
    this.#options = options;
    this.#log = log;
    this.runtime = createRuntime({
      ...options,
      // Only so that they are hidden. A graph would pass them on to its commands.
      ...(!agent.graph && { envFor: async ({ id }) => ({ ...(await namesOf(store, id)), ...secrets() }) }),
      builtIns,
      listeners: [...listeners, (event, run) => this.#listeners.get(run.id)?.(event, run)],
      store: new Proxy(store, {
        get: (_, name: keyof Store) =>
          name === "close" ? () => {} : (Object(store[name]).bind?.(store) ?? store[name]),
      }),
    });
    this.#host = this.runtime.host({
      accepts: ({ id }) => this.#listeners.has(id),
      onWarning: log,
      keepAlive: false,
    });
  }

  /** What a run waits for. Nothing if the store does not answer, which must not hold up a status. */
  async waiting(id: string): Promise<Wait[]> {
    const run = await within(LONGEST_LOOK_MS, this.runtime.get(id)).catch(() => undefined);
    return [...(run?.waiting ?? [])];
  }

  /** Undefined if the store has no such run. */
  async statusOf(id: string): Promise<RunResult["status"] | undefined> {
    return (await this.#options.store.get(id))?.status;
  }

  /** The call of a model that a run failed in, if it did, and a way to see whether that model is up. */
  async failedCall(
    id: string,
    error: ErrorInfo,
    signal: AbortSignal,
  ): Promise<{ call?: ModelCall; probe?(): Promise<boolean> }> {
    const events = await this.runtime.events(id);
    const call = failedCall(events, error);
    if (!call) return {};
    const failed = { plan: await this.runtime.plan(id), events, call };
    return { call, probe: () => probe(this.#agent, failed, this.#options, signal) };
  }

  /** Those that are being followed. */
  get open(): string[] {
    return [...this.#listeners.keys()];
  }

  /** Stops following runs, which go on here. */
  leave(): void {
    this.#leaving.abort(new GraphError("closed", "A reload has changed or removed the agent."));
  }

  /** Resolves once the run has paused or ended, or cannot be followed. */
  async rested(id: string): Promise<void> {
    await this.#host.wait(id).catch(() => {});
  }

  /**
   * Follows a run to its end, through waits for people and whichever process has it. To `join` one that is under way,
   * `resume` one that has failed, or only `look` at one that has ended, it must exist already.
   */
  async follow(
    { id, signal, onEvent }: Following,
    start: { graph: Graph; input: Json; namespace: string } | "join" | "resume" | "look",
  ): Promise<Followed> {
    const { graph, inference_retries: retries, inference_retry_delay_ms: delayMs } = this.#agent;
    const [host, leaving] = [this.#host, this.#leaving.signal];
    leaving.throwIfAborted();
    const toEnd = (run: HostedRun): Promise<RunResult> =>
      run
        .wait({ until: "end", signal: AbortSignal.any([signal, leaving]) })
        .catch(async (error) =>
          signal.aborted ? withoutCredentials(await this.runtime.cancel(id)) : Promise.reject(error),
        );
    let isCut = false;
    this.#listeners.set(id, (event, run) => {
      const notice = noticeOf(event, id);
      if (notice) this.#log(notice);
      isCut ||= isCutNotice(event);
      onEvent(event, run);
    });
    try {
      let result = await toEnd(
        typeof start === "object"
          ? await host.start(start.graph, start.input, { signal, id, namespace: start.namespace })
          : start === "resume"
            ? await host.resume(id, { signal })
            : { id, wait: (options) => host.wait(id, options) },
      );
      for (let tries = 0; !graph && start !== "look" && tries < retries && mayPass(result); tries++) {
        await sleep(delayMs * 2 ** tries, undefined, { signal }).catch(() => {});
        if (signal.aborted && result.status === "failed") return { ...result, status: "cancelled", isCut };
        // Unlike a node's retry, this repeats no tool call that has finished.
        result = await toEnd(await host.resume(id, { signal }));
      }
      return { ...result, isCut };
    } finally {
      this.#listeners.delete(id);
    }
  }
}
