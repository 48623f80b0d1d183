import type { Box, Chart, Exit } from "./chart.ts";

/** The fields of a run's event that a diagram reads. A journal's events have them. */
export interface DiagramEvent {
  readonly event: string;
  readonly node?: string;
  readonly task?: number;
  readonly choice?: string;
  readonly route?: readonly string[];
  readonly call?: string;
  readonly status?: string;
  readonly reason?: string;
}

/** What a run did at one box, over all of a map's items and all calls of a child. */
export interface Tally {
  visits: number;
  failures: number;
  /** Its condition did not hold, at least once. Such a turn is not among `visits`. */
  isPassedOver?: true;
  /** Why a visit has no outcome. */
  unfinished?: "waiting" | "running" | "stopped";
  exits: Map<Exit, number>;
}

interface Visit {
  box: Box;
  hasStarted?: boolean;
  hasCondition?: boolean;
  hasFailed?: boolean;
  wasAborted?: boolean;
  exits?: Exit[];
  waits: Set<string | undefined>;
}

/** Counts the visits and the exits taken at each box. Events about nodes that the chart lacks are ignored. */
export function pathTaken(chart: Chart, events: readonly DiagramEvent[]): Map<Box, Tally> {
  const tallies = new Map<Box, Tally>();
  const tallyOf = (box: Box): Tally => {
    const tally = tallies.get(box) ?? { visits: 0, failures: 0, exits: new Map() };
    tallies.set(box, tally);
    return tally;
  };
  const leave = ({ exits }: Tally, exit: Exit): unknown => exits.set(exit, (exits.get(exit) ?? 0) + 1);

  const visits = new Map<string, Visit>();
  for (const event of events) {
    const box = event.node === undefined ? undefined : find(chart, event.node);
    const begun = event.event === "run_start" ? chart : event.event === "expand" ? box?.inside : undefined;
    if (begun?.start) leave(tallyOf(begun.start), "next");
    if (!box) continue;
    const key = `${event.task} ${event.node}`;
    const visit = visits.get(key) ?? { box, waits: new Set() };
    visits.set(key, visit);
    follow(visit, event);
    if (event.event !== "skipped" || event.reason === undefined) continue;
    // Past a node whose condition does not hold, the run goes on along its edges.
    if (visit.hasCondition) {
      visit.hasStarted = false;
      tallyOf(box).isPassedOver = true;
    } else visits.delete(key);
  }

  const status = statusOf(events);
  const isPaused = status === "paused";
  const hasEnded = !isPaused && status !== "running";
  for (const { box, hasStarted, hasFailed, wasAborted, exits, waits } of visits.values()) {
    const tally = tallyOf(box);
    if (hasStarted) tally.visits++;
    if (hasFailed) tally.failures++;
    // A node that pauses after its work has sent nothing yet.
    if (waits.size > 0) tally.unfinished = hasEnded ? "stopped" : "waiting";
    else if (exits) for (const exit of exits) leave(tally, exit);
    else if (!hasFailed)
      tally.unfinished ??= hasEnded || wasAborted ? "stopped" : isPaused ? "waiting" : "running";
  }
  return tallies;
}

/** The run's status after its last event. */
export function statusOf(events: readonly DiagramEvent[]): string {
  const last = events.findLast(({ event }) => event.startsWith("run_"));
  return last?.event === "run_pause" ? "paused" : (last?.status ?? "running");
}

function follow(visit: Visit, { event, choice, route = [], call }: DiagramEvent): void {
  if (event === "wait" || event === "receiving") visit.waits.add(call);
  else if (event === "answer") visit.waits.delete(call);
  else if (event === "start") Object.assign(visit, { hasStarted: true, hasFailed: false, wasAborted: false });
  else if (event === "condition") visit.hasCondition = true;
  else if (event === "retry") visit.hasFailed = false;
  else if (event === "aborted") visit.wasAborted = true;
  else if (event === "skipped") visit.exits = ["next"];
  else if (event === "routed") visit.exits = ["failure"];
  else if (event === "done" || event === "failure") {
    visit.waits.clear();
    visit.hasFailed = event === "failure";
    if (event === "done")
      visit.exits =
        choice === undefined
          ? ["next", ...route.map((name): Exit => `choice:${name}`)]
          : [`choice:${choice}`];
  }
}

/** A path is `node`, `parent/child`, or `map/2` for an item. */
function find(chart: Chart, path: string): Box | undefined {
  // An imported format may allow a slash in an id.
  const whole = chart.nodes.get(path);
  if (whole) return whole;
  let box: Box | undefined;
  for (const name of path.split("/")) {
    box = box?.each ?? (box ? box.inside : chart)?.nodes.get(name);
    if (!box) return undefined;
  }
  return box;
}
