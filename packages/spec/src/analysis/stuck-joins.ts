import { Backwards, repeatsOn } from "./backwards.ts";
import type { Ending, Flow, Link, Step } from "./flow.ts";

export interface StuckJoin {
  join: Step;
  /** Two senders, of which the first may send when the second does not. Undefined is `start`. */
  heard: Step | undefined;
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
  const edges = new Map<Step | undefined, Link[]>();
  for (const link of join === level.head ? [...join.incoming, ...level.end.incoming] : join.incoming) {
    const { from } = link.way.ending;
    if (!edges.get(from)?.push(link)) edges.set(from, [link]);
  }
  if (edges.size < 2) return undefined;

  const senders = [...edges.keys()];
  const entry = level.owner && join.incoming.find(({ way }) => way.step === level.root);
  if (entry) {
    const inside = [...edges].find(([, links]) => links[0]?.way.step !== level.root);
    return { join, heard: entry.way.ending.from, missing: inside?.[0], cause: "count" };
  }
  // All are the same if each implies the next, round the circle.
  const repeats = join.incoming.some(repeatsOn);
  for (const [at, heard] of senders.entries()) {
    const missing = senders[(at + 1) % senders.length];
    const [one, other] = [edges.get(heard), edges.get(missing)] as [Link[], Link[]];
    if (repeats ? !inStep(one, other) : !implies(one, other))
      return { join, heard, missing, cause: repeats ? "count" : "branch" };
  }
  return undefined;
}

/** Whether every path to the first edge has a point from which the second is certain. */
function implies(first: readonly Link[], second: readonly Link[]): boolean {
  const walk = new Backwards<"path" | "certain">();
  const open = new Set<Step>();
  const follow = (links: readonly Link[]): void => {
    for (const link of links) {
      walk.mark(link, "path");
      open.add(link.way.step);
    }
  };
  follow(first);
  for (const link of second) walk.mark(link, "certain");

  while (open.size > 0) {
    const [step, ways] = walk.take();
    open.delete(step);
    const marked = [...ways].filter(([, marks]) => marks.includes("certain")).map(([way]) => way);
    const certain = new Set(marked.filter((way) => !way.early));
    if (certain.size > 0 && step.ways.every((way) => certain.has(way) || way.early)) {
      for (const link of step.incoming) walk.mark(link, "certain");
    } else if ([...ways.values()].some((marks) => marks.includes("path") && !marks.includes("certain"))) {
      if (step === step.level.root) return false;
      follow(step.incoming);
    }
  }
  return true;
}

/** Senders that run many times keep in step only if nothing chooses or merges after the fork that feeds both. */
function inStep(first: readonly Link[], second: readonly Link[]): boolean {
  const [one, other] = [sourceOf(first), sourceOf(second)];
  return one.size === other.size && [...one].every((ending) => other.has(ending));
}

function sourceOf(edge: readonly Link[]): Set<Ending> {
  let links = edge;
  for (;;) {
    const step = links[0]?.way.step as Step;
    const senders = new Set(step.incoming.map(({ way }) => way.ending.from));
    const relays = step.node && step !== step.level.head && (senders.size === 1 || step.node.join === "all");
    if (!relays || links.length < step.ways.length) return new Set(links.map(({ way }) => way.ending));
    const { from } = (step.incoming[0] as Link).way.ending;
    links = step.incoming.filter(({ way }) => way.ending.from === from);
  }
}
