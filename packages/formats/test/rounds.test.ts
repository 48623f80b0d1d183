import { setTimeout as sleep } from "node:timers/promises";
import { schedule } from "@graph/formats/rounds";
import { createRuntime } from "@graph/runtime";
import { bounds, toMermaid } from "@graph/spec";
import { expect, test } from "vitest";

const field = (name, reduce) => ({ name, reduce, schema: {}, scope: "run" });

/** A format whose nodes are the functions given here. */
function lowered(nodes, options = {}, rest = {}) {
  const entries = Object.entries(nodes);
  const plan = {
    version: 2,
    format: "test",
    name: "test",
    dir: ".",
    input: {},
    vars: {},
    state: [field("last", "replace"), field("log", "append")],
    models: {},
    tools: {},
    start: [entries[0][0]],
    loops: [],
    limits: { maxParallel: 8 },
    schedule: { module: "@graph/formats/rounds", options },
    nodes: entries.map(([id, { work: _work, actsAs, ...keys }]) => {
      const builtIn = { handler: id, config: { id }, actsAs };
      return { id, type: "code", next: [], with: {}, writes: ["last", "log"], builtIn, ...keys };
    }),
    ...rest,
  };
  const handlers = Object.fromEntries(
    entries.map(([id, { work = () => id }]) => [id, (_, context) => work(context)]),
  );
  const format = {
    apiVersion: 1,
    name: "test",
    detect: () => false,
    check() {},
    lower() {},
    handlers,
    schedule,
  };
  const runtime = createRuntime({ formats: [format] });
  return { plan, runtime, run: () => runtime.run({ plan }, {}) };
}

const writes = (value, ms) => async (context) => {
  await sleep(ms);
  const seen = context.state.last;
  context.update({ last: value, log: value });
  return seen;
};
const fork = { next: ["slow", "fast"] };

test("a round sees the values from before it, and applies its results in plan order", async () => {
  const nodes = { fork, slow: { work: writes("slow", 20) }, fast: { work: writes("fast", 0) } };
  expect(await lowered(nodes, {}, { returns: "{{ state }}" }).run()).toMatchObject({
    output: { last: "fast", log: ["slow", "fast"] },
    results: { slow: null, fast: null },
  });
  expect((await lowered(nodes, { refusesConflicts: true }).run()).error.code).toBe("write-conflict");
});

test("a failure loses the round, and a resume runs only what failed", async () => {
  const ran = [];
  const flaky = async () => {
    await sleep(20);
    if (ran.push("slow") === 2) throw new Error("Once.");
  };
  const fast = (context) => ran.push("fast") && context.update({ log: "fast" });
  const { run, runtime } = lowered({ fork, slow: { work: flaky }, fast: { work: fast } });
  const failed = await run();
  expect(failed).toMatchObject({ status: "failed", state: { log: [] }, visits: { fork: 1 } });
  expect(await runtime.resume(failed.id)).toMatchObject({ status: "ok", state: { log: ["fast"] } });
  expect(ran).toEqual(["fast", "slow", "slow"]);
});

test.each([
  ["any", 2],
  ["all", 1],
])("join: %s of uneven branches runs %i times", async (join, visits) => {
  const nodes = { s: { next: ["a", "j"] }, a: { next: ["j"] }, j: { join } };
  expect((await lowered(nodes).run()).visits.j).toBe(visits);
});

test("a handler takes any of its choices, the first output ends the run, and a stall says who waits", async () => {
  const choices = ["x", "y", "z"].map((name) => ({ name, to: [name] }));
  const picking = (...names) => ({
    pick: { choices, work: (context) => context.route(names) },
    x: { actsAs: "output", next: [] },
    y: { next: ["j"] },
    z: { next: ["j"] },
    j: { join: "all", actsAs: "output" },
  });
  const run = (...names) => lowered(picking(...names), { endsAtOutput: true }).run();
  expect((await run("y", "z")).output).toBe("j");
  expect((await run("x", "y", "z")).visits).toEqual({ pick: 1, x: 1, y: 1, z: 1 });
  expect((await run("y")).error).toMatchObject({
    code: "stalled",
    message: expect.stringContaining("j still waiting on z"),
  });

  const { plan, runtime, run: once } = lowered(picking("y", "z"));
  const drawn = toMermaid(plan, { events: await runtime.events((await once()).id) });
  expect(drawn).not.toBe(toMermaid(plan));
  expect(bounds(plan)).toMatchObject({ visits: { pick: null }, modelCalls: 0 });
});

test("a pause holds the whole round", async () => {
  const { run, runtime } = lowered({ fork, slow: {}, fast: { pause: "before" } });
  const paused = await run();
  expect((await runtime.events(paused.id)).filter(({ event }) => event === "start")).toHaveLength(1);
  expect((await runtime.resume(paused.id)).visits).toEqual({ fork: 1, slow: 1, fast: 1 });
});

test("steps and rounds are checked between rounds", async () => {
  const nodes = { a: { next: ["b", "c"] }, b: { next: ["a"] }, c: {} };
  expect(await lowered(nodes, {}, { limits: { maxSteps: 2, maxParallel: 8 } }).run()).toMatchObject({
    error: { code: "budget-exceeded" },
    visits: { a: 1, b: 1, c: 1 },
  });
  expect((await lowered(nodes, { maxRounds: 5 }).run()).visits).toEqual({ a: 3, b: 2, c: 2 });
});

test("a node that runs between rounds costs its branch no round", async () => {
  const nodes = {
    fork: { next: ["left", "between"] },
    between: { next: ["right"] },
    left: { next: ["join"] },
    right: { next: ["join"] },
    join: {},
  };
  expect((await lowered(nodes, { between: ["between"] }).run()).visits).toMatchObject({
    left: 1,
    right: 1,
    join: 1,
  });
});

test("a handler jumps to a node that no edge leads to", async () => {
  const jumping = (to) =>
    lowered({ a: { work: (context) => context.route([`goto ${to}`]) }, island: {} }).run();
  expect((await jumping("island")).visits).toEqual({ a: 1, island: 1 });
  expect((await jumping("iland")).error?.message).toContain('"goto iland" is not one of');
});

test("the input seeds the state, which lacks a field until it is written", async () => {
  const state = ["last", "log", "never"].map((name) => field(name, "replace"));
  const work = (context) => {
    context.update({ log: null });
    return [context.state, context.updatedState()];
  };
  const { plan, runtime } = lowered({ a: { work } }, { stateFromInput: true }, { state });
  const { output } = await runtime.run({ plan }, { last: 1, stray: 2 });
  expect(output).toEqual([{ last: 1 }, { last: 1, log: null }]);
});

test("with finishesRound, a failure waits for its round, and a resume runs only what failed", async () => {
  const runs = { early: 0, slow: 0, late: 0 };
  const failsOnce = (id, ms) => async () => {
    await sleep(ms);
    if (++runs[id] === 1) throw new Error(id);
    return id;
  };
  const nodes = {
    fork: { next: ["late", "slow", "early"] },
    late: { work: failsOnce("late", 10) },
    slow: { work: () => sleep(20).then(() => ++runs.slow) },
    early: { work: failsOnce("early", 0) },
  };
  const { runtime, run } = lowered(nodes, { finishesRound: true });
  const failed = await run();
  expect(failed).toMatchObject({ error: { node: "late" }, results: { fork: "fork" } });
  expect(failed.results).not.toHaveProperty("slow");
  expect(await runtime.resume(failed.id)).toMatchObject({ ok: true, results: { slow: 1 } });
  expect(runs).toEqual({ early: 2, slow: 1, late: 2 });
});
