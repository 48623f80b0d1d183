import type { RunOptions, RunResult, Runtime, StoredRun, Wait } from "@graph/runtime";
import { sleep } from "./clock.ts";
import { type Limits, limitsOf } from "./graphs.ts";
import type { Machine } from "./machine.ts";
import type { Site } from "./site.ts";
import { CUSTOMER } from "./world.ts";

/** A run that someone wants, or a fork of one. */
export interface Order {
  id: string;
  amount: number;
  mode: "real" | "mock" | "dry";
  namespace: string;
  thread?: string;
  /** Lower than the graph's, perhaps. */
  limits?: Limits;
  forkOf?: string;
  /** Its message cancels the run that has the thread. */
  interrupts?: boolean;
  isCancelled?: boolean;
  /** A resume was refused because of later turns. */
  isStale?: boolean;
  /** How often it has failed since the faults stopped. */
  lateFailures?: number;
  /** As the call that saw it succeed gave it. */
  result?: RunResult;
}

/** The codes with which any call may be refused while others work and faults strike. */
const REFUSALS = [
  ...["killed", "closed", "store-failed", "lease-lost"],
  ...["run-busy", "thread-busy", "already-answered", "wait-closed"],
];

/** Each resume gets past one failure, and earlier faults may have left several in branches side by side. */
const MOST_LATE_FAILURES = 20;

export const optionsOf = ({
  mode,
  namespace,
  thread,
}: Pick<Order, "mode" | "namespace" | "thread">): RunOptions => ({
  namespace,
  ...(thread && { thread }),
  ...(mode === "mock" && { mock: {} }),
  ...(mode === "dry" && { dryRun: true }),
});

/** Starts runs and moves them on, as callers, people and sweepers do. Several of its calls may be at work on one run. */
export class Operator {
  readonly orders: Order[];
  readonly #site: Site;

  constructor(site: Site) {
    this.#site = site;
    const { world } = site;
    const { draw } = world;
    this.orders = Array.from({ length: draw.pick([1, 1, 1, 2, 2, 2, 3]) }, (_, position) => ({
      id: `run-${position}`,
      amount: 100 ** position,
      mode: world.suffers("pretence") ? draw.pick(["mock", "mock", "dry"] as const) : "real",
      namespace: draw() < 0.9 ? "default" : "other",
      thread: draw() < 0.85 ? "thread" : undefined,
      interrupts: position === 2,
      limits: draw() < 0.05 ? limitsOf(draw) : undefined,
    }));
  }

  /** Acts at random. */
  async meddle(times: number): Promise<void> {
    const { draw } = this.#site.world;
    for (; times > 0; times--) {
      await sleep(draw.pick([0, 2, 30, 400, 2000]));
      await this.#tend(draw.pick(this.orders));
    }
  }

