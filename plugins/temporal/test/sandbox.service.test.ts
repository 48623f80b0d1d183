import { createRuntime, defineGraph, load } from "@graph/runtime";
import { expect, test } from "vitest";
import { z } from "zod";
import { Folder } from "../../../packages/cli/test/support.ts";
import { folder, graph } from "../../../packages/runtime/test/support.ts";
import { cel } from "../../../packages/spec/src/plan/cel.ts";
import { openStore } from "../../sqlite/test/folders.ts";
import { useTemporal } from "./support.ts";

const { cluster, historiesOf } = useTemporal();

/** By type, what to call each function with. Every combination is tried. */
const SAMPLES = {
  dyn: ["input.task"],
  bool: ["true"],
  int: ["1"],
  uint: ["1u"],
  double: ["2.0"],
  string: ["input.task", "'12'", "'true'", "'Asia/Kolkata'", "'2024-07-01T01:30:15.250Z'", "'1h30m'"],
  bytes: ["b'\\xff\\x00a'", `bytes('\\ufeff{"é": [1]}')`, `bytes('{"é": [1]}')`],
  list: ["['b', 'a', 'b']", "[[1], [2, [3]]]"],
  map: ["{'a': 1}"],
  null: ["null"],
  type: ["string"],
  Timestamp: ["timestamp('2024-03-10T07:30:15.250Z')"],
  Duration: ["duration('1h30m5.25s')"],
};
/** What JSON cannot hold is looked at through a function. */
const SHOWN = { bytes: "($).hex()", Duration: "($).getMilliseconds()", type: "($) == double" };
const MACROS = {
  has: "has(input.task)",
  all: "[1, 2].all(x, x > 1)",
  exists: "[1, 2].exists(x, x > 1)",
  exists_one: "[1, 2].exists_one(x, x > 1)",
  map: "[[1, 2].map(x, x * 2), [1, 2].map(x, x > 1, x * 2)]",
  filter: "[1, 2].filter(x, x > 1)",
  bind: "cel.bind(x, 2, x * x)",
};
const OPERATORS = [
  "[7 / 2, 7 % 2, 7 * 2 - -1, 'a' + 'b', [1] + ['a'], 1 in [1], 'a' in {'a': 1}, !true || true && false ? 1 : 2]",
  "[(b'a' + bytes('é')).string(), b'a' == bytes('a'), b'a' != b'b', {'constructor': 1}.constructor]",
  "[timestamp(0) + duration('1h'), timestamp(9) - duration('1s'), (timestamp(9) - timestamp(0)).getSeconds()]",
  "[timestamp(0) < timestamp(1), timestamp(0) == timestamp(0), duration('1h') > duration('1m')]",
  "[(duration('1h') + duration('1m')).getMinutes(), 'é😀'.matches('^.{2}$'), type(timestamp(0)) == type(timestamp(1))]",
];

const kindOf = (type: string) => type.replace(/<.*/, "").replace("google.protobuf.", "");

function callsOf({ name, receiverType, params, returnType }): string[] {
  if (name in MACROS) return [MACROS[name]];
  const types = [receiverType, ...params.map(({ type }) => type)].filter(Boolean);
  const lists = types.reduce(
    (heads, type) => heads.flatMap((head) => SAMPLES[kindOf(type)].map((sample) => [...head, sample])),
    [[]],
  );
  return lists
    .map((args) => (receiverType ? `(${args[0]}).${name}(${args.slice(1)})` : `${name}(${args})`))
    .map((call) => (SHOWN[kindOf(returnType)] ?? "$").replace("$", () => call));
}

