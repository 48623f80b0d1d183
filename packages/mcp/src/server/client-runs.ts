import {
  type Graph,
  GraphError,
  type Host,
  type HostedRun,
  type JsonObject,
  type Listener,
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

  file(id: string): Promise<File> {
    return this.#runtime.media.get(id, { namespace: this.#options.namespace });
  }

  start(id: string, graph: Graph, input: unknown, onEvent: Listener): Promise<HostedRun> {
    return this.#host.start(graph, input, { ...this.#options, id, onEvent });
  }

  join(id: string): HostedRun {
    return { id, wait: (options) => this.#host.wait(id, options) };
  }

  /** How many events it has stored. */
  async length(id: string): Promise<number> {
    return (await this.#runtime.events(id)).length;
  }

  /** Its events to the end, through every pause and in whichever process. */
  follow(id: string, after: number, signal: AbortSignal): ReturnType<Host["follow"]> {
    return this.#host.follow(id, { after, until: "end", signal });
  }

  async answer(id: string, answers: Map<string, JsonObject>, onEvent: Listener): Promise<HostedRun> {
    try {
      const { env } = this.#options;
      return await this.#host.resume(id, { answers: Object.fromEntries(answers), env, onEvent });
    } catch (error) {
      if (!GraphError.is(error) || !OVERTAKEN.includes(error.code)) throw error;
      // They are refused together, and one that is late must not cost the others.
      if (answers.size > 1) for (const answer of answers) await this.answer(id, new Map([answer]), onEvent);
      else if (error.code === "already-answered") {
        // Whoever gave the first answer may have died before the run could take it.
        const { status, waiting } = await this.get(id);
        if (status === "paused" && waiting.some((wait) => answers.has(wait.id)))
          return this.answer(id, new Map(), onEvent);
      }
      return this.join(id);
    }
  }

  async cancel(id: string): Promise<RunResult> {
    return withoutCredentials(await this.#runtime.cancel(id, { env: this.#options.env }));
  }
}
