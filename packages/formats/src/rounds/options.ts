import type { GraphPlan } from "@graph/spec/plan";

export type RoundOptions = {
  /** The first round with an output ends the run, and to run out of work before then is a failure. */
  endsAtOutput: boolean;
  /** Two nodes may not write one `replace` field in a round. Nor may two items of a map, unless with lists, which are joined. */
  refusesConflicts: boolean;
  /** A failure waits for the rest of its round, whose results a resume then has. */
  finishesRound?: boolean;
  maxRounds?: number;
  /** The input is the first write to the state, and a `replace` field does not exist until something writes it. */
  stateFromInput?: boolean;
  /** These nodes run between two rounds, and all other ready nodes wait for them. */
  between?: string[];
};

/** What a plan says to be run in rounds. */
export function inRounds(options: RoundOptions): GraphPlan["schedule"] {
  return { module: "@graph/formats/rounds", options };
}

/** Followed by a node's id, it is a choice that leads to that node without an edge. */
export const GOTO = "goto ";
