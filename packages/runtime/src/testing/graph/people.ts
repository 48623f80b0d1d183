import type { RunEvent, Wait } from "../../events.ts";
import type { Store } from "../../extensions/store.ts";
import type { Clock } from "../../platform/clock.ts";
import type { ResumeOptions } from "../../runs/options.ts";
import type { Given, Reply } from "./case.ts";
import { AnswerLists, type GraphIndex } from "./graph-index.ts";

/** Answers a run's waits as a case says, through the inbox as a person would. */
export class ScriptedPeople {
  readonly #names: GraphIndex;
  readonly #clock: Clock;
  readonly #post: (id: string, value: Reply["value"]) => void;
  readonly #answers: AnswerLists<Reply>;
  readonly #pauses: AnswerLists<Reply>;
  /** By the id of the wait. */
  readonly #replies = new Map<string, Reply>();
  /**
   * The waits whose answer is due and also sets state. That is possible only while the run is paused, so they are
   * held until then.
   */
  readonly #held = new Set<string>();

  constructor(given: Given, names: GraphIndex, clock: Clock, store: Store) {
    this.#names = names;
    this.#clock = clock;
    this.#post = (key, value) => store.post(given.id, { key, at: clock.now(), value });
    this.#answers = new AnswerLists(given.answers);
    this.#pauses = new AnswerLists(given.pauses);
  }

  onEvent(event: RunEvent): void {
    if (event.event !== "wait") return;
    const { id, kind, node } = event;
    const reply = (kind === "pause" ? this.#pauses : this.#answers).take(this.#names.matchingPaths(node));
    if (reply?.value || reply?.timesOut) this.#replies.set(id, reply);
    if (!reply?.value) return;
    const give = (): unknown => (reply.set ? this.#held.add(id) : this.#post(id, reply.value));
    if (reply.delayMs) this.#clock.at(this.#clock.now() + reply.delayMs, give);
    else give();
  }

  /** Whether the case says what becomes of this wait. */
  hasReplyFor({ id }: Wait): boolean {
    return this.#replies.has(id);
  }

  /** Takes one of the held answers, as the options to resume the run with. */
  takeHeld(waiting: readonly Wait[]): ResumeOptions | undefined {
    const { id } = waiting.find((wait) => this.#held.delete(wait.id)) ?? {};
    if (id === undefined) return undefined;
    const { value, set } = this.#replies.get(id) as Reply;
    return { answers: { [id]: value }, set };
  }
}