test("every function of the expression language gives on Temporal what it gives here", {
  timeout: 180_000,
}, async () => {
  // The rest are the translation's own, or need optional values, which an expression cannot make.
  const functions = cel()
    .getDefinitions()
    .functions.filter(
      ({ name, signature }) => !name.startsWith("_") && !/optional|Namespace\): type/i.test(signature),
    );
  const expressions = [...new Set([...functions.flatMap(callsOf), ...OPERATORS])];
  const settled = (expression: string) => ({
    type: "map",
    over: [1],
    settle: true,
    each: { type: "transform", value: `{{ ${expression} }}` },
  });
  const nodes = Object.fromEntries(expressions.map((each, index) => [`e${index}`, settled(each)]));
  const source = await load(graph(nodes, { start: Object.keys(nodes) }));
  const { runtime } = await cluster({}, { count: 1 });
  const [here, there] = await Promise.all(
    [createRuntime(), runtime].map((each) => each.run(source, "é😀 b", { id: "r" })),
  );

  const outcomesOf = ({ results }) =>
    Object.fromEntries(expressions.map((each, index) => [each, results[`e${index}`][0]]));
  const outcomes = outcomesOf(here);
  expect(outcomesOf(there)).toEqual(outcomes);
  const works = (expression: string) => outcomes[expression].ok;
  expect(functions.filter((each) => !callsOf(each).some(works)).map(({ signature }) => signature)).toEqual(
    [],
  );
  expect(OPERATORS.filter((each) => !works(each))).toEqual([]);
});

const REDUCERS = `import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
const rates = JSON.parse(await readFile(new URL("./rates.json", import.meta.url), "utf8"));
export const cloned = (all, one) => [...structuredClone(all ?? []), one];
export const hashed = (all, one) => createHash("sha1").update(JSON.stringify([all, one])).digest("hex");
export const encoded = (_, one) => [Buffer.from(one.name).toString("base64"), new URL(one.name, "http://a/").href];
export const priced = (sum, one) => (sum ?? 0) + rates.each * one.tags.length;
export const typed = (_, one) => [one instanceof Object, one.tags instanceof Array, new Date(0) instanceof Date, new Date(0)];
export const named = (all, one) => ({ ...all, [new Intl.ListFormat("de").format(one.tags)]: process.versions.node });
export const mutating = (all, one) => (all ? all.push(one) : [one]);
export const unstorable = () => new Map();
export const throwing = () => { throw new RangeError("No."); };`;

test("a reducer gives on Temporal what it gives here, whatever it uses of Node", async () => {
  const names = [...REDUCERS.matchAll(/export const (\w+)/g)].map(([, name]) => name);
  const over = [1, 2].map((count) => ({ name: `é ${count}`, tags: ["a", "b"].slice(0, count) }));
  const writing = (name) => ({
    type: "map",
    over,
    each: { type: "transform", value: "{{ item }}", set: { [name]: "{{ result }}" } },
    on_failure: { next: "errors" },
  });
  const nodes = Object.fromEntries(names.map((name) => [name, writing(name)]));
  const state = Object.fromEntries(names.map((name) => [name, { type: "any", reduce: `./r.mjs#${name}` }]));
  const errors = { type: "transform", value: "{{ received }}" };
  const file = folder({
    "r.mjs": REDUCERS,
    "rates.json": { each: 3 },
    "g.graph.json": graph({ ...nodes, errors }, { state, start: names }),
  })("g.graph.json");
  const here = await createRuntime().run(file, "go", { id: "r" });
  expect([here.state.priced, Object.keys(here.results.errors).sort()]).toEqual([
    9,
    ["mutating", "throwing", "unstorable"],
  ]);
  // Each worker has its own thread for workflows.
  const { runtime } = await cluster();
  const ids = ["r", "s", "t", "u"];
  const there = await Promise.all(ids.map((id) => runtime.run(file, "go", { id })));
  expect(there).toEqual(ids.map((id) => ({ ...here, id })));
});

test("a defined graph has its inline code and its schemas' own checks on a worker", async () => {
  const even = z.number().refine((n) => n % 2 === 0, "must be even");
  const defined = defineGraph({
    name: "sums",
    input: z.object({ n: z.number() }),
    state: { total: { type: even.default(2), reduce: (a, b) => a + b } },
    nodes: {
      add: { type: "code", run: (_, { input }) => input.n, set: { total: "{{ result }}" }, next: "ask" },
      ask: { type: "human", prompt: "Go on?", next: "end" },
      end: { type: "output", value: "{{ state.total }}" },
    },
  });
  const { runtime } = await cluster({ graphs: [defined] });
  expect((await runtime.run(defined, { n: 1 })).error?.message).toContain("must be even");
  const { id } = await runtime.run(defined, { n: 4 });
  expect(await runtime.resume(id, { answer: {} })).toMatchObject({ status: "ok", output: 6 });
});