  /** Brings every run to its end. Call it once the faults have stopped. */
  async finish(): Promise<void> {
    let open = this.orders;
    for (let round = 0; open.length > 0 && round < 200; round++) {
      await sleep(100_000);
      for (const order of open) await this.#tend(order);
      open = open.filter(
        (order) => !this.#isSettled(order) && (order.lateFailures ?? 0) < MOST_LATE_FAILURES,
      );
    }
    for (const { id } of this.orders.filter((order) => !this.#isSettled(order)))
      this.#site.world.violate("progress", `${id} is still ${this.#stored(id)?.status ?? "refused"}.`);
  }

  #stored(id: string): StoredRun | undefined {
    return this.#site.database.store.get(id) as StoredRun | undefined;
  }

  #isSettled({ id, isStale, forkOf }: Order): boolean {
    const status = this.#stored(id)?.status;
    if (status !== "failed") return status === "ok" || status === "cancelled" || (!status && !!forkOf);
    const end = (this.#site.database.store.events(id) as { error?: { code: string } }[]).at(-1);
    return isStale === true || end?.error?.code === "budget-exceeded";
  }

  async #tend(order: Order): Promise<void> {
    const { world, shop } = this.#site;
    const { id, amount, limits } = order;
    const status = this.#stored(id)?.status;
    if (status === undefined && order.forkOf) return;
    // A request may be delivered twice.
    if (status === undefined || (!order.forkOf && !world.isCalm && world.draw() < 0.05)) {
      const input = { at: "", amount, word: world.word };
      const options = {
        id,
        idempotent: true,
        ...optionsOf(order),
        ...(limits && { limits }),
        ...this.#site.env,
      };
      if (order.interrupts)
        for (const other of this.orders) if (other !== order && other.thread) other.isCancelled = true;
      const onBusy = order.interrupts ? "interrupt" : "reject";
      await this.#try(order, `run, or ${onBusy}`, (runtime) =>
        runtime.run(shop.graph, input, { ...options, onBusy }),
      );
    } else if (world.suffers("fork") && this.orders.length < 4) await this.#fork(order);
    else if (order.thread && order.mode === "real" && world.suffers("rewind")) await this.#rewind(order);
    else if (status === "ok" || status === "cancelled") return;
    else if (world.suffers("cancel")) {
      order.isCancelled = true;
      await this.#goOn(order, "cancel", (runtime, env) => runtime.cancel(id, env));
    } else if (order.mode === "real" && world.suffers("pretence")) await this.#intrude(order);
    else if (status === "running" && world.draw() < 0.6)
      await this.#goOn(order, "takeUp", (runtime, env) => runtime.takeUp(id, env));
    else await this.#resume(order, status !== "failed");
  }

  async #resume(order: Order, looks: boolean): Promise<void> {
    const { world } = this.#site;
    const { id } = order;
    const seen = looks ? await this.#try(order, "get", (runtime) => runtime.get(id)) : undefined;
    const waits =
      seen?.waiting.filter(({ kind }) => kind !== "pause" && (world.isCalm || world.draw() < 0.8)) ?? [];
    if (waits.length === 0 && seen?.wakeAt !== undefined && seen.wakeAt <= Date.now()) {
      await this.#goOn(order, "takeUp", (runtime, env) => runtime.takeUp(id, env));
      return;
    }
    // Whoever answered first may have died, and then only a resume without answers goes on.
    const answers =
      waits.length > 0 && world.draw() < 0.85 && waits.map((wait) => [wait.id, this.#answer(id, wait)]);
    const options = {
      ...(answers && { answers: Object.fromEntries(answers) }),
      ...(world.suffers("patch") && { set: { total: 0.5, log: ["patch"] } }),
    };
    const refusals = options.set ? ["invalid-call"] : [];
    const name = `resume ${JSON.stringify(options)}`;
    await this.#goOn(order, name, (runtime, env) => runtime.resume(id, { ...options, ...env }), refusals);
  }

  #answer(run: string, { kind, args }: Wait): object {
    const { world, bank } = this.#site;
    if (kind === "human") return { note: world.word };
    if (world.suffers("rejection")) return { choice: "reject", reason: world.word };
    bank.approve(run, (args as { from: string }).from);
    return { choice: "approve" };
  }

  async #fork({ id: forkOf, amount, mode, namespace }: Order): Promise<void> {
    const { world, shop } = this.#site;
    // A fork may inherit a history that names its origin, and the vendor would bill that run for the summary.
    if (JSON.stringify(shop.source).includes("recall.graph.yaml")) return;
    const fork = { id: `fork-${this.orders.length}`, amount, mode, namespace, forkOf };
    const options = { id: fork.id, from: world.draw.pick(shop.members) };
    this.orders.push(fork);
    await this.#goOn(fork, `fork ${forkOf} from ${options.from}`, (runtime, env) =>
      runtime.fork(forkOf, { ...options, ...env }),
    );
  }

  async #rewind(order: Order): Promise<void> {
    const { id, namespace, thread } = order;
    const use = async ({ threads }: Runtime) => {
      const message = (await threads.get(thread, { namespace })).messages.find(({ run }) => run === id);
      if (!message) return undefined;
      await threads.rewind(thread, message.id, { namespace });
      this.#site.world.log(() => `${id} is taken back`);
      return undefined;
    };
    await this.#try(order, "rewind", use, ["unknown-message"]);
  }

  /** A mock or dry runtime on the same store comes upon a real run. */
  async #intrude(order: Order): Promise<void> {
    const { world, env } = this.#site;
    const machine = this.#site.boot(world.draw.pick([{ mock: {} }, { dryRun: true }]));
    const method = world.draw.pick(["takeUp", "resume"] as const);
    const use = (runtime: Runtime) => runtime[method](order.id, env);
    const result = await this.#try(order, `${method} as a mock`, use, ["invalid-call"], machine);
    // It may have ended meanwhile, and a resume then only reads it.
    if (result && (method === "takeUp" || result.status === "paused" || result.status === "failed"))
      world.violate("mode", `A mock or dry runtime went on with ${order.id}.`);
  }

  /** For the calls that must find a run's variables again. */
  async #goOn(
    order: Order,
    name: string,
    use: (runtime: Runtime, env: object) => Promise<RunResult | undefined>,
    refusals: string[] = [],
  ): Promise<void> {
    const { world } = this.#site;
    const forgets = world.variables === "env" && world.suffers("forgottenEnv");
    const env = world.variables === "env" && !forgets ? { env: CUSTOMER } : {};
    await this.#try(
      order,
      name,
      (runtime) => use(runtime, env),
      forgets ? [...refusals, "missing-env"] : refusals,
    );
  }

  async #try(
    order: Order,
    name: string,
    use: (runtime: Runtime) => Promise<RunResult | undefined>,
    refusals: string[] = [],
    machine: Machine = this.#site.anyMachine(),
  ): Promise<RunResult | undefined> {
    const { world } = this.#site;
    world.log(() => `${machine.name}: ${order.id} <- ${name}`);
    try {
      const result = await machine.call(use);
      world.log(() => `${machine.name}: ${order.id} -> ${name} gives ${result?.status}`);
      if (world.isCalm && result?.status === "failed") order.lateFailures = (order.lateFailures ?? 0) + 1;
      if (result?.ok && name !== "get") order.result ??= result;
      return result;
    } catch (thrown) {
      const { code, stack } = thrown as Error & { code: string };
      world.log(() => `${machine.name}: ${order.id} -> ${name} rejects with ${code}`);
      if (code === "thread-moved") order.isStale = true;
      else if (!REFUSALS.includes(code) && !refusals.includes(code))
        world.violate("progress", `${name} of ${order.id} rejected with ${code}. ${stack}`);
      return undefined;
    }
  }
}
