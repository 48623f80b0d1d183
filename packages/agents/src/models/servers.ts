import { setTimeout as sleep } from "node:timers/promises";
import { ProcessTree } from "@graph/runtime/internal";
import { GraphError } from "@graph/spec/errors";
import { isObject, type Json } from "@graph/spec/json";
import type { ServerSettings } from "../config/provider.ts";

const POLL_MS = 250;
const CHECK_MS = 5000;
const KEPT_CHARACTERS = 1000;

/** The models that the server lists. Undefined unless it is healthy. */
async function listed({ baseUrl, apiKey }: ServerSettings): Promise<Json[] | undefined> {
  try {
    const headers = apiKey ? { Authorization: `Bearer ${apiKey}` } : undefined;
    const response = await fetch(`${baseUrl}/models`, { headers, signal: AbortSignal.timeout(CHECK_MS) });
    const { data } = Object(await response.json().catch(() => undefined));
    return response.ok ? [data ?? []].flat() : undefined;
  } catch {
    return undefined;
  }
}

/** A Chat Completions server, which is started if it has a command and nothing answers at its address. */
export class Server {
  readonly #settings: ServerSettings;
  readonly #dir: string;
  readonly #log: (line: string) => void;
  #process: ProcessTree | undefined;
  #ready: Promise<Json[]> | undefined;
  #isClosed = false;

  constructor(settings: ServerSettings, dir: string, log: (line: string) => void) {
    this.#settings = settings;
    this.#dir = dir;
    this.#log = log;
  }

  /** Waits for its health, and gives the model's context length if the server states it, as vLLM and llama.cpp do. */
  async ready(model: string): Promise<number | undefined> {
    this.#ready ??= this.#start();
    const models = (await this.#ready.catch((error) => Promise.reject(this.recheckHealth() ?? error))).filter(
      isObject,
    );
    const entry = models.find(({ id }) => id === model) ?? (models.length === 1 ? models[0] : undefined);
    const length = entry?.max_model_len ?? (isObject(entry?.meta) ? entry.meta.n_ctx : undefined);
    return typeof length === "number" && length > 0 ? length : undefined;
  }

  /** The next request checks its health again. */
  recheckHealth(): undefined {
    this.#ready = undefined;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#process?.end();
  }

  async #start(): Promise<Json[]> {
    const { command, baseUrl, apiKey, startupSeconds } = this.#settings;
    const failure = (problem: string): GraphError =>
      new GraphError("server-failed", `The server_command for ${baseUrl} ${problem}`);
    const models = await listed(this.#settings);
    // Some servers list no models. The request itself then says what is wrong.
    if (models || command === undefined) return models ?? [];
    await this.#process?.end();
    if (this.#isClosed) throw failure("was not run, since the leader is stopping.");

    this.#log(`Starting the server for ${baseUrl}.`);
    const tree = new ProcessTree(command, [], { cwd: this.#dir, shell: true });
    this.#process = tree;
    let printed = "";
    let ending: string | undefined;
    for (const stream of [tree.child.stdout, tree.child.stderr])
      stream.setEncoding("utf8").on("data", (text: string) => {
        printed = (printed + text).slice(-KEPT_CHARACTERS);
      });
    const lastWords = (): string =>
      (apiKey ? printed.replaceAll(apiKey, "…") : printed).trim().replace(/^./s, " It printed:\n$&");
    void tree.closed.then(({ code, signal }) => {
      ending = `ended with ${code ?? signal}.${lastWords()}`;
    });
    for (const deadline = Date.now() + startupSeconds * 1000; Date.now() < deadline; await sleep(POLL_MS)) {
      const models = await listed(this.#settings);
      if (models) return models;
      if (ending) throw failure(ending);
    }
    await tree.end();
    throw failure(`was not healthy after ${startupSeconds} s. Raise startup_timeout_secs.${lastWords()}`);
  }
}

/** One server for each address, whichever agents use it. */
export class Servers {
  readonly #byAddress = new Map<string, { server: Server; key: string }>();
  readonly #dir: string;
  readonly #log: (line: string) => void;

  constructor(dir: string, log: (line: string) => void) {
    this.#dir = dir;
    this.#log = log;
  }

  get(settings: ServerSettings): Server {
    const known = this.#byAddress.get(settings.baseUrl);
    if (known) return known.server;
    const server = new Server(settings, this.#dir, this.#log);
    this.#byAddress.set(settings.baseUrl, {
      server,
      key: JSON.stringify([settings.command, settings.apiKey]),
    });
    return server;
  }

  /** Ends those that are no longer wanted as they were started, and starts the others. */
  async keep(wanted: readonly ServerSettings[]): Promise<void> {
    // Of two settings for one address, the one with a command wins.
    const ordered = wanted.toSorted((a, b) => Number(!a.command) - Number(!b.command));
    const stale = [...this.#byAddress].filter(([address, { key }]) => {
      const settings = ordered.find(({ baseUrl }) => baseUrl === address);
      return !settings || key !== JSON.stringify([settings.command, settings.apiKey]);
    });
    await Promise.all(stale.map(([, { server }]) => server.close()));
    for (const [address] of stale) this.#byAddress.delete(address);
    for (const settings of ordered) {
      const isNew = !this.#byAddress.has(settings.baseUrl);
      const server = this.get(settings);
      if (isNew && settings.command) server.ready("").catch(({ message }) => this.#log(message));
    }
  }
}
