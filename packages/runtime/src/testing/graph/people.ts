import type { RunEvent, Wait } from "../../events.ts";
import type { Store } from "../../extensions/store.ts";
import type { Clock } from "../../platform/clock.ts";
import type { ResumeOptions } from "../../runs/options.ts";
import type { Given, Reply } from "./case.ts";
import { type Names, Turns } from "./names.ts";

/** Answers a run's waits as a case says, through the inbox as a person would. */
export class People {
  readonly #names: Names;
  readonly #clock: Clock;
  readonly #post: (id: string, value: Reply["value"]) => void;
  readonly #answers: Turns<Reply>;
  readonly #pauses: Turns<Reply>;
  /** By the id of the wait. */
  readonly #replies = new Map<string, Reply>();
  /** State can be set only while the run is paused, so these are kept until it is. */
  readonly #held = new Set<string>();

  constructor(given: Given, names: Names, clock: Clock, store: Store) {
    this.#names = names;
    this.#clock = clock;
    this.#post = (key, value) => store.post(given.id, { key, at: clock.now(), value });
    this.#answers = new Turns(given.answers);
    this.#pauses = new Turns(given.pauses);
  }

  hear(event: RunEvent): void {
    if (event.event !== "wait") return;
    const { id, kind, node } = event;
    const reply = (kind === "pause" ? this.#pauses : this.#answers).take(this.#names.spellings(node));
    if (reply?.value || reply?.timesOut) this.#replies.set(id, reply);
    if (!reply?.value) return;
    const give = (): unknown => (reply.set ? this.#held.add(id) : this.#post(id, reply.value));
    if (reply.delayMs) this.#clock.at(this.#clock.now() + reply.delayMs, give);
    else give();
  }

  /** Whether the case says what becomes of this wait. */
  attends({ id }: Wait): boolean {
    return this.#replies.has(id);
  }

  /** An answer that is due and comes with a change of state. */
  takeHeld(waiting: readonly Wait[]): ResumeOptions | undefined {
    const { id } = waiting.find((wait) => this.#held.delete(wait.id)) ?? {};
    if (id === undefined) return undefined;
    const { value, set } = this.#replies.get(id) as Reply;
    return { answers: { [id]: value }, set };
  }
}
