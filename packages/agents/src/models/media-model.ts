import { type Graph, type Json, run } from "@graph/runtime";
import { type ErrorInfo, GraphError } from "@graph/spec/errors";
import type { JsonObject } from "@graph/spec/json";
import type { Media } from "@graph/spec/plan";
import { Recovery } from "../colony/recovery.ts";
import type { Agent } from "../config/agent.ts";
import type { MediaJob, MediaModelSettings } from "../config/media-models.ts";
import type { Marks } from "../folders/marks.ts";
import { type Cause, causeOf } from "../turns/causes.ts";
import { builtIns } from "../turns/plan.ts";
import { Runs } from "../turns/runs.ts";
import type { Shared } from "../turns/shared.ts";
import { MEDIA_JOBS } from "./media-jobs.ts";
import { Model } from "./model.ts";

const PROBE_MS = 60_000;
const MOST_REMEMBERED_FAILURES = 100;

/** The model is up, and cannot do this one request. Any other error of a call is an outage. */
export class BadInput extends GraphError {}

export interface MediaCall {
  /** The same for each try at one request. */
  key: string;
  input: object;
  namespace: string;
  signal: AbortSignal;
  /** In place of those in the config. */
  settings?: JsonObject;
}

interface Failure {
  run: string;
  error: ErrorInfo;
  cause: Cause;
  recovery: Recovery;
}

/** The model that transcribes, describes, speaks or draws for an agent. Each call is a run of one node. */
export class MediaModel {
  readonly #job: MediaJob;
  readonly #settings: MediaModelSettings;
  readonly #agent: Agent;
  readonly #shared: Shared;
  readonly #model: Model;
  readonly #runs: Runs;
  /** The runs that have begun and not ended. */
  readonly #begun: Marks;
  /** By key, the requests that wait for an outage to end. */
  readonly #failures = new Map<string, Failure>();
  readonly #calls = new Set<Promise<unknown>>();
  readonly #closing = new AbortController();
  readonly #graphs = new Map<string, Graph>();

