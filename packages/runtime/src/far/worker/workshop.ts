import { GraphError } from "@graph/spec/errors";
import { Audience } from "../../driver/audience.ts";
import { cancelKeyOf } from "../../driver/driver.ts";
import type { InboxMessage, Store } from "../../extensions/store.ts";
import { Commands } from "../../jobs/commands.ts";
import type { Engine } from "../../runs/engine.ts";
import { engines } from "../../runs/engines.ts";
import { readRun } from "../../runs/reading.ts";
import { checkVariables } from "../../runs/surroundings.ts";
import type { Runtime } from "../../runtime.ts";
import { replay } from "../../scheduler/replay.ts";
import { RunStore } from "../../secrets/events.ts";
import type {
  Batch,
  Briefing,
  Order,
  Outcome,
  Past,
  Questions,
  Rest,
  RunKey,
  Verdicts,
} from "../protocol.ts";
import { readEvent } from "../reading.ts";
import { storeBatches } from "./batches.ts";
import { brief, pastOf } from "./briefing.ts";
import { Environments } from "./environments.ts";
import { Errand } from "./errand.ts";
import { Replicas } from "./replicas.ts";

/** The way from a worker to the `Coordinator` that gave it an order. */
export interface Line {
  /** The same for all orders of one coordinator. */
  holder: string;
  ask(questions: Questions): Promise<Verdicts>;
  isDecided(ticket: number, slot: number): Promise<boolean>;
}

/** Works for coordinators elsewhere, with the providers, tools, handlers and store of `runtime`. */
export function workshopOf(runtime: Runtime): Workshop {
  const engine = engines.get(runtime);
  if (engine) return new Workshop(engine);
  throw new GraphError(
    "invalid-call",
    "A worker needs what createRuntime() gave, from the same copy of Graph.",
  );
}

export class Workshop {
  readonly store: Store;
  readonly #engine: Engine;
  readonly #replicas: Replicas;
  readonly #environments: Environments;

  constructor(engine: Engine) {
    this.store = engine.store;
    this.#engine = engine;
    this.#replicas = new Replicas(engine);
    this.#environments = new Environments(engine);
  }

  brief(run: RunKey, now: number): Promise<Briefing | Rest> {
    return brief(this.#engine, run, now);
  }

  async pastOf(briefing: Briefing): Promise<Past> {
    return pastOf(this.#engine, briefing, await this.#environments.of(briefing.run.id));
  }

  async inbox({ id }: RunKey, after: number): Promise<InboxMessage[]> {
    return new RunStore(this.store, await this.#environments.of(id)).inbox(id, after);
  }

  /** For a message about a run that the executor will keep: it gets references in place of credentials. */
  async conceal<T>(id: string, message: T): Promise<T> {
    return (await this.#environments.of(id)).conceal(message);
  }

  /** Rejects with `missing-env` if this worker cannot fill one of them. */
  async reveal<T>(id: string, message: T): Promise<T> {
    const environment = (await this.#environments.of(id)).declaring([]);
    const revealed = environment.reveal(message);
    checkVariables(id, [], environment);
    return revealed;
  }

  async storeBatches({ id }: RunKey, batches: readonly Batch[]): Promise<void> {
    await storeBatches(this.#engine, id, batches, await this.#environments.of(id));
    const last = batches.at(-1);
    if (last && (last.changes?.progress?.status ?? "running") !== "running")
      await this.#retell(id, last.after + last.events.length);
  }

  /** Posts a cancel, unless the run has ended. */
  async postCancel({ id }: RunKey): Promise<void> {
    const journal = await this.store.events(id);
    if (journal.at(-1)?.event === "run_end") return;
    await this.store.post(id, { key: cancelKeyOf(journal), at: this.#engine.now() });
  }

  /** Rejects if the store fails before the work has begun. After `signal`, it resolves once the work has stopped. */
  work(order: Order, line: Line, signal: AbortSignal): Promise<Outcome> {
    return this.#replicas.use(order, line, async (replica, messenger) => {
      const { services } = replica;
      const visit = services.run.visits.get(order.task);
      const isWanted = visit?.epoch === order.epoch && visit.phase === "working" && !visit.frozen;
      if (!isWanted || signal.aborted) return { kind: "dropped", stored: replica.position };
      const errand = new Errand(replica, messenger, visit, order);
      const drop = (): void => errand.drop();
      signal.addEventListener("abort", drop);
      const ending = await errand.ending;
      const at = services.clock.now();
      signal.removeEventListener("abort", drop);
      await services.use(Commands).stopped();
      return { ...ending, at, stored: replica.position };
    });
  }

  close(): Promise<void> {
    return this.#replicas.close();
  }

  /** No worker sees all of a run as it happens. So the one that stores its pause or its end tells what led there. */
  async #retell(id: string, length: number): Promise<void> {
    const listeners = this.#engine.listeners();
    if (listeners.length === 0) return;
    const { setting, journal, environment } = await readRun(this.#engine, id, {});
    const from =
      1 + journal.slice(0, length - 1).findLastIndex(({ event }) => /^run_(pause|end)$/.test(event));
    const run = replay(setting, journal.slice(0, Math.max(from, 1)));
    const audience = new Audience({ run, environment }, listeners, this.store);
    audience.readNotes(await this.store.inbox(id));
    for (const [index, event] of journal.slice(from, length).entries()) {
      if (event.event !== "run_start") readEvent(run, event);
      audience.tell(event, from + index + 1);
    }
  }
}
