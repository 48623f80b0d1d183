import { appendTo } from "./append.ts";
import { BackwardWalk, canRepeatOn } from "./backward-walk.ts";
import type { Edge, Flow, Outcome, Step } from "./flow.ts";

export interface StuckJoin {
  join: Step;
  /** Two senders, of which the first may send when the second does not. Undefined is `start`. */
  sending: Step | undefined;
  missing: Step | undefined;
  /** `branch`: a choice or a failure route leads past the second. `count`: they run unequally often. */
  cause: "branch" | "count";
}

/** Each `join: all` that can be left with messages on only some of its edges. */
export function findStuckJoins({ nodes }: Flow): StuckJoin[] {
  return [...nodes.values()].flatMap((join) => (join.node?.join === "all" && examine(join)) || []);
}

function examine(join: Step): StuckJoin | undefined {
  const { level } = join;
  const bySender = new Map<Step | undefined, Edge[]>();
  for (const edge of join === level.head ? [...join.incoming, ...level.sink.incoming] : join.incoming) {
    appendTo(bySender, edge.exit.outcome.from, edge);
  }
  if (bySender.size < 2) return undefined;

  const senders = [...bySender.keys()];
  // A join in a loop that also waits for a message from outside gets that message once, and the others on every pass.
  const entry = level.owner && join.incoming.find(({ exit }) => exit.step === level.source);
  if (entry) {
    const inside = [...bySender].find(([, edges]) => edges[0]?.exit.step !== level.source);
    return { join, sending: entry.exit.outcome.from, missing: inside?.[0], cause: "count" };
  }
  // The senders always send together if each implies the next, and the last implies the first.
  const repeats = join.incoming.some(canRepeatOn);
  for (const [at, sending] of senders.entries()) {
    const missing = senders[(at + 1) % senders.length];
    const [one, other] = [bySender.get(sending), bySender.get(missing)] as [Edge[], Edge[]];
    if (repeats ? !sendEquallyOften(one, other) : !implies(one, other))
      return { join, sending, missing, cause: repeats ? "count" : "branch" };
  }
  return undefined;
}

/**
 * Whether a message on `first` means that one comes on `second` too. It does if every path to `first` has a step
 * after which `second` is certain, whatever is chosen.
 */
function implies(first: readonly Edge[], second: readonly Edge[]): boolean {
  const walk = new BackwardWalk<"path" | "certain">();
  const open = new Set<Step>();
  const follow = (edges: readonly Edge[]): void => {
    for (const edge of edges) {
      walk.mark(edge, "path");
      open.add(edge.exit.step);
    }
  };
  follow(first);
  for (const edge of second) walk.mark(edge, "certain");

  while (open.size > 0) {
    const [step, exits] = walk.take();
    open.delete(step);
    const marked = [...exits].filter(([, marks]) => marks.includes("certain")).map(([exit]) => exit);
    const certain = new Set(marked.filter((exit) => !exit.whileRunning));
    if (certain.size > 0 && step.exits.every((exit) => certain.has(exit) || exit.whileRunning)) {
      for (const edge of step.incoming) walk.mark(edge, "certain");
    } else if ([...exits.values()].some((marks) => marks.includes("path") && !marks.includes("certain"))) {
      if (step === step.level.source) return false;
      follow(step.incoming);
    }
  }
  return true;
}

/** Senders that repeat send equally often only if nothing chooses or merges after the fork that feeds both. */
function sendEquallyOften(first: readonly Edge[], second: readonly Edge[]): boolean {
  const [one, other] = [sourceOf(first), sourceOf(second)];
  return one.size === other.size && [...one].every((outcome) => other.has(outcome));
}

/**
 * Follows a sender back through nodes that pass on one message for each that they get, to the outcomes that decide
 * how often it sends.
 */
function sourceOf(sent: readonly Edge[]): Set<Outcome> {
  let edges = sent;
  for (;;) {
    const step = edges[0]?.exit.step as Step;
    const senders = new Set(step.incoming.map(({ exit }) => exit.outcome.from));
    const relays = step.node && step !== step.level.head && (senders.size === 1 || step.node.join === "all");
    if (!relays || edges.length < step.exits.length) return new Set(edges.map(({ exit }) => exit.outcome));
    const { from } = (step.incoming[0] as Edge).exit.outcome;
    edges = step.incoming.filter(({ exit }) => exit.outcome.from === from);
  }
}