  constructor(job: MediaJob, owner: Agent, shared: Shared, log: (line: string) => void) {
    const settings = owner.mediaModels[job] as MediaModelSettings;
    this.#job = job;
    this.#settings = settings;
    this.#shared = shared;
    this.#agent = {
      ...owner,
      graph: undefined,
      model: settings.key,
      provider: settings.provider,
      sampling: { temperature: 0, max_len: Number(settings.settings.max_len ?? 512) },
      enable_thinking: undefined,
      inference_retries: 0,
    };
    this.#model = new Model(this.#agent, settings.provider, shared.servers, shared.dir, log, {
      needsMedia: true,
    });
    const providers = [...(shared.runtime.providers ?? []), this.#model];
    this.#runs = new Runs(this.#agent, { ...shared.runtime, providers }, shared.secrets, (line) =>
      log(`${settings.key}: ${line.replace("sampling.max_len", `${settings.key}.max_len`)}`),
    );
    this.#begun = shared.catalog.begunCalls(owner.name, job);
    // So that the first call need not wait for it.
    this.#graphWith().catch(() => {});
    // Nobody waits for those that an earlier leader left.
    for (const id of this.#begun.all()) this.#track(this.#cancel(id)).catch(() => {});
  }

  /** Changes with whatever could change the model's answer. */
  get identity(): string {
    const { provider, settings } = this.#settings;
    const where = provider.type === "plugin" ? provider.command : provider.baseUrl;
    return JSON.stringify([where, provider.model, settings]);
  }

  /** Gives the run's output. */
  call({ signal, ...call }: MediaCall): Promise<Json> {
    return this.#track(this.#call({ ...call, signal: AbortSignal.any([signal, this.#closing.signal]) }));
  }

  /** For a model whose output is a file. */
  async make(call: MediaCall): Promise<File> {
    const media = (await this.call(call)) as Media;
    return this.#runs.runtime.media.get(media, { namespace: call.namespace });
  }

  async close(): Promise<void> {
    this.#closing.abort(new GraphError("closed", "The agent has stopped."));
    await Promise.allSettled(this.#calls);
    await this.#runs.runtime.close();
  }

  #track<T>(work: Promise<T>): Promise<T> {
    this.#calls.add(work);
    return work.finally(() => this.#calls.delete(work));
  }

  async #cancel(id: string): Promise<void> {
    if ((await this.#runs.statusOf(id)) === "running")
      await this.#runs.runtime.takeUp(id, { signal: AbortSignal.abort() });
    this.#begun.remove(id);
  }

  async #graphWith(given: JsonObject = {}): Promise<Graph> {
    const key = JSON.stringify(given);
    const model = { ...this.#settings, settings: { ...this.#settings.settings, ...given } };
    const graph = this.#graphs.get(key) ?? {
      plan: await MEDIA_JOBS[this.#job].plan(this.#agent, model),
      dir: this.#shared.dir,
    };
    this.#graphs.set(key, graph);
    return graph;
  }

  async #call(call: MediaCall): Promise<Json> {
    const { key, signal } = call;
    const { key: name } = this.#settings;
    await this.#model.ready(0, signal);
    for (;;) {
      let failure = this.#failures.get(key);
      const wasTried = failure?.recovery.mayResume ?? true;
      if (wasTried) {
        const { id, output, error } = await this.#attempt(call, failure?.run);
        this.#failures.delete(key);
        if (!error) return output;
        const cause = causeOf(error, (await this.#runs.failedCall(id, error, signal)).call);
        failure = { run: id, error, cause, recovery: failure?.recovery ?? new Recovery(true) };
        if (this.#failures.size >= MOST_REMEMBERED_FAILURES) this.#failures.clear();
        this.#failures.set(key, failure);
      }
      const { run, error, recovery } = failure as Failure;
      const cause = await this.#causeOf(failure as Failure, signal);
      const probe = cause === "unclear" ? () => this.#probe(signal) : undefined;
      const verdict = await recovery.judge({ run, cause, probe, wasTried, inputs: 1, untried: [] });
      signal.throwIfAborted();
      const message = `The model of ${name} failed. ${error.message} (run ${run})`;
      if (verdict === "wait") throw new GraphError(error.code, message);
      if (verdict === "resume") continue;
      this.#failures.delete(key);
      throw new BadInput(error.code, message);
    }
  }

  /** A wrong voice or a model for text alone has every request refused, which is no input's fault. */
  async #causeOf({ cause, error }: Failure, signal: AbortSignal): Promise<Cause> {
    if (error.code === "budget-exceeded") return "outage";
    if (cause !== "input" || MEDIA_JOBS[this.#job].isDear) return cause;
    return (await this.#probe(signal)) ? "input" : "outage";
  }

  async #attempt(
    { input, namespace, signal, settings }: MediaCall,
    failed: string | undefined,
  ): Promise<{ id: string; output: Json; error?: ErrorInfo }> {
    const graph = await this.#graphWith(settings);
    const resumes = failed !== undefined && (await this.#runs.statusOf(failed)) === "failed";
    const id = resumes ? failed : crypto.randomUUID();
    signal.throwIfAborted();
    this.#begun.add(id);
    const { status, output, error } = await this.#runs.follow(
      { id, signal, onEvent: () => {} },
      resumes ? "resume" : { graph, input: input as Json, namespace },
    );
    this.#begun.remove(id);
    if (status !== "cancelled") return { id, output, error };
    signal.throwIfAborted();
    throw new BadInput("cancelled", `The call of ${this.#settings.key} was cancelled. (run ${id})`);
  }

  /** Whether the model does its job on a small sample, which holds nothing of any input. */
  async #probe(signal: AbortSignal): Promise<boolean> {
    const { mock, dryRun } = this.#shared.runtime;
    const { ok } = await run(await this.#graphWith(), MEDIA_JOBS[this.#job].sample(this.#settings) as Json, {
      providers: [this.#model],
      mock,
      dryRun,
      builtIns,
      signal: AbortSignal.any([signal, AbortSignal.timeout(PROBE_MS)]),
    });
    return ok;
  }
}
