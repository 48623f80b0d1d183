import type { JournalEvent, RunChanges } from "@graph/runtime";
import { type Batch, isLast, type Progress } from "../protocol.ts";
import type { WorkflowContext } from "./context.ts";

/** Past this, the run waits for the store. That also ends the workflow task of a loop in which nothing waits. */
const MOST_CHARACTERS = 256 * 1024;

/**
 * The events that the store may still lack. A workflow cannot write, so they are attached to the next activity or
 * reply, whose receiver stores them before it acts. If none follows, an activity of their own stores them.
 */
export class Outbox {
  /** The journal's length, once all of them are stored. */
  length: number;
  /** About how much JSON they are. */
  characters = 0;
  readonly #context: WorkflowContext;
  readonly #onFault: (error: unknown) => void;
  #batches: { batch: Batch; characters: number }[] = [];
  /** How many events are known to be stored, and how many have been handed to a worker. */
  #stored: number;
  #sent: number;
  #sending: Promise<void> | undefined;
  #pendingReplies = 0;
  #isUrgent = false;
  #isCheckQueued = false;

  constructor(context: WorkflowContext, length: number, onFault: (error: unknown) => void) {
    this.#context = context;
    this.#onFault = onFault;
    this.length = this.#stored = this.#sent = length;
  }

  append(events: readonly JournalEvent[], changes: RunChanges | undefined): Promise<void> | undefined {
    const batch = { after: this.length, events, changes };
    const { length: characters } = JSON.stringify(batch);
    this.#batches.push({ batch, characters });
    this.characters += characters;
    this.length += events.length;
    // The coordinator flushes a pause or an end, once the activities that it cancelled have stopped.
    if (isLast(batch)) return undefined;
    if (this.characters > MOST_CHARACTERS) return this.flush();
    // An activity may sit in its queue for long, and people and other runs are waiting for these.
    this.#isUrgent ||=
      Boolean(changes?.progress || changes?.memory) ||
      events.some(({ event }) => event === "wait" || event === "receiving");
    this.#flushUnlessAttached();
    return undefined;
  }

  /** The batches before `position`, for a message whose receiver will store them. */
  attach(position: number = this.length): Progress {
    this.#sent = Math.max(this.#sent, position);
    const unstored = this.#batches.flatMap(({ batch }) => (batch.after < position ? batch : []));
    return { position, unstored };
  }

  /** For a reply: all the batches that there are after `settle`. Meanwhile they need no activity of their own. */
  async attachAfter(settle: () => Promise<void>): Promise<Progress> {
    this.#pendingReplies++;
    await settle();
    this.#pendingReplies--;
    return this.attach();
  }

  isStored(position: number): boolean {
    return this.#stored >= position;
  }

  /** A worker has seen this many events in the store. */
  confirm(stored: number): void {
    if (this.isStored(stored)) return;
    this.#stored = stored;
    this.#batches = this.#batches.filter(({ batch }) => batch.after >= stored);
    this.characters = this.#batches.reduce((sum, { characters }) => sum + characters, 0);
  }

  /** Resolves once the store has the first `position` events. */
  async flush(position: number = this.length): Promise<void> {
    while (!this.isStored(position)) {
      this.#sending ??= this.#send();
      await this.#sending;
    }
  }

  async #send(): Promise<void> {
    const { position, unstored } = this.attach();
    await this.#context.store(unstored);
    this.#sending = undefined;
    this.confirm(position);
  }

  #flushUnlessAttached(): void {
    if (this.#isCheckQueued) return;
    this.#isCheckQueued = true;
    this.#context.afterTurn(() => {
      const isLeftOver = this.#pendingReplies === 0 && this.#sent < this.length;
      if (!isLast(this.#batches.at(-1)?.batch) && (this.#isUrgent || isLeftOver))
        this.flush().catch(this.#onFault);
      this.#isCheckQueued = this.#isUrgent = false;
    });
  }
}
