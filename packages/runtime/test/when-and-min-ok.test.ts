import { createRuntime, memoryStore } from "@graph/runtime";
import { bounds, check } from "@graph/spec";
import { renameNode } from "@graph/spec/edit";
import { describe, expect, test } from "vitest";
import { graph, recorder } from "./support.ts";

const give = (value, rest = {}) => ({ type: "transform", value, ...rest });
const run = (nodes, rest = {}, options = {}) =>
  createRuntime().run(graph(nodes, rest), { task: "go" }, options);
const codes = async (nodes, rest = {}) =>
  (await check(graph(nodes, rest))).diagnostics.map(({ code }) => code);
const again = (to, passes) => ({
  type: "gate",
  default: "again",
  max_visits: passes - 1,
  on_exhausted: "done",
  next: { again: to, done: [] },
});

describe("when", () => {
  test("a node that is passed over does nothing, and hands on what it received", async () => {
    const skipped = { when: "input.task == 'stop'", delay: "1h", pause: "before", units: 9, set: { n: 1 } };
    const result = await run(
      {
        a: give("draft", { next: "b" }),
        b: give("polished", { ...skipped, next: "c" }),
        c: give("more", { when: false, next: "d" }),
        d: { type: "output", value: ["{{ previous }}", "{{ results.b }}", "{{ received.c }}"] },
      },
      { state: { n: "integer" }, limits: { max_units: 1 } },
    );
    expect(result).toMatchObject({ ok: true, output: ["draft", null, null], state: { n: null } });
    expect(result.visits).toEqual({ a: 1, d: 1 });
  });

  test.each([
    [true, true, "## b\n\nB\n\n## c\n\nC"],
    [false, true, "C"],
    [false, false, "A"],
  ])("a join after conditions that are %s and %s", async (b, c, output) => {
    const result = await run({
      a: give("A", { next: ["b", "c"] }),
      b: give("B", { when: b, next: "d" }),
      c: give("C", { when: c, next: "d" }),
      d: { type: "output", join: "all" },
    });
    expect(result.output).toBe(output);
  });

  test("in a loop, it counts in visit and not towards max_visits, and the bounds allow for that", async () => {
    const nodes = {
      a: give("{{ visit }}", { when: "visit == 3", max_visits: 1, next: "b" }),
      b: give(1, { set: { seen: ["{{ results.a }}"] }, next: "g" }),
      g: again("a", 4),
    };
    const rest = { state: { seen: { type: "array", reduce: "append" } } };
    expect((await run(nodes, rest)).state.seen).toEqual([null, null, 3, null]);
    expect(bounds((await check(graph(nodes, rest))).plan).visits.b).toBe(4);
    nodes.a.when = "visit > 2";
    expect((await run(nodes, rest)).error.code).toBe("max-visits");
  });

  test("the output never comes from a visit that was passed over", async () => {
    const last = { a: give("A", { next: "b" }), b: give("B", { when: false }) };
    expect((await run(last)).output).toBe("A");
    const two = {
      a: give("A", { next: ["b", "c"] }),
      b: { type: "output", value: "B", when: false },
      c: { type: "output", value: "C" },
    };
    expect((await run(two)).output).toBe("C");
    const earlier = {
      a: { type: "output", value: "{{ visit }}", when: "visit == 1", next: "g" },
      g: again("a", 2),
    };
    expect((await run(earlier)).output).toBe(1);
    const none = { a: { type: "output", when: false } };
    expect((await run(none)).error).toMatchObject({ code: "no-output", node: "a" });
    expect(await codes(none)).toEqual(["no-output"]);
  });

  test("items keep their places, and finally can depend on the outcome", async () => {
    const heard = recorder();
    const result = await run(
      { m: { type: "map", over: [1, 2, 3], each: give("{{ item }}", { when: "item != 2" }) } },
      { finally: give(1, { when: "run.status == 'failed'" }) },
      heard,
    );
    expect(result.output).toEqual([1, null, 3]);
    expect(heard.named("skipped").map(({ node }) => node)).toEqual(["m/1", "finally"]);
  });

  test("a condition that fails is worked out again by a resume, and one that held is not", async () => {
    const runtime = createRuntime({ store: memoryStore() });
    const source = graph(
      { a: { type: "human", when: "state.n + 1 > 1", retry: 2, form: { text: "string" } } },
      { state: { n: "integer" } },
    );
    const { id, error } = await runtime.run(source, { task: "" });
    expect(error).toMatchObject({ code: "expression-failed", node: "a" });
    const { waiting } = await runtime.resume(id, { set: { n: 1 } });
    const result = await runtime.resume(id, { set: { n: 0 }, answers: { [waiting[0].id]: "yes" } });
    expect(result.output).toEqual({ text: "yes" });
  });

  test("a dry run gets past a check on a placeholder, and to its output", async () => {
    const nodes = {
      a: { type: "agent", prompt: "Mark it.", output: { mark: "integer" }, next: "low" },
      low: { type: "output", when: "previous.mark < 1000", fail: "Too low.", next: "high" },
      high: { type: "output", when: "previous.mark >= 1000", value: "passed" },
    };
    expect((await run(nodes, {}, { dryRun: true })).output).toBe("passed");
  });

  test("validation knows it", async () => {
    expect(await codes({ a: { type: "human", when: true, next: { x: [] } } })).toEqual(["conflicting-keys"]);
    expect(await codes({ a: give(1, { when: "input.task" }) })).toEqual(["type-mismatch"]);
    expect(await codes({ a: give(1, { when: "has(errors.nope)" }) })).toEqual(["unknown-name"]);
    const chain = (value) => ({
      a: give({ x: 1 }, { next: "b" }),
      b: give({ y: 1 }, { when: true, next: "c" }),
      c: { type: "output", value },
    });
    expect(await codes(chain("{{ previous.x }} {{ previous.y }}"))).toEqual([]);
    expect(await codes(chain("{{ previous.z }}"))).toEqual(["unknown-name"]);
    const items = { type: "map", over: [1], each: give({ x: 1 }, { when: true }), next: "c" };
    expect(await codes({ items, c: give("{{ previous[0].z }}") })).toEqual(["unknown-name"]);
    const beside = { a: give(1), b: give(1, { when: "has(errors.a)" }) };
    expect(await codes(beside, { start: ["a", "b"] })).toContain("racy-read");
  });

  test("renaming a node rewrites conditions", () => {
    const text = (id) =>
      `graph: 1\nnodes:\n  ${id}:\n    type: code\n    next: b\n  b:\n    type: code\n    when: results.${id}.ok || has(errors.${id})\n`;
    expect(renameNode(text("a"), "a", "first")).toBe(text("first"));
  });
});

