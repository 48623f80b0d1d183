import { resolve } from "node:path";
import type { Graph, Store } from "@graph/runtime";
import { DEFAULT_FOLDER } from "../stored/format.ts";
import { evaluatedCandidates } from "./evaluated-rows.ts";
import { ENOUGH_RUNS, figuresByNode, figuresOf, suggestedMaxCost } from "./figures.ts";
import { runsOf, storedCandidates } from "./stored-runs.ts";
import { Subject } from "./subject.ts";
import type { Candidate, LeftOut, Sample, Typical } from "./types.ts";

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
  const keys = new Set<string>();
  let events = 0;
  for (let at = 0; at < candidates.length && chosen.since === 0; at += AT_ONCE) {
    const batch = candidates.slice(at, at + AT_ONCE);
    const reads: Promise<void>[] = [];
    for (const [place, opened] of (await Promise.all(batch.map((each) => each.open()))).entries()) {
      if (!opened || chosen.since > 0) continue;
      const { isEvaluated, at: began } = batch[place] as Candidate;
      if (!subject.hasModel(opened.model)) chosen.otherModel += Number(!isEvaluated);
      else if (!keys.has(opened.key)) {
        keys.add(opened.key);
        events += opened.events;
        if (keys.size >= MOST_RUNS || events >= MOST_EVENTS) chosen.since = began;
        reads.push(
          opened.read().then((sample) => {
            if (!sample) return;
            chosen.samples.push(sample);
            chosen.evaluated += Number(isEvaluated);
          }),
        );
      }
    }
    await Promise.all(reads);
  }
  return chosen;
}

interface Sources {
  store: Store;
  /** The project's folder, whose evaluations count too. */
  dir: string;
  /** One that every run is given. */
  model?: string;
}

/**
 * What the latest real runs and evaluations of a graph's file took. Only those that ended well count, since a run that stops early,
 * such as for a missing key, would make the graph look cheap.
 */
export async function forecast(graph: Graph, { store, dir, model }: Sources): Promise<Forecast> {
  const leftOut: LeftOut = { failed: 0, cancelled: 0, otherModel: 0, earlierVersion: 0 };
  if (graph.file === undefined) return { leftOut };
  const subject = await Subject.of(graph, graph.file, model);
  const rows = await evaluatedCandidates(resolve(dir, DEFAULT_FOLDER), subject, MOST_RUNS);
  const candidates = [...(await storedCandidates(store, subject)), ...rows.candidates].sort(
    (a, b) => b.at - a.at,
  );
  leftOut.failed = rows.failed;
  const earlier = candidates.filter(({ isCurrent }) => !isCurrent);

  let chosen = await choose(
    candidates.filter(({ isCurrent }) => isCurrent),
    subject,
  );
  const current = chosen.samples.length > 0;
  leftOut.otherModel = chosen.otherModel;
  if (current)
    leftOut.earlierVersion = earlier.filter(
      ({ at, isEvaluated }) => at >= chosen.since && !isEvaluated,
    ).length;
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
