import { hashOf } from "../stored/format.ts";
import type { Replies } from "../stored/replies.ts";

export interface Sample {
  /** Its answer's name in the cache. */
  name: string;
  /** For a call that got no answer, so that the next attempt has its number. */
  giveBack(): void;
}

function lowestFree(taken: ReadonlySet<number>): number {
  // Mostly there are no gaps.
  if (!taken.has(taken.size) && (taken.size === 0 || taken.has(0))) return taken.size;
  let number = 0;
  while (taken.has(number)) number++;
  return number;
}

/**
 * Numbers the equal requests of one run, so that votes, a loop's passes and a retry each get an answer of their own.
 * Parallel nodes may ask in another order the next time, so the cache also keeps who had which number.
 */
export class Samples {
  readonly #replies: Replies;
  readonly #scope: unknown;
  readonly #run: string;
  readonly #taken = new Map<string, Set<number>>();

  /** Runs share answers if they have the same `scope`. `run` is the same for a run and its later repetitions. */
  constructor(replies: Replies, scope: unknown, run: string) {
    this.#replies = replies;
    this.#scope = scope;
    this.#run = run;
  }

  take(request: string, node: string): Sample {
    const [ofNode, ofRun] = [this.#numbersOf(`${request} ${node}`), this.#numbersOf(request)];
    let attempt = 0;
    while (ofNode.has(attempt)) attempt++;
    const note = hashOf([this.#scope, request, this.#run, node, attempt]);
    const noted = this.#replies.get<number>(note) ?? attempt;
    const number = ofRun.has(noted) ? lowestFree(ofRun) : noted;
    if (number !== noted) this.#replies.set(note, number);
    ofNode.add(attempt);
    ofRun.add(number);
    return {
      name: hashOf([this.#scope, request, number]),
      giveBack() {
        ofNode.delete(attempt);
        ofRun.delete(number);
      },
    };
  }

  #numbersOf(key: string): Set<number> {
    const numbers = this.#taken.get(key) ?? new Set<number>();
    this.#taken.set(key, numbers);
    return numbers;
  }
}
