import { GraphError } from "@graph/spec/errors";
import { Audience } from "../../driver/audience.ts";
import type { JournalEvent } from "../../events.ts";
import type { Job } from "../../jobs/job.ts";
import { Services } from "../../jobs/services.ts";
import type { Engine } from "../../runs/engine.ts";
import type { Read } from "../../runs/reading.ts";
import { checkVariables } from "../../runs/surroundings.ts";
import { replay } from "../../scheduler/replay.ts";
import { revealEvents } from "../../secrets/events.ts";
import type { Progress } from "../protocol.ts";
import { readEvent } from "../reading.ts";
import { storeBatches } from "./batches.ts";
import type { Errand } from "./errand.ts";

/** A worker's copy of a run, which its jobs read as they would the run itself. It changes only as the journal does. */
export class Replica {
  readonly services: Services;
  readonly audience: Audience;
  readonly errands: Map<Job, Errand> = new Map();
  /** How many events it has read. */
  position = 1;
  /** It has met a resume that brought another mock script. */
  isOutdated = false;
  readonly #engine: Engine;
  readonly #openedAt: number;
  /** Stored events that it has not read yet, the next one last. */
  #ahead: JournalEvent[];
  #turn: Promise<unknown> = Promise.resolve();

  constructor(engine: Engine, { program, setting, journal, environment }: Read) {
    checkVariables(setting.id, journal, environment);
    const run = replay(setting, journal.slice(0, 1));
    const mock = engine.modes.mockFor(program, journal);
    this.services = new Services(engine.extensions, program, run, environment, mock);
    this.audience = new Audience(this.services, [], engine.store);
    this.#engine = engine;
    this.#openedAt = journal.length;
    this.#ahead = journal.slice(1).reverse();
  }

  /** Stores the steps, and reads up to their end and no further, so that work sees the run as it was at its start. */
  advance(progress: Progress): Promise<void> {
    const advanced = this.#turn.then(() => this.#advance(progress));
    this.#turn = advanced.catch(() => {});
    return advanced;
  }

  async #advance({ position, unstored }: Progress): Promise<void> {
    const { run, environment } = this.services;
    const { id } = run;
    const known = this.position + this.#ahead.length;
    if (position > known) {
      const missing = unstored.filter(({ after, events }) => after + events.length > known);
      await storeBatches(this.#engine, id, missing, environment);
      const next = missing[0]?.after === known && missing.flatMap(({ events }) => events);
      const events = next || revealEvents(await this.#engine.store.events(id, known), environment);
      checkVariables(id, [], environment);
      this.#ahead = events.toReversed().concat(this.#ahead);
    }
    while (this.position < position) this.#readNext();
  }

  #readNext(): void {
    const { run } = this.services;
    const event = this.#ahead.pop();
    if (!event) throw new GraphError("corrupt-journal", `The journal of run "${run.id}" has lost events.`);
    if (++this.position > this.#openedAt && "mock" in event) this.isOutdated = true;
    for (const effect of readEvent(run, event)) {
      if (effect.type !== "abort" && effect.type !== "answer") continue;
      for (const [job, errand] of this.errands) {
        if (job.visit !== effect.visit) continue;
        if (effect.type === "abort") errand.drop();
        else job.answered(effect.call);
      }
    }
  }
}
