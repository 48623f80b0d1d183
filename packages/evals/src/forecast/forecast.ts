import type { Graph, Store } from "@graph/runtime";
import { ENOUGH_RUNS, figuresByNode, figuresOf, suggestedMaxCost } from "./figures.ts";
import { type Candidate, runsOf, storedCandidates } from "./stored-runs.ts";
import { Subject } from "./subject.ts";
import type { LeftOut, Sample, Typical } from "./types.ts";

const MOST_RUNS = 300;
/** No further run is read after this many events, since one with a wide map has tens of thousands. */
const MOST_EVENTS = 300_000;
/** A database may be far away, so its runs are not read one after another. */
const AT_ONCE = 10;

export interface Forecast {
  /** Absent if no run counts. */
  typical?: Typical;
  leftOut: LeftOut;
}

interface Chosen {
  samples: Sample[];
  evaluated: number;
  otherModel: number;
  /** When the oldest began, if older ones were left unread. */
  since: number;
}

async function choose(candidates: readonly Candidate[], subject: Subject): Promise<Chosen> {
  const chosen: Chosen = { samples: [], evaluated: 0, otherModel: 0, since: 0 };
  let events = 0;
  for (let at = 0; at < candidates.length && chosen.since === 0; at += AT_ONCE) {
    const batch = candidates.slice(at, at + AT_ONCE);
    const models = await Promise.all(batch.map((candidate) => candidate.model()));
    const wanted: Candidate[] = [];
    for (const [place, candidate] of batch.entries()) {
      if (chosen.since > 0) break;
      if (!subject.hasModel(models[place])) {
        chosen.otherModel++;
        continue;
      }
      wanted.push(candidate);
      events += candidate.events;
      if (chosen.samples.length + wanted.length >= MOST_RUNS || events >= MOST_EVENTS)
        chosen.since = candidate.at;
    }
    for (const [place, sample] of (await Promise.all(wanted.map((each) => each.read()))).entries()) {
      if (!sample) continue;
      chosen.samples.push(sample);
      chosen.evaluated += Number(wanted[place]?.isEvaluated);
    }
  }
  return chosen;
}

/**
 * What the latest real runs of a graph's file took. Only those that ended well count, since a run that stops early,
 * such as for a missing key, would make the graph look cheap. `model` is one that every run is given.
 */
export async function forecast(
  graph: Graph,
  store: Store,
  { model }: { model?: string } = {},
): Promise<Forecast> {
  const leftOut: LeftOut = { failed: 0, cancelled: 0, otherModel: 0, earlierVersion: 0 };
  if (graph.file === undefined) return { leftOut };
  const subject = await Subject.of(graph, graph.file, model);
  const candidates = await storedCandidates(store, subject);
  const earlier = candidates.filter(({ isCurrent }) => !isCurrent);

  let chosen = await choose(
    candidates.filter(({ isCurrent }) => isCurrent),
    subject,
  );
  const current = chosen.samples.length > 0;
  leftOut.otherModel = chosen.otherModel;
  if (current) leftOut.earlierVersion = earlier.filter(({ at }) => at >= chosen.since).length;
  else {
    chosen = await choose(earlier, subject);
    leftOut.otherModel += chosen.otherModel;
  }
  const { samples, evaluated, since } = chosen;
  for (const status of ["failed", "cancelled"] as const) {
    for (const { createdAt, planHash } of await runsOf(store, subject, status))
      if (createdAt >= since && (!current || (await subject.isCurrent(store, planHash)))) leftOut[status]++;
  }
  if (samples.length === 0) return { leftOut };

  const typical = {
    runs: samples.length,
    evaluated,
    few: samples.length < ENOUGH_RUNS,
    current,
    ...(subject.model !== undefined && { model: subject.model }),
    ...figuresOf(samples),
    byNode: figuresByNode(samples),
    suggestedMaxCost: current ? suggestedMaxCost(samples, graph.plan, subject.model) : null,
    leftOut,
  };
  return { typical, leftOut };
}
