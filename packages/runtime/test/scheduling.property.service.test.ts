import { check } from "@graph/spec";
import { compileGraph } from "@graph/spec/plan";
import { expect, test } from "vitest";
import { apply, begin } from "../src/scheduler/apply.ts";
import { analyse, Rules } from "./scheduling-rules.ts";
import { graph, random } from "./support.ts";

const GRAPHS = Number(process.env.RANDOM_GRAPHS ?? 700);
const TIMINGS = 6;

function randomGraph(seed) {
  const draw = random(seed);
  const ids = Array.from({ length: 3 + draw.below(7) }, (_, at) => `n${at}`);
  const some = (among, most) =>
    among.length === 0
      ? []
      : [...new Set(Array.from({ length: 1 + draw.below(most) }, () => draw.pick(among)))];
  const entries = ids.map((id, at) => {
    const onward = () => some(draw() < 0.1 ? ids : ids.slice(at + 1, at + 4), 3);
    if (draw() < 0.55) return [id, { type: "code", next: onward() }];
    const next = { again: some(ids, 2), other: onward(), leave: onward() };
    return [id, { type: "code", max_visits: 1 + draw.below(3), on_exhausted: "leave", next }];
  });
  // File order decides heads, so it must not always follow the flow.
  if (draw() < 0.5) entries.sort(() => draw() - 0.5);
  return {
    nodes: Object.fromEntries(entries),
    start: [...new Set(["n0", ...(draw() < 0.3 ? some(ids, 2) : [])])],
  };
}

/** Runs the scheduler and the plain rules side by side, finishing visits in a random order. */
function play({ nodes }, plan, analysis, seed, timing) {
  const draw = random(seed * TIMINGS + timing);
  const rules = new Rules(analysis);
  const setting = { id: "run", graph: compileGraph(plan), limits: plan.limits, carried: [] };
  const run = begin(setting, {
    event: "run_start",
    at: 0,
    version: 1,
    graph: "test",
    input: { task: "start" },
  });
  const working = [];
  const log = [];

  for (let { effects } = run.step; ; ) {
    const visits = effects.map(({ visit }) => visit);
    const started = Object.fromEntries(
      visits.map((visit) => [visit.path, visit.messages.map(({ value }) => value.id ?? value)]),
    );
    const expected = rules.start();
    const sorted = (starts) => JSON.stringify(Object.entries(starts).sort());
    if (sorted(started) !== sorted(expected))
      expect(started, `graph ${seed}, timing ${timing}`).toEqual(expected);
    log.push(...visits.map(({ path, count }) => `${path}#${count} from ${started[path]}`));
    working.push(...visits);
    if (working.length === 0) return { log: log.sort(), status: run.status, left: rules.queued };

    const [{ path, task, count, exhausted }] = working.splice(draw.below(working.length), 1);
    const { next } = nodes[path];
    const choice = exhausted
      ? "leave"
      : random(seed + count * 31 + Number(path.slice(1)) * 977).pick(["again", "again", "other", "leave"]);
    const id = `${path}#${count}`;
    rules.finish(path, Array.isArray(next) ? next : next[choice], id);
    ({ effects } = apply(run, { event: "result", at: 0, node: path, task, value: { id, choice } }));
  }
}

test("on random graphs the scheduler follows the rules, never deadlocks, and with one entry per loop ignores timing", async () => {
  const seen = { graphs: 0, nested: 0, severalEntries: 0, oneEntry: 0 };
  for (let seed = 0; seen.graphs < GRAPHS; seed++) {
    const source = randomGraph(seed);
    const { plan } = await check(graph(source.nodes, { start: source.start }));
    if (!plan) continue;
    const analysis = analyse(source.nodes, source.start);
    const plays = Array.from({ length: TIMINGS }, (_, timing) => play(source, plan, analysis, seed, timing));
    for (const { status, left } of plays)
      expect({ status, left }, `graph ${seed}`).toEqual({ status: "ok", left: [] });

    const hasOneEntryEach = analysis.loops.every(({ entries }) => entries.length === 1);
    if (hasOneEntryEach) for (const { log } of plays) expect(log, `graph ${seed}`).toEqual(plays[0].log);
    seen.graphs++;
    if (plan.loops.some(({ parent }) => parent !== undefined)) seen.nested++;
    if (analysis.loops.length > 0) seen[hasOneEntryEach ? "oneEntry" : "severalEntries"]++;
  }
  for (const kind of ["nested", "severalEntries", "oneEntry"])
    expect(seen[kind], kind).toBeGreaterThan(GRAPHS / 10);
}, 600_000);
