import {
  type Graph,
  GraphError,
  type Host,
  type HostedRun,
  type JsonObject,
  type RunEvent,
  type RunOptions,
  type RunResult,
  type RunSummary,
  type Runtime,
} from "@graph/runtime";
import { withoutCredentials } from "@graph/runtime/internal";

/** Only runs with such an id can be reached by a client, and nobody can guess one. */
const ID_PREFIX = "mcp-";
/** Someone else was first, and the run's state says what came of it. */
const OVERTAKEN = ["already-answered", "wait-closed", "run-busy"];

export type OnEvent = (event: RunEvent) => void;

/** Which runs belong to this server's clients. Its host keeps those going, whether or not a client is looking. */
export class ClientRuns {
  readonly #host: Host;
  readonly #runtime: Runtime;
  readonly #names: Set<string>;
  readonly #options: RunOptions;

  constructor(runtime: Runtime, graphs: readonly Graph[], options: RunOptions = {}) {
    const { env, namespace = "default" } = options;
    this.#runtime = runtime;
    this.#names = new Set(graphs.map(({ plan }) => plan.name));
    this.#options = options;
    const accepts = (run: RunSummary): boolean =>
      run.id.startsWith(ID_PREFIX) && this.#names.has(run.graph) && run.namespace === namespace;
    this.#host = runtime.host({ accepts, env, keepAlive: false });
  }

  newId(): string {
    return ID_PREFIX + crypto.randomUUID();
  }

  /** Refuses the id of any run but one that a client started, of a graph that is served here. */
  async check(id: unknown): Promise<string> {
    const isOurs = typeof id === "string" && id.startsWith(ID_PREFIX);
    if (isOurs && this.#names.has((await this.#runtime.plan(id)).name)) return id;
    throw new GraphError("unknown-run", 'There is no such run. Give as "id" the one that a call returned.');
  }

  get(id: string): Promise<RunResult> {
    return this.#runtime.get(id);
  }

  start(id: string, graph: Graph, input: unknown, onEvent: OnEvent): Promise<HostedRun> {
    return this.#host.start(graph, input, { ...this.#options, id, onEvent });
  }

  /** Joins a run that is in progress. `onEvent` gets what happens from now on. */
  async join(id: string, onEvent: OnEvent): Promise<HostedRun> {
    const after = (await this.#runtime.events(id)).length;
    return {
      id,
      wait: async (options) => {
        const following = async (): Promise<void> => {
          for await (const { event } of this.#host.follow(id, { ...options, after })) onEvent(event);
        };
        following().catch(() => {});
        return this.#host.wait(id, options);
      },
    };
  }

  async answer(id: string, answers: Record<string, JsonObject>, onEvent: OnEvent): Promise<HostedRun> {
    try {
      return await this.#host.resume(id, { answers, env: this.#options.env, onEvent });
    } catch (error) {
      if (GraphError.is(error) && OVERTAKEN.includes(error.code)) return this.join(id, onEvent);
      throw error;
    }
  }

  async cancel(id: string): Promise<RunResult> {
    return withoutCredentials(await this.#runtime.cancel(id, { env: this.#options.env }));
  }
}
