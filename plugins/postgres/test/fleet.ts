import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { eventually, type Folder, type Started } from "../../../packages/cli/test/support.ts";

interface Replica {
  started: Started;
  /** Set while it listens. */
  url?: string;
}

const REQUEST_TRIES = 200;

/** Several `graph serve` processes on one folder and one store. They are killed when the test ends. */
export class Fleet {
  /** What all of them have written to stderr. */
  log = "";
  kills = 0;
  readonly #folder: Folder;
  readonly #args: string[];
  readonly #replicas: Replica[] = [];

  private constructor(folder: Folder, args: string[]) {
    this.#folder = folder;
    this.#args = args;
  }

  /** `args` go to `graph serve`. It has no token unless they give one. */
  static async start(
    folder: Folder,
    store: string,
    { args = [], size = 3 }: { args?: string[]; size?: number } = {},
  ): Promise<Fleet> {
    const access = args.includes("--token") ? [] : ["--no-token"];
    const fleet = new Fleet(folder, ["serve", ...access, "--port", "0", "--store", store, ...args]);
    await Promise.all(Array.from({ length: size }, (_, place) => fleet.#launch(place)));
    return fleet;
  }

  /** Of those that listen now. Each ends in a slash. */
  get urls(): string[] {
    return this.#replicas.flatMap(({ url }) => url ?? []);
  }

  /** Kills one at random with SIGKILL, unless it is the last alive, and resolves once another listens in its place. */
  async killOne(): Promise<void> {
    const alive = this.#replicas.filter(({ url }) => url);
    if (alive.length < 2) return;
    const victim = anyOf(alive);
    victim.url = undefined;
    victim.started.child.kill("SIGKILL");
    this.kills++;
    await victim.started.ended;
    await this.#launch(this.#replicas.indexOf(victim));
  }

  /** Does `work` while one replica after another is killed, with about `pauseMs` between. All listen again afterwards. */
  async whileKilling<T>(work: () => Promise<T>, pauseMs = 1000): Promise<T> {
    let isOver = false;
    const killing = (async () => {
      while (!isOver) {
        await sleep(pauseMs * 2 * Math.random());
        if (!isOver) await this.killOne();
      }
    })();
    // A replica that cannot start fails the test below, once the work is over.
    killing.catch(() => {});
    const stop = (): Promise<void> => {
      isOver = true;
      return killing;
    };
    onTestFinished(stop);
    try {
      return await work();
    } finally {
      await stop();
    }
  }

  /**
   * Sends a request to any live replica, and again after a lost connection or a 503, so it must be safe to repeat.
   * `path` has no leading slash. A `body` that is not text is sent as JSON. The reply has been read whole.
   */
  async request(
    method: string,
    path: string,
    body?: unknown,
    headers: Record<string, string> = {},
  ): Promise<Response> {
    const text = body === undefined || typeof body === "string" ? body : JSON.stringify(body);
    let failure: unknown;
    for (let tries = 0; tries < REQUEST_TRIES; tries++) {
      try {
        const reply = await fetch(`${anyOf(this.urls)}${path}`, { method, headers, body: text });
        const read = await reply.text();
        if (reply.status !== 503) return new Response(read || null, reply);
        failure = read;
      } catch (error) {
        failure = error;
      }
      await sleep(50);
    }
    throw new Error(`No replica answered ${method} ${path}:\n${this.log}`, { cause: failure });
  }

  async #launch(place: number): Promise<void> {
    const replica: Replica = { started: this.#folder.start(...this.#args) };
    this.#replicas[place] = replica;
    const { child } = replica.started;
    let said = "";
    child.stderr.on("data", (text) => {
      said += text;
      this.log += text;
    });
    const listening = (): string | undefined => /http:\/\/\S+:\d+\/\S*(?=\s)/.exec(said)?.[0];
    await eventually(() => {
      if (!listening() && child.exitCode === null) throw new Error(`A replica does not listen yet:\n${said}`);
    });
    replica.url = listening();
    if (!replica.url) throw new Error(`A replica ended before it listened:\n${said}`);
  }
}

function anyOf<T>(list: T[]): T {
  return list[Math.floor(Math.random() * list.length)];
}
