import { invalidPattern, type Part } from "./pattern-tree.ts";

const MOST_STEPS = 200_000;

/** Each goes on to the next in the list, unless it says where else. */
export type Step =
  | Extract<Part, { kind: "character" | "place" | "reference" }>
  /** Tries one way, and the other if that fails. `fork` numbers it. */
  | { kind: "fork"; fork: number; to: number; prefersJump: boolean }
  | { kind: "jump"; to: number }
  /** Notes the position. A group has the slots 2n and 2n + 1, and a loop a negative one. */
  | { kind: "mark"; slot: number }
  /** Leaves a loop whose last pass took no character. */
  | { kind: "unless-moved"; slot: number; to: number }
  | { kind: "unless-matched"; index: number; to: number }
  /** The steps up to `to` are matched by themselves, and never backtracked into. */
  | { kind: "atomic"; to: number }
  | { kind: "look"; behind: number; isNegated: boolean; to: number }
  | { kind: "end" };

export interface Program {
  steps: Step[];
  forks: number;
}

export function programOf(root: Part): Program {
  const program: Program = { steps: [], forks: 0 };
  const { steps } = program;
  let work = 0;
  const add = <Added extends Step>(step: Added): Added => {
    steps.push(step);
    return step;
  };
  const fork = (prefersJump = false): { to: number } =>
    add({ kind: "fork", fork: program.forks++, to: 0, prefersJump });
  const land = (jumps: { to: number }[]): void => {
    for (const jump of jumps) jump.to = steps.length;
  };

  function branches(parts: Part[], ask: () => { to: number }): void {
    const exits = parts.slice(0, -1).map((part) => {
      const otherwise = ask();
      write(part);
      const exit = add({ kind: "jump", to: 0 });
      land([otherwise]);
      return exit;
    });
    write(parts.at(-1) as Part);
    land(exits);
  }

  function repeat({ body, least, most, isLazy }: Extract<Part, { kind: "repeat" }>): void {
    for (let count = 0; count < least; count++) write(body);
    const exits: { to: number }[] = [];
    const start = steps.length;
    const slot = -1 - start;
    const mayBeEmpty = body.kind !== "character";
    for (let left = most === Infinity ? 1 : most - least; left > 0; left--) {
      exits.push(fork(isLazy));
      if (mayBeEmpty) add({ kind: "mark", slot });
      write(body);
      if (mayBeEmpty) exits.push(add({ kind: "unless-moved", slot, to: 0 }));
    }
    if (most === Infinity) add({ kind: "jump", to: start });
    land(exits);
  }

  function write(part: Part): void {
    if (++work > MOST_STEPS)
      throw invalidPattern(`its counted repeats come to more than ${MOST_STEPS} steps`);
    switch (part.kind) {
      case "sequence":
        for (const each of part.parts) write(each);
        break;
      case "either":
        branches(part.parts, fork);
        break;
      case "condition":
        branches(part.parts, () => add({ kind: "unless-matched", index: part.index, to: 0 }));
        break;
      case "group":
        add({ kind: "mark", slot: 2 * part.index });
        write(part.body);
        add({ kind: "mark", slot: 2 * part.index + 1 });
        break;
      case "repeat":
        repeat(part);
        break;
      case "atomic":
      case "look": {
        const opening = add({ ...part, to: 0 });
        write(part.body);
        add({ kind: "end" });
        land([opening]);
        break;
      }
      default:
        add(part);
    }
  }

  write(root);
  add({ kind: "end" });
  return program;
}