describe("min_ok", () => {
  const work = (name, rest = {}) => ({ type: "code", with: { name }, on_failure: "skip", ...rest });
  const map = (rest = {}, each = {}) => ({
    type: "map",
    over: ["a", "b", "c"],
    min_ok: 2,
    each: work("{{ item }}", each),
    ...rest,
  });
  const join = (rest = {}) => ({
    s: give(1, { next: ["a", "b", "c"] }),
    ...Object.fromEntries([..."abc"].map((id) => [id, work(id, { next: "j" })])),
    j: give(["{{ received.a }}", "{{ received.b }}", "{{ received.c }}"], { min_ok: 2, ...rest }),
  });

  function world(...names) {
    const [down, keys] = [new Set(names), []];
    const handler = ({ name }, { key }) => {
      keys.push(`${name} ${key}`);
      if (down.has(name)) throw new Error(`${name} is down`);
      return name;
    };
    const handlers = { m: handler, a: handler, b: handler, c: handler, look: (_, { errors }) => errors };
    const runtime = createRuntime({ store: memoryStore(), handlers });
    return { runtime, down, keys, start: (nodes) => runtime.run(graph(nodes), { task: "" }) };
  }

  const child = {
    type: "graph",
    on_failure: "skip",
    nodes: { a: work("{{ item }}", { on_failure: "abort" }) },
  };
  test.each([
    ["a map", { m: map({ max_parallel: 1 }) }, "m"],
    ["a map of graphs", { m: map({ each: child }) }, "m"],
    [
      "a map that settles",
      {
        m: map({ settle: true, next: "o" }, { on_failure: "abort" }),
        o: give("{{ previous.map(e, e.value) }}"),
      },
      "m",
    ],
    ["a join", join(), "j"],
    ["a join in a child", { g: { type: "graph", nodes: join() } }, "g/j"],
  ])(
    "%s fails with the reasons, and a resume tries only the failed ones, with their keys",
    async (_, nodes, node) => {
      const { runtime, down, keys, start } = world("a", "c");
      const { id, error } = await start({
        ...nodes,
        ...("m" in nodes && !("o" in nodes) && { m: { ...nodes.m, next: "o" }, o: give("{{ previous }}") }),
      });
      expect(error).toMatchObject({ code: "too-few-ok", node });
      expect(error.message).toMatch(/^1 of 3 \w+ succeeded, and min_ok is 2\. .*a is down\. .*c is down\.$/);
      expect((await runtime.resume(id)).error.code).toBe("too-few-ok");
      down.clear();
      expect((await runtime.resume(id)).output).toEqual(["a", "b", "c"]);
      expect([keys.length, new Set(keys).size]).toEqual([7, 3]);
      const fork = await runtime.fork(id, { from: "m" in nodes ? "o" : node });
      expect(fork.output).toEqual(["a", "b", "c"]);
      expect(keys).toHaveLength(7);
    },
  );

  test("enough successes go on, and the next node sees why the others failed", async () => {
    const { start } = world("b");
    const look = { type: "code" };
    const reason = { code: "node-failed", message: "b is down" };
    expect((await start({ m: map({ next: "look" }), look })).output).toEqual({
      m: [{ ...reason, node: "m/1", index: 1 }],
    });
    expect((await start({ ...join({ next: "look" }), look })).output).toEqual({
      b: { ...reason, node: "b" },
    });
    expect((await start(join({ value: ["{{ errors.a }}", "{{ errors.b.message }}"] }))).output).toEqual([
      null,
      "b is down",
    ]);
  });

  test("on_failure routes it", async () => {
    const { start } = world("a", "b");
    const [rest, sorry] = [{ on_failure: { next: "sorry" } }, give("{{ previous.code }}")];
    for (const nodes of [{ m: map(rest) }, join(rest)])
      expect((await start({ ...nodes, sorry })).output).toBe("too-few-ok");
  });

  test("a sender that also leads elsewhere is not tried again", async () => {
    const { runtime, down, keys, start } = world("a", "b");
    const { id } = await start({
      log: give(1, { next: "s" }),
      ...join(),
      a: work("a", { next: ["j", "z"] }),
      z: give(1),
    });
    down.clear();
    expect((await runtime.resume(id)).results.j).toEqual([null, "b", "c"]);
    expect(keys).toHaveLength(4);
  });

  test("what is passed over is no success, and a loop's head counts only on the way in", async () => {
    const { start } = world();
    expect((await start({ m: map({}, { when: "index == 0" }) })).error.message).toMatch(/2 were passed over/);
    expect((await start({ ...join({ next: "g" }), g: again("j", 3) })).visits.j).toBe(3);
  });

  test("a dry run gets through a list of placeholders", async () => {
    const nodes = {
      a: { type: "agent", prompt: "Topics?", output: { topics: ["string"] }, next: "m" },
      m: { type: "map", over: "{{ previous.topics }}", min_ok: 9, each: give(1) },
    };
    expect((await run(nodes, {}, { dryRun: true })).ok).toBe(true);
  });

  test("credentials are hidden in the reasons", async () => {
    const secret = "sk-0123456789abcdefghij";
    const { runtime } = world(secret);
    const nodes = { a: work(secret, { next: "o" }), o: give("{{ errors.a.message.contains('0123') }}") };
    const result = await runtime.run(graph(nodes), { task: "" }, { env: { SHOP_API_KEY: secret } });
    expect(result.output).toBe(false);
  });

  test.each([
    ["too many for the list", { m: map({ min_ok: 4 }) }],
    ["too many for the senders", join({ min_ok: 4 })],
    ["join: any", join({ join: "any" })],
    ["an item", { m: map({}, { min_ok: 1 }) }],
    ["no senders", { a: give(1, { min_ok: 1 }) }],
  ])("validation refuses %s", async (_, nodes) => {
    expect(await codes(nodes)).toEqual(["conflicting-keys"]);
  });
});