test("a step's update outlasts a retry on a worker, and a rule on the total is checked", async () => {
  let attempts = 0;
  const defined = defineGraph({
    name: "total",
    input: z.object({ n: z.number() }),
    state: { total: { type: z.number().max(5), reduce: "sum" } },
    nodes: {
      add: {
        type: "code",
        writes: "total",
        retry: 1,
        async run(_, { input, step, update }) {
          await step("add", async () => update({ total: await input.n }));
          if (++attempts % 2 === 1) throw new Error("Not yet.");
        },
      },
    },
  });
  const { runtime } = await cluster({ graphs: [defined] });
  expect(await runtime.run(defined, { n: 4 })).toMatchObject({ status: "ok", state: { total: 4 } });
  expect((await runtime.run(defined, { n: 6 })).error?.code).toBe("invalid-state");
});

test("a step whose reducers take longer than a workflow task's usual ten seconds is not cut off", async () => {
  const file = folder({
    "r.mjs": `let waitMs = 11_000;
export function slow(_, one) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, waitMs);
  waitMs = 0;
  return one;
}`,
    "g.graph.json": graph(
      { a: { type: "transform", value: 1, set: { n: 7 } } },
      { state: { n: { type: "any", reduce: "./r.mjs#slow" } } },
    ),
  })("g.graph.json");
  const { runtime, workflowOf } = await cluster({}, { count: 1 });
  const { id, state } = await runtime.run(file, "go");
  const events = (await historiesOf(await workflowOf(id))).flatMap((history) => history.events);
  const cutOff = events.filter(
    (event) =>
      event.workflowTaskFailedEventAttributes || event.workflowTaskTimedOutEventAttributes?.timeoutType === 1,
  );
  expect([state, cutOff]).toEqual([{ n: 7 }, []]);
});

test("a worker and a caller whose reducers differ agree on how the run ended", {
  timeout: 180_000,
}, async () => {
  const [adds, throws] = ["(a ?? 0) + b", "{ throw new Error('Broken'); }"].map(
    (body) => `export const add = (a, b) => ${body};`,
  );
  const nodes = {
    pay: { type: "command", command: ["sh", "-c", "printf x >> paid"], set: { n: 5 }, next: "ask" },
    ask: { type: "human", prompt: "Go on?", next: { yes: "show", no: [] } },
    show: { type: "output", value: "{{ state.n }}" },
  };
  const project = new Folder({
    "r.mjs": throws,
    "g.graph.json": graph(nodes, { state: { n: { type: "any", reduce: "./r.mjs#add" } } }),
  });
  const { place } = await cluster({ store: openStore(`${project.path}/runs.db`) }, { count: 0 });
  Object.assign(project.env, { GRAPH_STORE: "runs.db", TEMPORAL_TASK_QUEUE: place.taskQueue });
  const there = ["--temporal", place.address];
  const json = async (...args) => (await project.graph(...args, "--json")).json;
  let worker: ReturnType<Folder["start"]> | undefined;
  /** A worker loads a module when a run first needs it, and keeps it. */
  async function restartWith(code: string) {
    worker?.child.kill("SIGTERM");
    await worker?.ended;
    project.write("r.mjs", code);
    worker = project.start("worker", ...there);
    await json("run", "g", "-i", "first", "--dry-run", ...there);
    project.write("r.mjs", adds);
  }

  await restartWith(throws);
  const broken = { status: "failed", error: { code: "reducer-failed" } };
  expect(await json("run", "g", "-i", "go", "--id", "r", ...there)).toMatchObject(broken);
  expect(await json("runs", "show", "r")).toMatchObject(broken);
  await restartWith(adds);
  expect(await json("resume", "r")).toMatchObject({ status: "paused", state: { n: 5 } });
  await restartWith(throws);
  expect(await json("resume", "r", "--answer", "yes")).toMatchObject({
    error: { code: "workflow-ended", message: expect.stringMatching(/A worker said: A replay.*Broken/) },
  });
  await restartWith(adds);
  expect([(await json("resume", "r")).output, project.read("paid")]).toEqual([5, "x"]);
});
