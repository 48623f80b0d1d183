import type { Entry } from "../context/entry.ts";
import { digest } from "../digest.ts";
import type { Marks } from "../folders/marks.ts";
import { finishedCalls } from "../turns/calls.ts";
import type { Mind } from "../turns/mind.ts";

type Key = [hash: string, agent: string, time: number, run: string];

/** The runs that an agent began for a session's messages, and that gave no answer. What they did is not done again. */
export class Unanswered {
  readonly #marks: Marks;
  readonly #mind: Mind;
  /** Oldest first. */
  readonly #keys: Key[];

  constructor(marks: Marks, mind: Mind) {
    this.#marks = marks;
    this.#mind = mind;
    this.#keys = [...marks.all()]
      .map((key): Key => JSON.parse(key))
      .filter(([, agent]) => agent === mind.agent.name)
      .sort((a, b) => a[2] - b[2]);
  }

  /** Call it before the run begins, since the leader may be killed. */
  add(hash: string, run: string): void {
    if (this.#runsOf(hash).includes(run)) return;
    const key: Key = [hash, this.#mind.agent.name, Date.now(), run];
    this.#keys.push(key);
    this.#marks.add(JSON.stringify(key));
  }

  answered(hash: string): void {
    for (const key of this.#keys) if (key[0] === hash) this.#marks.remove(JSON.stringify(key));
  }

  /** A graph's run for this message that can go on from where it failed. */
  async failedRun(hash: string): Promise<string | undefined> {
    const [{ agent, runs }, run] = [this.#mind, this.#runsOf(hash).at(-1)];
    return agent.graph && run && (await runs.statusOf(run)) === "failed" ? run : undefined;
  }

  /** The calls that a model finished for this message. */
  async calls(hash: string): Promise<Entry[]> {
    const [{ agent, runs }, entries] = [this.#mind, [] as Entry[]];
    for (const run of agent.graph ? [] : this.#runsOf(hash)) {
      if (!(await runs.statusOf(run))) continue;
      for (const [at, { call, text }] of finishedCalls(await runs.runtime.events(run)).entries())
        entries.push({ role: "tool", text, call: { ...call, id: digest(`${run} ${at}`).slice(0, 9) } });
    }
    return entries;
  }

  #runsOf(hash: string): string[] {
    return this.#keys.flatMap((key) => (key[0] === hash ? key[3] : []));
  }
}
