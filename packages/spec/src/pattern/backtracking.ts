import { GraphError } from "../errors/graph-error.ts";
import { type Pattern, type PatternPart, readPattern } from "./syntax.ts";

// RE2 has no lookaround or backreferences, and JavaScript's own engine can be neither stopped nor counted.

/** The steps that are left to the searches of one value. Steps are counted, so that a replay gives the same result. */
export interface StepBudget {
  steps: number;
}

type Span = readonly [start: number, end: number] | undefined;

/** A way to go on: where it stands in the text, what its groups hold, and what is left to match. */
interface Thread {
  at: number;
  groups: readonly Span[];
  todo: Todo | undefined;
}

interface Todo {
  part: PatternPart | { kind: "close"; group: number };
  /** For a repeat, how often it has matched. */
  count?: number;
  /** Where the group, or the latest round of the repeat, began. */
  from?: number;
  next: Todo | undefined;
}

const MOST_OPEN_CHOICES = 500_000;

/** A search for a JavaScript pattern. Undefined if it is none. */
export function compileBacktracking(
  source: string,
  budget: StepBudget,
): ((text: string) => boolean) | undefined {
  const pattern = readPattern(source);
  if (!pattern) return undefined;
  return (text) => {
    const search = new Search(pattern, text, budget);
    for (let at = 0; at <= text.length; at += widthAt(text, at))
      if (search.match(pattern.root, { at, groups: [], todo: undefined }, false)) return true;
    return false;
  };
}

const widthAt = (text: string, at: number): number => ((text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1);

class Search {
  readonly #pattern: Pattern;
  readonly #text: string;
  readonly #budget: StepBudget;

  constructor(pattern: Pattern, text: string, budget: StepBudget) {
    this.#pattern = pattern;
    this.#text = text;
    this.#budget = budget;
  }

  /** The first way in which `part` matches where `start` stands. A lookbehind reads backwards. */
  match(part: PatternPart, start: Thread, isBackwards: boolean): Thread | undefined {
    const choices: Thread[] = [{ ...start, todo: { part, next: undefined } }];
    for (let thread = choices.pop(); thread; thread = choices.pop()) {
      let isAlive = true;
      while (isAlive && thread.todo) {
        if (this.#budget.steps-- <= 0 || choices.length > MOST_OPEN_CHOICES)
          throw new GraphError(
            "too-large",
            `Checking the text against the pattern ${this.#pattern.source} takes too long. Shorten the text, or simplify the pattern.`,
          );
        isAlive = this.#step(thread, thread.todo, choices, isBackwards);
      }
      if (isAlive) return thread;
    }
    return undefined;
  }

  /** Moves the thread past one part, and leaves the other ways among `choices`. False if it does not match. */
  #step(thread: Thread, todo: Todo, choices: Thread[], isBackwards: boolean): boolean {
    const { part, next, count = 0, from = -1 } = todo;
    const { at, groups } = thread;
    const text = this.#text;
    thread.todo = next;
    switch (part.kind) {
      case "place":
        return testAt(part.test, text, at);
      case "character":
        thread.at = isBackwards ? at - widthAt(text, at - 2) : at + widthAt(text, at);
        return thread.at >= 0 && testAt(part.test, text, Math.min(at, thread.at));
      case "sequence":
        this.#budget.steps -= part.parts.length;
        for (const inner of isBackwards ? part.parts : part.parts.toReversed())
          thread.todo = { part: inner, next: thread.todo };
        return true;
      case "either":
        this.#budget.steps -= part.parts.length;
        for (const inner of part.parts.toReversed())
          choices.push({ at, groups, todo: { part: inner, next } });
        return false;
      case "group":
        thread.todo = {
          part: part.body,
          next: { part: { kind: "close", group: part.group }, from: at, next },
        };
        return true;
      case "close":
        this.#budget.steps -= groups.length;
        thread.groups = Object.assign([...groups], {
          [part.group]: [Math.min(from, at), Math.max(from, at)],
        });
        return true;
      case "look": {
        const found = this.match(part.body, thread, part.isBehind);
        thread.groups = found?.groups ?? groups;
        return (found === undefined) === part.isNegated;
      }
      case "reference": {
        const held = text.slice(...(groups[this.#pattern.names.get(part.name) ?? -1] ?? [0, 0]));
        this.#budget.steps -= held.length >> 5;
        thread.at = isBackwards ? at - held.length : at + held.length;
        return thread.at >= 0 && text.startsWith(held, Math.min(at, thread.at));
      }
      case "repeat": {
        // A round that is not needed may not match nothing.
        if (from === at && count > part.least) return false;
        if (count >= part.most) return true;
        const [first, last] = part.groups;
        this.#budget.steps -= groups.length;
        const round: Thread = {
          at,
          groups: first > last ? groups : [...groups].fill(undefined, first, last + 1),
          todo: { part: part.body, next: { part, count: count + 1, from: at, next } },
        };
        const isOptional = count >= part.least;
        if (isOptional) choices.push(part.isLazy ? round : { at, groups, todo: next });
        if (!isOptional || !part.isLazy) [thread.groups, thread.todo] = [round.groups, round.todo];
        return true;
      }
    }
  }
}

function testAt(test: RegExp, text: string, at: number): boolean {
  test.lastIndex = at;
  return test.test(text);
}
