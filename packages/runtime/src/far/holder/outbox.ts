import type { JournalEvent } from "../../events.ts";
import type { RunChanges } from "../../extensions/store.ts";
import type { Batch, Progress } from "../protocol.ts";
import type { Venue } from "./coordinator.ts";

/** Past this, the run waits for the store. That also ends the turn of a loop in which nothing waits. */
const MOST_CHARACTERS = 256 * 1024;

/**
 * The steps that the store may still lack. The holder cannot write, so they travel with the next order or reply, whose
 * receiver stores them before it acts. Those that find no such ride are sent by themselves.
 */
export class Outbox {
  /** The journal's length, once all of them are stored. */
  length: number;
  /** About how much JSON they are. */
  characters = 0;
  readonly #venue: Venue;
  readonly #onFault: (error: unknown) => void;
  #batches: { batch: Batch; characters: number }[] = [];
  #stored: number;
  #underWay: number;
  #sending: Promise<void> | undefined;
  #rides = 0;
  #isUrgent = false;
  #isChecking = false;

  constructor(venue: Venue, length: number, onFault: (error: unknown) => void) {
    this.#venue = venue;
    this.#onFault = onFault;
    this.length = this.#stored = this.#underWay = length;
  }

  append(events: readonly JournalEvent[], changes: RunChanges | undefined): Promise<void> | undefined {
    const batch = { after: this.length, events, changes };
    const { length: characters } = JSON.stringify(batch);
    this.#batches.push({ batch, characters });
    this.characters += characters;
    this.length += events.length;
    // The last batch is the coordinator's to send, once the work that it stopped has ended.
    if ((changes?.progress?.status ?? "running") !== "running") return undefined;
    if (this.characters > MOST_CHARACTERS) return this.flush();
    // An order may lie in a queue for long, and people and other runs are waiting for these.
    this.#isUrgent ||= changes !== undefined || events.some(({ event }) => event === "wait");
    this.#checkSoon();
    return undefined;
  }

  /** For a receiver who will store them. */
  entrust(position: number = this.length): Progress {
    this.#underWay = Math.max(this.#underWay, position);
    const unstored = this.#batches.flatMap(({ batch }) => (batch.after < position ? batch : []));
    return { position, unstored };
  }

  /** The same, for all that there is once `settle` is done. Until then nothing is sent for want of a ride. */
  async entrustAfter(settle: () => Promise<void>): Promise<Progress> {
    this.#rides++;
    await settle();
    this.#rides--;
    return this.entrust();
  }

  confirm(stored: number): void {
    if (stored <= this.#stored) return;
    this.#stored = stored;
    this.#batches = this.#batches.filter(({ batch }) => batch.after >= stored);
    this.characters = this.#batches.reduce((sum, { characters }) => sum + characters, 0);
  }

  /** Resolves once the store has the first `position` events. */
  async flush(position: number = this.length): Promise<void> {
    while (this.#stored < position) {
      this.#sending ??= this.#send();
      await this.#sending;
    }
  }

  async #send(): Promise<void> {
    const { position, unstored } = this.entrust();
    await this.#venue.store(unstored);
    this.#sending = undefined;
    this.confirm(position);
  }

  #checkSoon(): void {
    if (this.#isChecking) return;
    this.#isChecking = true;
    this.#venue.afterTurn(() => {
      const last = this.#batches.at(-1)?.batch;
      const isLast = (last?.changes?.progress?.status ?? "running") !== "running";
      if (!isLast && (this.#isUrgent || (this.#rides === 0 && this.#underWay < this.length)))
        this.flush().catch(this.#onFault);
      this.#isChecking = this.#isUrgent = false;
    });
  }
}
