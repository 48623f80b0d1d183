import { GraphError } from "@graph/spec/errors";
import { isSame } from "./characters.ts";
import { PatternParser } from "./pattern-parser.ts";
import { type Program, programOf, type Step } from "./pattern-program.ts";
import type { Text } from "./pattern-tree.ts";
import { codePoints } from "./text.ts";

// Neither JavaScript's engine nor RE2 has Python's `\b`, conditions or unset groups, and the first cannot be stopped.

const TIME_LIMIT_MS = 2000;
const MOST_TRIED_BITS = 2 ** 30;
const FAILED = -1;

/**
 * Python's `re.search` with IGNORECASE and MULTILINE, which gives the offset of the first match in code points.
 * It takes time in proportion to the text, except for backreferences, lookaround and atomic parts.
 */
export function compileSearch(source: string): (text: string) => number | undefined {
  const parser = new PatternParser(source, "im");
  const program = programOf(parser.parse());
  return (given) => {
    const text = codePoints(given);
    const search = new Search(source, program, text);
    const bits = program.forks * (text.length + 1);
    const tried =
      parser.readsGroups || bits > MOST_TRIED_BITS ? undefined : new Uint8Array(Math.ceil(bits / 8));
    for (let at = 0; at <= text.length; at++) if (search.match(0, at, tried) !== FAILED) return at;
    return undefined;
  };
}

class Search {
  readonly #source: string;
  readonly #steps: Step[];
  readonly #text: Text;
  readonly #deadline = Date.now() + TIME_LIMIT_MS;
  #work = 0;
  readonly #marks = new Map<number, number | undefined>();
  /** Each mark's slot and the value that it replaced, so that backtracking can put it back. */
  readonly #replaced: [number, number | undefined][] = [];

  constructor(source: string, { steps }: Program, text: Text) {
    this.#source = source;
    this.#steps = steps;
    this.#text = text;
  }

  /** Where the match ends. `tried` has the forks already taken at each position, which can only fail again. */
  match(first: number, from: number, tried?: Uint8Array): number {
    const text = this.#text;
    const untried = [first, from, this.#replaced.length];
    const marksBefore = this.#replaced.length;
    while (untried.length > 0) {
      this.#unmark(untried.pop() as number);
      let at = untried.pop() as number;
      for (let next = untried.pop() as number; at !== FAILED; ) {
        const step = this.#steps[next++] as Step;
        if (!tried) this.#spend();
        if (step.kind === "character")
          at = at < text.length && step.test(text[at] as number) ? at + 1 : FAILED;
        else if (step.kind === "place") at = step.test(text, at) ? at : FAILED;
        else if (step.kind === "fork") {
          if (tried && wasSet(tried, step.fork * (text.length + 1) + at)) break;
          untried.push(step.prefersJump ? next : step.to, at, this.#replaced.length);
          if (step.prefersJump) next = step.to;
        } else if (step.kind === "end") return at;
        else if (step.kind === "mark") {
          this.#replaced.push([step.slot, this.#marks.get(step.slot)]);
          this.#marks.set(step.slot, at);
        } else if (step.kind === "reference") at = this.#repeatGroup(step, at);
        else if (step.kind === "atomic") [at, next] = [this.match(next, at), step.to];
        else if (step.kind === "look") {
          const matches = at >= step.behind && this.match(next, at - step.behind) !== FAILED;
          [at, next] = [matches === step.isNegated ? FAILED : at, step.to];
        } else if (this.#jumps(step, at)) next = step.to;
      }
    }
    this.#unmark(marksBefore);
    return FAILED;
  }

  #jumps(step: Step, at: number): boolean {
    if (step.kind === "unless-moved") return this.#marks.get(step.slot) === at;
    return step.kind !== "unless-matched" || this.#marks.get(2 * step.index + 1) === undefined;
  }

  #repeatGroup({ index, flags }: Extract<Step, { kind: "reference" }>, from: number): number {
    const text = this.#text;
    const [start, end] = [this.#marks.get(2 * index), this.#marks.get(2 * index + 1)];
    if (start === undefined || end === undefined || from + end - start > text.length) return FAILED;
    for (let offset = 0; offset < end - start; offset++) {
      this.#spend();
      if (!isSame(text[start + offset] as number, text[from + offset] as number, flags)) return FAILED;
    }
    return from + end - start;
  }

  #unmark(length: number): void {
    while (this.#replaced.length > length) this.#marks.set(...(this.#replaced.pop() as [number, number]));
  }

  #spend(): void {
    if (++this.#work % 4096 !== 0 || Date.now() < this.#deadline) return;
    throw new GraphError(
      "slow-pattern",
      `The pattern /${this.#source}/ had not finished after ${TIME_LIMIT_MS / 1000} s. Write it without backreferences, lookaround or atomic parts, or give it less text.`,
    );
  }
}

/** Sets a bit, and says whether it was set before. */
function wasSet(bits: Uint8Array, index: number): boolean {
  const [byte, mask] = [bits[index >> 3] as number, 1 << (index & 7)];
  bits[index >> 3] = byte | mask;
  return (byte & mask) !== 0;
}
