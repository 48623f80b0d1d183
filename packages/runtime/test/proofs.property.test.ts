import { bounds, check } from "@graph/spec";
import { compileGraph } from "@graph/spec/plan";
import { expect, test } from "vitest";
import { apply, begin } from "../src/scheduler/apply.ts";
import { graph, random } from "./support.ts";

const GRAPHS = Number(process.env.RANDOM_GRAPHS ?? 250);
const RUNS = Number(process.env.RANDOM_RUNS ?? 12);
const FIRST = Number(process.env.FIRST_SEED ?? 0);

/** Wiring that nobody would write: loops with several entries, every kind of join, resets and failure routes. */
function tangle(seed) {
  const draw = random(seed);
  const ids = Array.from({ length: 3 + draw.below(7) }, (_, at) => `n${at}`);
  const width = 1 + draw.below(3);
  const some = (among, most = width) =>
    among.length === 0
      ? []
      : [...new Set(Array.from({ length: 1 + draw.below(most) }, () => draw.pick(among)))];
  const entries = ids.map((id, at) => {
    const onward = () => some(draw() < 0.05 ? ids : ids.slice(at + 1, at + 4));
    const node = { type: "code", units: draw.below(5), next: onward() };
    const kind = draw();
    if (kind < 0.45) node.next = { one: onward(), leave: onward() };
    if (kind < 0.25) Object.assign(node, { max_visits: 1 + draw.below(3), on_exhausted: "leave" });
    if (kind < 0.25) node.next.again = some(ids.slice(0, at + 1));
    if (kind > 0.95) node.max_visits = 1 + draw.below(2);
    if (draw() < 0.15) node.join = draw.pick(["any", "all"]);
    if (draw() < 0.15) node.on_failure = draw() < 0.5 ? "skip" : { next: onward() };
    if (draw() < 0.12) node.reset = some(ids, 2);
    return [id, node];
  });
  // These have draws of their own, so that they leave the wiring of each seed as it is.
  const extra = random(~seed);
  for (const [id, node] of entries) {
    if (Array.isArray(node.next) && extra() < 0.3) node.when = "visit > 1";
    if (node.when && extra() < 0.3) node.max_visits = 1;
    const senders = entries.filter(([, { next }]) => Object.values(next).flat().includes(id));
    if (senders.length > 1 && node.join !== "any" && extra() < 0.3) node.min_ok = 1 + extra.below(2);
  }
  if (draw() < 0.3) entries.sort(() => draw() - 0.5);
  return {
    nodes: Object.fromEntries(entries),
    start: [...new Set(["n0", ...(draw() < 0.2 ? some(ids) : [])])],
  };
}

/** The pairs that validation will not let write one field. */
async function conflictsOf({ nodes, start }) {
  const ids = Object.keys(nodes).sort();
  const pairs = ids.flatMap((a, at) => ids.slice(at + 1).map((b) => `${a}_${b}`));
  const set = (id) =>
    Object.fromEntries(pairs.filter((pair) => pair.split("_").includes(id)).map((pair) => [pair, 1]));
  const writers = Object.fromEntries(
    Object.entries(nodes).map(([id, node]) => [id, { ...node, set: set(id) }]),
  );
  const state = Object.fromEntries(pairs.map((pair) => [pair, "integer"]));
  const { diagnostics } = await check(JSON.stringify(graph(writers, { start, state })));
  return new Set(
    diagnostics.flatMap(({ code, message }) =>
      code === "write-conflict" ? /state\.(\w+)/.exec(message)[1] : [],
    ),
  );
}

