import { createRuntime, memoryStore, run } from "@graph/runtime";
import { expect, test } from "vitest";
import { graph } from "./support.ts";

const tools = { weather: { mcp: { command: "no-such-program" } } };
const forecast = (next) => ({ type: "tool", tool: "weather.forecast", next });
const show = (value, keys = {}) => ({ type: "transform", value, ...keys });
const dry = (nodes, keys = {}, options = {}) =>
  run(graph(nodes, { tools, ...keys }), "go", { dryRun: true, ...options });
const outputOf = async (...args) => {
  const result = await dry(...args);
  expect(result.error).toBeUndefined();
  return result.output;
};

test.each([
  "previous.temperature + 1",
  "results.call.days[0].high * 2 > 3",
  "received.call.days.map(day, day.high)",
  "int(previous)",
  "bytes(previous).json().a",
])("%s gives its own text after a tool", async (expression) => {
  expect(await outputOf({ call: forecast("use"), use: show(`{{ ${expression} }}`) })).toBe(`(${expression})`);
});

test("placeholders are followed through results, state, items and children, and fit each type", async () => {
  const nodes = {
    call: { ...forecast("pass"), set: { total: "{{ result.n }}", days: "{{ result.days }}" } },
    pass: show("{{ previous }}", { next: "each" }),
    each: {
      type: "map",
      over: "{{ previous.days }}",
      each: { type: "graph", file: "child.graph.yaml", with: { high: "{{ item.high - 1 }}", unit: "C" } },
      next: "end",
    },
    end: {
      type: "output",
      value: { count: "{{ results.pass.n + 1 }}", total: "{{ state.total + 1 }}", lines: "{{ previous }}" },
    },
  };
  const keys = {
    state: { total: "number", days: { type: ["string"], reduce: "append" } },
    output: { count: "integer", total: "number", lines: ["string"] },
  };
  const child = graph(
    { inner: show("{{ input.high + 1 }} {{ input.unit }} {{ input.high / int(input.unit) }}") },
    { input: { high: "integer", unit: "string" } },
  );
  expect(await outputOf(nodes, keys, { read: async () => JSON.stringify(child) })).toEqual({
    count: 1,
    total: 2,
    lines: ["2 C (input.high / int(input.unit))"],
  });
});

test("a pattern, a file's name and a condition do not stop it", async () => {
  const output = { code: { type: "string", pattern: "^[A-Z]{3}$" } };
  const nodes = {
    code: { type: "code", output, next: "ask" },
    ask: { type: "agent", prompt: "x", output, next: "read" },
    read: { type: "agent", prompt: "x", attach: "{{ previous.code }}.png", next: "call" },
    call: forecast("gate"),
    gate: { type: "gate", rules: [{ if: "previous.n > 3", choice: "b" }], next: { a: "a", b: "b" } },
    a: show("first"),
    b: show("second"),
  };
  expect(await outputOf(nodes)).toBe("first");
});

const review = (limit) => ({
  draft: { type: "agent", prompt: "x", output: { score: "number" }, next: "gate", ...limit },
  gate: {
    type: "gate",
    rules: [{ if: "previous.score > 8", choice: "ship" }],
    default: "again",
    max_visits: 4,
    on_exhausted: "stop",
    next: { stop: "stop", again: "draft", ship: "ship" },
  },
  stop: { type: "output", fail: "No." },
  ship: { type: "output", value: "shipped" },
});

test("a made-up choice leaves a loop before its limit, and passes a failure by", async () => {
  expect(await dry(review())).toMatchObject({ output: "shipped", visits: { draft: 4 } });
  expect(await dry(review({ max_visits: 2 }))).toMatchObject({
    output: "shipped",
    visits: { draft: 2 },
  });
});

test("what comes only from the input or a script still fails, and so does a mock run", async () => {
  const codeOf = async (...args) => (await dry(...args)).error?.code;
  const both = show({ a: "{{ previous.n + 1 }}", b: "{{ int(input.text) }}" });
  expect(await codeOf({ call: forecast("use"), use: both }, { input: { text: "string" } })).toBe(
    "expression-failed",
  );
  const nodes = { other: forecast("call"), call: forecast("use"), use: show("{{ previous.n + 1 }}") };
  expect(await codeOf(nodes, {}, { mock: { call: [{ m: 1 }] } })).toBe("expression-failed");
  expect(await codeOf(review({ max_visits: 2 }), {}, { mock: { draft: [{ score: 1 }] } })).toBe("max-visits");
  expect(await codeOf(review({ max_visits: 2 }), {}, { dryRun: false, mock: {} })).toBe("max-visits");
  const guard = {
    call: forecast("gate"),
    gate: {
      type: "gate",
      rules: [{ if: "input.text == 'go'", choice: "stop" }],
      default: "ship",
      next: { ship: "ship", stop: "stop" },
    },
    ship: review().ship,
    stop: review().stop,
  };
  expect(await codeOf(guard, { input: { text: "string" } })).toBe("graph-failed");
});

test("another runtime replays and resumes it to the same state", async () => {
  const store = memoryStore();
  const nodes = {
    call: { ...forecast("use"), set: { n: "{{ result.n + 1 }}" } },
    use: show("{{ state.n }} {{ previous.n + 1 }}", { pause: "before" }),
  };
  const { id, status } = await dry(nodes, { state: { n: "number" } }, { store });
  expect(status).toBe("paused");
  expect((await createRuntime({ store }).resume(id)).output).toBe("1 (previous.n + 1)");
});

const CHILD = JSON.stringify(graph({ call: forecast() }, { tools }));

test.each([
  ["a tool", forecast()],
  ["a transform", show("{{ previous }}")],
  ["a transform's field", show({ choice: "{{ previous.sky }}" })],
  ["a child", { type: "graph", file: "child.graph.yaml", with: { task: "x" } }],
])("%s whose choice is made up takes the first that need not fail", async (_, node) => {
  const nodes = {
    call: forecast("pick"),
    pick: { ...node, next: { storm: "stop", sun: "walk", rain: "read" } },
    stop: { type: "output", fail: "No." },
    walk: { type: "output", value: "walk" },
    read: { type: "output", value: "read" },
  };
  expect(await outputOf(nodes, {}, { read: async () => CHILD })).toBe("walk");
});
