import { afterEventLoopTurn } from "../../driver/alarms.ts";
import type { Questions, Verdict } from "../protocol.ts";
import type { Replica } from "./replica.ts";
import type { Line } from "./workshop.ts";

type Asked = Questions["asked"][number];

interface Waiting {
  question: Asked;
  isWanted?(): boolean;
  resolve?(verdict: Verdict): void;
  reject?(error: unknown): void;
}

/** Long enough for the job to end or to ask something else, either of which saves a trip. */
const LONGEST_MENTION_MS = 20;

/** Takes the questions of one worker's jobs to one holder: in order, one trip at a time, and together where it can. */
export class Messenger {
  readonly #replica: Replica;
  readonly #line: Line;
  #waiting: Waiting[] = [];
  #isOut = false;

  constructor(replica: Replica, line: Line) {
    this.#replica = replica;
    this.#line = line;
  }

  /** Resolves once what followed from it is stored, and the replica has read it. */
  ask(question: Asked): Promise<Verdict> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ question, resolve, reject });
      afterEventLoopTurn(() => this.#go());
    });
  }

  mention(question: Asked, isWanted: () => boolean): void {
    const waiting = { question, isWanted };
    this.#waiting.push(waiting);
    setTimeout(() => this.#waiting.includes(waiting) && this.#go(), LONGEST_MENTION_MS);
  }

  /** If the holder cannot be asked this way, asking for the slot itself will say why. */
  isDecided(ticket: number, slot: number): Promise<boolean> {
    return this.#line.isDecided(ticket, slot).catch(() => true);
  }

  async #go(): Promise<void> {
    if (this.#isOut) return;
    const taken = this.#waiting.filter(({ isWanted }) => isWanted?.() ?? true);
    this.#waiting = [];
    if (taken.length === 0) return;
    this.#isOut = true;
    try {
      const asked = taken.map(({ question }) => question);
      const { verdicts, ...progress } = await this.#line.ask({ stored: this.#replica.position, asked });
      await this.#replica.advance(progress);
      for (const [index, { resolve }] of taken.entries()) resolve?.(verdicts[index] ?? "stale");
    } catch (error) {
      for (const { reject } of taken) reject?.(error);
      // A slot that is never given back would hold up the run, so the job is done again.
      const unsent = new Set(taken.flatMap(({ question, reject }) => (reject ? [] : question.ticket)));
      for (const errand of this.#replica.errands.values()) if (unsent.has(errand.ticket)) errand.drop();
    }
    this.#isOut = false;
    afterEventLoopTurn(() => this.#go());
  }
}