function play({ nodes }, plan, seed) {
  const draw = random(seed);
  const stubborn = draw();
  const speed = Object.fromEntries(Object.keys(nodes).map((id) => [id, draw() ** 3]));
  const setting = {
    id: "run",
    graph: compileGraph(plan),
    limits: { ...plan.limits, maxUnits: 1e9 },
    carried: [],
  };
  const run = begin(setting, { event: "run_start", at: 0, version: 1, graph: "test", input: { task: "" } });
  const seen = { visits: {}, together: new Set(), steps: 0, units: 0 };
  const working = [];

  for (let { effects } = run.step; run.status === "running" && seen.steps < 20_000; ) {
    for (const { visit } of effects.filter(({ type }) => type === "start")) {
      if (!visit.isUndecided) seen.units += nodes[visit.path].units;
      if (visit.isUndecided || !nodes[visit.path].when) {
        seen.steps++;
        seen.visits[visit.path] = (seen.visits[visit.path] ?? 0) + 1;
      }
      for (const other of working) seen.together.add([visit.path, other.visit.path].sort().join("_"));
      working.push({ visit, ends: (working.now ?? 0) + speed[visit.path] * draw() });
    }
    const { visit, ends } = working.sort((a, b) => b.ends - a.ends).pop();
    working.now = ends;
    const { next, on_failure: onFailure } = nodes[visit.path];
    const free = next.again && draw() < stubborn * 1.5 ? "again" : draw.pick(Object.keys(next));
    const stamp = { at: 0, node: visit.path, task: visit.task };
    if (visit.isUndecided) {
      ({ effects } = apply(run, { event: "condition", ...stamp, holds: draw() < 0.5 }));
      continue;
    }
    const fails = visit.refusal || (onFailure && !visit.exhausted && draw() < 0.3);
    ({ effects } = apply(
      run,
      fails
        ? { event: "failure", ...stamp, error: visit.refusal ?? { code: "failed", message: "" } }
        : { event: "result", ...stamp, value: { choice: visit.exhausted ? "leave" : free } },
    ));
  }
  return { ...seen, run };
}

test("a run of a valid graph ends within its bounds, with no stuck join and no overlap that validation missed", async () => {
  const tally = { graphs: 0, loops: 0, resets: 0, joins: 0, exact: 0, ratio: 0, conflicts: 0, met: 0 };
  for (let seed = FIRST; tally.graphs < GRAPHS; seed++) {
    const source = tangle(seed);
    const { plan } = await check(graph(source.nodes, { start: source.start }));
    if (!plan) continue;
    const [most, conflicts] = [bounds(plan), await conflictsOf(source)];
    const plays = Array.from({ length: RUNS }, (_, at) => play(source, plan, seed * RUNS + at));

    const faults = plays.flatMap(({ run, visits, together, ...used }) => [
      ...(run.status === "ok" || ["max-visits", "too-few-ok"].includes(run.outcome?.error.code)
        ? []
        : [run.outcome?.error ?? "endless"]),
      ...Object.keys(visits).filter((id) => !(visits[id] <= most.visits[id])),
      ...["steps", "units"].filter((measure) => !(used[measure] <= most[measure])),
      ...[...together].filter((pair) => !conflicts.has(pair)),
    ]);
    expect(faults, `graph ${seed}: ${JSON.stringify(source)}`).toEqual([]);

    const worst = Math.max(...plays.map(({ steps }) => steps));
    const met = new Set(plays.flatMap(({ together }) => [...together]));
    tally.graphs++;
    tally.loops += Number(plan.loops.length > 0);
    tally.resets += Number(plan.nodes.some(({ reset }) => reset));
    tally.joins += Number(plan.nodes.some(({ join }) => join));
    tally.exact += Number(worst === most.steps);
    tally.ratio += worst / most.steps;
    tally.conflicts += conflicts.size;
    tally.met += met.size;
  }
  if (process.env.RANDOM_GRAPHS) console.log({ ...tally, ratio: tally.ratio / GRAPHS });
  for (const kind of ["loops", "resets", "joins", "exact"])
    expect(tally[kind], kind).toBeGreaterThan(GRAPHS / 5);
  expect(tally.met / tally.conflicts).toBeGreaterThan(0.6);
}, 3_600_000);
