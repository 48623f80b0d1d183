import type { Graph, Host, JournalEvent, RunResult, Runtime, StoredRun } from "@graph/runtime";
import { inSimulatedTime, sleep } from "./clock.ts";
import { Database } from "./database.ts";
import { Machine } from "./machine.ts";
import { CUSTOMER, type Library, type World } from "./world.ts";

// A run that takes signals in every way at once, and senders who retry until they are answered.

const ID = "till";
const REFUSALS = ["killed", "closed", "store-failed", "lease-lost", "run-busy"];
const TIMEOUT_MS = 2000;

const receive = (more: object = {}) => ({
  type: "receive",
  signal: "paid",
  output: { n: "integer", word: "string" },
  ...more,
});
const hasty = { timeout: `${TIMEOUT_MS}ms`, on_failure: "skip" };

export const TILL = {
  graph: 1,
  name: "till",
  input: {},
  state: { seen: { type: ["integer"], reduce: "append" } },
  limits: { max_steps: 2000 },
  start: ["one", "all", "inner"],
  nodes: {
    one: receive({ ...hasty, next: "join" }),
    all: { type: "map", over: [1, 2], each: receive(hasty), next: "join" },
    inner: {
      type: "graph",
      retry: 2,
      nodes: { pay: receive({ next: "book" }), book: { type: "code", with: { n: "{{ previous.n }}" } } },
      next: "join",
    },
    join: { type: "transform", value: 0, next: "get" },
    get: receive({
      timeout: hasty.timeout,
      set: { seen: "{{ [result.n] }}" },
      on_failure: { next: "more" },
      next: "more",
    }),
    more: {
      type: "gate",
      rules: [{ if: "!(-1 in state.seen)", choice: "yes" }],
      default: "no",
      max_visits: 500,
      on_exhausted: "no",
      next: { yes: "get", no: [] },
    },
  },
};

export async function simulateSignals(library: Library, world: World, graph: Graph): Promise<void> {
  const hasEnded = await inSimulatedTime(world.draw, CUSTOMER, () =>
    new Till(library, world, graph).play(),
  ).catch((error) => world.violate("progress", error.stack));
  if (hasEnded === false) world.violate("progress", "A call to the till never returned.");
}

class Till {
  readonly #library: Library;
  readonly #world: World;
  readonly #graph: Graph;
  readonly #database: Database;
  readonly #machines: Machine[] = [];
  readonly #hosts: Host[] | undefined;
  /** By number, when its sender first heard that it was accepted. */
  readonly #accepted = new Map<number, number>();
  #boots = 0;

  constructor(library: Library, world: World, graph: Graph) {
    this.#library = library;
    this.#world = world;
    this.#graph = graph;
    this.#database = new Database(library, world);
    this.#hosts = world.draw() < 0.5 ? [] : undefined;
  }

  async play(): Promise<void> {
    const world = this.#world;
    while (!this.#stored()) await this.#try((runtime) => runtime.run(this.#graph, {}, { id: ID }));
    await Promise.all([this.#sendAll([1, 2, 1, 3, 4]), this.#sendAll([5, 2, 6, 5, 7]), this.#tend(6)]);
    world.isCalm = true;
    await Promise.all(this.#hosts?.map((host) => host.close()) ?? []);
    await this.#sendAll([-1]);
    for (let round = 0; round < 20 && this.#stored()?.status !== "ok"; round++) await this.#tend(1);
    const result = await this.#try((runtime) => runtime.get(ID));
    if (result?.ok) this.#audit(result);
    else
      world.violate("signals", `The till is still ${result?.status}, though all its signals were accepted.`);
    const repeat = await this.#try((runtime) => runtime.send(ID, "paid", { n: 1, word: "" }, { key: "1" }));
    if (!repeat?.isRepeat) world.violate("signals", "A repeat after the end was not known as one.");
  }

  #stored(): StoredRun | undefined {
    return this.#database.store.get(ID) as StoredRun | undefined;
  }

  async #sendAll(numbers: number[]): Promise<void> {
    const { draw, word } = this.#world;
    for (const n of numbers) {
      // Some come at once, and some just around a deadline.
      await sleep(draw.pick([0, 0, 30, TIMEOUT_MS - draw.below(8), TIMEOUT_MS + 1, 5000]));
      while (!(await this.#try((runtime) => runtime.send(ID, "paid", { n, word }, { key: String(n) })))) {
        if (this.#world.violations.length > 0) return;
        await sleep(10);
      }
      if (!this.#accepted.has(n)) this.#accepted.set(n, Date.now());
    }
  }

  async #tend(times: number): Promise<void> {
    for (; times > 0; times--) {
      await sleep(this.#world.draw.pick([500, TIMEOUT_MS - 5, 3000]));
      const method = this.#stored()?.status === "failed" ? "resume" : "takeUp";
      await this.#try((runtime) => runtime[method](ID));
    }
  }

  #audit({ results, state }: RunResult): void {
    const world = this.#world;
    const seen = state.seen as number[];
    const taken = [...[results.one, ...results.all, results.inner].flatMap((data) => data?.n ?? []), ...seen];
    if (String(taken.toSorted()) !== String([...this.#accepted.keys()].sort()))
      world.violate("signals", `${[...this.#accepted.keys()]} were accepted, and ${taken} were taken.`);
    // One sender's, each sent after the last was accepted.
    const inOrder = seen.filter((n) => [1, 3, 4].includes(n));
    if (String(inOrder) !== String(inOrder.toSorted())) world.violate("signals", `The loop took ${seen}.`);

    const free = new Map(this.#accepted);
    const deadlines = new Map<number, number>();
    for (const event of this.#database.store.events(ID) as JournalEvent[]) {
      if (event.event === "start") deadlines.set(event.task, event.at + TIMEOUT_MS);
      else if (event.event === "result") free.delete(Object(event.value).n);
      else if (event.event === "wake" && [...free.values()].some((at) => at < deadlines.get(event.task)))
        world.violate("signals", `${event.node} timed out, though a signal had been accepted in time.`);
    }
  }

  #boot(): Machine {
    const world = this.#world;
    const book = async ({ n }) => {
      await sleep(world.latency());
      if (world.suffers("failure")) throw new Error("The books are closed.");
      return { n };
    };
    const machine = new Machine(`till process ${++this.#boots}`, world, this.#database, (store) =>
      this.#library.createRuntime({ store, handlers: { book } }),
    );
    if (!world.isCalm) this.#hosts?.push(machine.runtime.host({ onWarning() {} }));
    return machine;
  }

  async #try<T>(use: (runtime: Runtime) => Promise<T>): Promise<T | undefined> {
    const slot = this.#world.draw.below(2);
    if (!this.#machines[slot]?.isUp) this.#machines[slot] = this.#boot();
    try {
      return await this.#machines[slot].call(use);
    } catch (thrown) {
      const { code, stack } = thrown as Error & { code: string };
      if (!REFUSALS.includes(code))
        this.#world.violate("progress", `The till rejected with ${code}. ${stack}`);
      return undefined;
    }
  }
}
