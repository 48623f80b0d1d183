import { formats } from "@graph/formats";
import { load } from "@graph/runtime";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { agent, conditional, MESSAGES, project, said, says } from "./support.ts";

const run = (shape, input?, options?) => project(agent(shape), options).run(input);

describe("rounds", () => {
  const nodes = { a: says("a"), b: says("b"), b2: says("b2"), join: says("join") };

  test("even branches meet once, and write in the order of their names", async () => {
    const slow = `async () => { await new Promise((r) => setTimeout(r, 20)); return { messages: "a" }; }`;
    const edges = ["START b join END", "START a join"];
    expect(
      said(await run({ fields: MESSAGES, nodes: { b: nodes.b, a: slow, join: nodes.join }, edges })),
    ).toEqual(["a", "b", "join"]);
  });

  test("uneven branches run their meeting node twice", async () => {
    const result = await run({ fields: MESSAGES, nodes, edges: ["START a join END", "START b b2 join"] });
    expect(said(result)).toEqual(["a", "b", "b2", "join", "join"]);
  });

  test("two writes to a plain field in a round are an error, even when equal", async () => {
    const write = "() => ({ x: 1 })";
    const result = await run({
      fields: { x: "int" },
      nodes: { a: write, b: write },
      edges: ["START a", "START b"],
    });
    expect(result.error?.code).toBe("write-conflict");
  });
});

describe("state", () => {
  const fields = { question: "str", note: "Optional[str]", count: "int", list: "List[str]", seen: "dict" };
  const shape = { fields, nodes: { a: "(state) => ({ seen: state, stray: 1 })" }, edges: ["START a END"] };

  test.each([{}, { state_type: "TypedDict" }])(
    "a TypedDict has no defaults or checks, and drops undeclared keys (%j)",
    async (graph) => {
      const { output } = await run({ ...shape, graph }, { count: "many", other: 1 });
      expect(output).toEqual({ count: "many", seen: { count: "many" } });
    },
  );

  test("pydantic gives nodes defaults, keeps them out of the result, and checks types", async () => {
    const pydantic = { ...shape, graph: { state_type: "pydantic" } };
    const seen = { question: "q", note: "", count: 0, list: [], seen: {} };
    expect((await run(pydantic, "q")).output).toEqual({ question: "q", seen });
    await expect(run(pydantic, { count: "many" })).rejects.toThrow("count");
    expect((await run({ ...pydantic, nodes: { a: "() => ({ list: [1] })" } })).error?.code).toBe(
      "invalid-state",
    );
    expect((await run({ ...pydantic, fields: { x: "Any" } })).error?.message).toContain('"x" has no default');
  });

  test("text fills the question and the conversation, and a known id replaces its message", async () => {
    const nodes = {
      a: `() => ({ messages: { role: "ai", content: "draft", id: "1" } })`,
      b: `() => ({ messages: ["more", { type: "ai", content: "final", id: "1" }] })`,
    };
    const { output } = await run(
      { fields: { question: "str", ...MESSAGES }, nodes, edges: ["START a b"] },
      "hi",
    );
    expect(output).toEqual({
      question: "hi",
      messages: [
        { role: "user", content: "hi" },
        { role: "assistant", content: "final", id: "1" },
        { role: "user", content: "more" },
      ],
    });
  });

  test("reducers are built in or the user's", async () => {
    const write = (n) => `() => ({ total: ${n}, log: [${n}], best: ${n} })`;
    const files = agent({
      fields: {
        total: { type: "int", reducer: "operator.add" },
        log: "Annotated[List[int], operator.add]",
        best: "int",
      },
      graph: { reducers: { best: "reducers.highest" } },
      nodes: { a: write(5), b: write(2) },
      edges: ["START a", "START b"],
    });
    const code = "export const highest = (a, b) => (globalThis.editedReducer ?? Math.max)(a, b);";
    const { run, runtime } = project({ ...files, "reducers.mjs": code });
    const { id, output } = await run({ total: 1 });
    expect(output).toEqual({ total: 8, log: [5, 2], best: 5 });

    onTestFinished(() => void vi.unstubAllGlobals());
    for (const edited of [Math.min, () => JSON.parse("{")]) {
      vi.stubGlobal("editedReducer", edited);
      expect(await runtime.get(id)).toMatchObject({ ok: true, output, state: output });
    }
  });

  test("with memory a thread keeps its state, and without it does not", async () => {
    const count = "(state) => ({ turns: (state.turns ?? 0) + 1 })";
    const chat = {
      fields: { ...MESSAGES, turns: "int", unset: "str" },
      nodes: { count },
      edges: ["START count"],
    };
    const twice = async (graph) => {
      const { run } = project(agent({ ...chat, graph }));
      await run("one", { thread: "t" });
      return run("two", { thread: "t" });
    };
    const kept = await twice({ memory: { type: "sqlite" } });
    expect([said(kept), kept.state.turns, "unset" in kept.state]).toEqual([["one", "two"], 2, false]);
    expect(said(await twice({}))).toEqual(["two"]);
  });
});

describe("routing", () => {
  const routed = (router, start = "a", mappings = { left: "b", right: "c", true: "c", stop: "END" }) => ({
    fields: { x: "str", ...MESSAGES },
    nodes: { a: `() => ({ x: "left", hint: "right" })`, b: says("b"), c: says("c") },
    edges: [...(start === "a" ? ["START a"] : []), conditional(start, "pick", mappings)],
    routers: { pick: router },
  });

  test.each([
    ["its node's update", "(state) => state.x", ["b"]],
    ["an undeclared key of it", "async (state) => state.hint", ["c"]],
    ["a list", `() => ["right", "left"]`, ["b", "c"]],
    ["a boolean", "() => true", ["c"]],
    ["the end", `() => "stop"`, []],
  ])("a router goes by %s", async (_, router, expected) => {
    const result = await run(routed(router));
    expect([result.status, said(result)]).toEqual(["ok", expected]);
  });

  test("a value that is not mapped fails the run", async () => {
    expect((await run(routed(`() => "lefft"`))).error?.message).toContain('Did you mean "left"?');
  });

  test("a router may leave START, and without mappings names nodes", async () => {
    expect(said(await run(routed("(state) => state.x", "START", null), { x: "c" }))).toEqual(["c"]);
  });

  test("a node returns a goto with an update, besides its edges", async () => {
    const nodes = {
      a: `() => ({ goto: "c", update: { messages: "a" } })`,
      b: says("b"),
      c: `() => ({ goto: "END" })`,
    };
    const result = await run({ fields: MESSAGES, nodes, edges: ["START a b"] });
    expect([said(result), result.visits]).toEqual([["a", "b"], { a: 1, b: 1, c: 1 }]);
  });

  test("a dry run runs no code, and leaves a loop", async () => {
    const edges = ["START a", conditional("a", "absent", { ship: "b", again: "a" }), "b END"];
    const result = await run({ nodes: { a: {}, b: {} }, edges }, {}, { dryRun: true });
    expect(result).toMatchObject({ ok: true, visits: { a: 1, b: 1 } });
  });

  test("a mock scripts the update of a node that calls no model", async () => {
    const result = await run(routed("(state) => state.x"), {}, { mock: { a: { x: "right" } } });
    expect(said(result)).toEqual(["c"]);
  });
});

describe("fan_out", () => {
  const fanning = (worker, edges = []) => ({
    fields: { tasks: "List[int]", out: "List[str]", last: "int", ...MESSAGES },
    nodes: { plan: "() => {}", worker, gather: "(state) => ({ messages: `got ${state.out}` })" },
    edges: [
      "START plan",
      { type: "fan_out", start: "plan", target: "worker", field: "tasks", key: "task", end: "gather" },
      ...edges,
    ],
  });
  const worker = `async (state) => {
    await new Promise((r) => setTimeout(r, state.task));
    return { out: [JSON.stringify(state)], messages: String(state.task) };
  }`;

  test("each worker gets only its item, and they write in item order before one end", async () => {
    expect(said(await run(fanning(worker), { tasks: [20, 1] }))).toEqual([
      "20",
      "1",
      'got {"task":20},{"task":1}',
    ]);
  });

  test("with no items the end never runs", async () => {
    const { ok, visits } = await run(fanning(worker), { tasks: [] });
    expect([ok, visits]).toEqual([true, { plan: 1 }]);
  });

  test("workers cannot all write one plain value", async () => {
    const result = await run(fanning("({ task }) => ({ last: task })"), { tasks: [1, 2] });
    expect(result.error?.code).toBe("write-conflict");
  });

  test("the list need not be a field, and a worker may be an ordinary node too", async () => {
    const shape = fanning("(state) => ({ messages: String(state.task) })", ["START worker"]);
    const result = await run({
      ...shape,
      fields: MESSAGES,
      nodes: { ...shape.nodes, plan: "() => ({ tasks: [7] })" },
    });
    expect(said(result)).toEqual(["undefined", "got undefined", "7", "got undefined"]);
  });
});

describe("interrupts", () => {
  const review = (edge) => ({
    fields: { approved: "bool", ...MESSAGES },
    graph: { memory: { type: "in_memory" } },
    nodes: { draft: says("draft"), publish: says("published") },
    edges: ["START draft", ...edge],
    routers: { verdict: `(state) => (state.approved ? "yes" : "no")` },
  });
  const verdict = (start) => conditional(start, "verdict", { yes: "publish", no: "draft" });

  test.each([
    [
      "before",
      "human_review",
      [{ start: "draft", end: "human_review", interrupt_before: true }, verdict("human_review")],
    ],
    ["after", "draft", [{ ...verdict("draft"), interrupt_after: true }]],
  ])(
    "a pause %s a node recurs on each pass, and its router sees what a person set",
    async (_, node, edges) => {
      const { run, runtime } = project(agent(review(edges)));
      const { id, waiting } = await run();
      expect(waiting).toMatchObject([{ node }]);
      expect((await runtime.resume(id)).status).toBe("paused");
      expect(said(await runtime.resume(id, { set: { approved: true } }))).toEqual([
        "draft",
        "draft",
        "published",
      ]);
    },
  );

  describe("a pause before a router's target", () => {
    const desk = (pauses) =>
      project(
        agent({
          fields: { flag: "bool", ...MESSAGES },
          nodes: {
            sort: says("sorted"),
            mark: "() => ({ flag: true })",
            pay: { code: says("paid"), interrupt_before: pauses },
            file: says("filed"),
          },
          edges: ["START sort", "START mark", conditional("sort", "pick", ["pay", "file"])],
          routers: { pick: `(state) => (state.flag ? "file" : "pay")` },
        }),
      );

    test("changes no route, round or step", async () => {
      const [plain, pausing] = [desk(false), desk(true)];
      const starts = async ({ runtime }, id) =>
        (await runtime.events(id))
          .filter(({ event }) => event === "start")
          .map(({ node, round }) => `${round} ${node}`);
      const unpaused = await plain.run({ flag: false });
      const { id, waiting } = await pausing.run({ flag: false });
      expect(waiting).toMatchObject([{ node: "pay" }]);
      const resumed = await pausing.runtime.resume(id);
      expect([said(resumed), resumed.state]).toEqual([["sorted", "paid"], unpaused.state]);
      const expected = ["1 mark", "1 sort", "2 pay"];
      expect([await starts(plain, unpaused.id), await starts(pausing, id)]).toEqual([expected, expected]);
    });

    test("keeps its route when state is set", async () => {
      const { run, runtime } = desk(true);
      const { id } = await run({ flag: false });
      expect(said(await runtime.resume(id, { set: { flag: true } }))).toEqual(["sorted", "paid"]);
    });

    test("lets a message take a tool call back", async () => {
      const call = `{ role: "assistant", content: "", tool_calls: [{ id: "c", name: "wipe", args: { query: "all" } }] }`;
      const { run, runtime } = project(
        agent({
          fields: MESSAGES,
          nodes: { ask: `({ messages }) => ({ messages: messages?.length ? [["ai", "Fine."]] : ${call} })` },
          tools: { wipe: `() => "wiped"` },
          edges: ["START ask", { type: "tool_loop", start: "ask", interrupt_before: true }],
        }),
      );
      expect(said(await runtime.resume((await run()).id))).toEqual(["", "wiped", "Fine."]);
      const result = await runtime.resume((await run()).id, { set: { messages: [["ai", "No."]] } });
      expect([result.status, said(result)]).toEqual(["ok", ["", "No.", "Fine."]]);
    });
  });
});

test.each([
  [":memory:", "memory", 0],
  ["memory", "memory.graph.db", 0],
  ["/data/a:b.db", "/data/a:b.graph.db", 0],
  ["file:a.db", "./file:a.graph.db", 0],
  ["host=a dbname=b", "./host=a dbname=b.graph.db", 0],
  ["POSTGRESQL://a/b", "./POSTGRESQL://a/b.graph.db", 1],
])("the db_path %s asks for the store %s", async (db_path, store, warnings) => {
  const graph = { memory: { type: "sqlite", db_path } };
  const { file } = project(agent({ fields: MESSAGES, graph, nodes: { a: "() => {}" }, edges: ["START a"] }));
  const { plan, diagnostics } = await load(file, { formats });
  expect([plan.store, diagnostics.length]).toEqual([store, warnings]);
});

describe("a round", () => {
  test("is held whole by a pause, and its thread takes no new input meanwhile", async () => {
    const { run, runtime } = project(
      agent({
        fields: MESSAGES,
        graph: { memory: { type: "sqlite" } },
        nodes: { a: says("a"), b: says("b") },
        edges: ["START a", { start: "START", end: "b", interrupt_before: true }],
      }),
    );
    const paused = await run({}, { thread: "t" });
    expect([paused.status, said(paused)]).toEqual(["paused", []]);
    await expect(run({}, { thread: "t" })).rejects.toMatchObject({ code: "thread-busy" });
    expect(said(await runtime.resume(paused.id))).toEqual(["a", "b"]);
    expect(said(await runtime.resume(paused.id))).toEqual(["a", "b"]);
  });

  test("that failed runs only its failed node again", async () => {
    const once = (work) => `((calls) => async () => { calls++; ${work} })(0)`;
    const nodes = {
      a: once(`return { messages: "a" + calls };`),
      b: once(
        `if (calls > 1) return { messages: "b" }; await new Promise((go) => setTimeout(go, 200)); throw new Error("down");`,
      ),
    };
    const { run, runtime } = project(agent({ fields: MESSAGES, nodes, edges: ["START a", "START b"] }));
    const { id, error } = await run();
    expect(error).toMatchObject({ node: "b", message: "down" });
    expect(said(await runtime.resume(id))).toEqual(["a1", "b"]);
  });
});

describe("graphRef", () => {
  const child = (name, work, keys = {}) =>
    agent({
      name,
      fields: { ...MESSAGES, topic: "str", secret: "str" },
      nodes: { work: { code: work, ...keys } },
      edges: ["START work END"],
    });
  const echo = "(state) => ({ secret: 'x', messages: `${state.messages.length} on ${state.topic}` })";
  const parent = (edges, routers?) =>
    agent({
      fields: { ...MESSAGES, topic: "str", topics: "list" },
      nodes: { one: { graphRef: "one.yaml" }, two: { graphRef: "two.yaml" }, last: says("last") },
      edges,
      routers,
    });
  const input = { topic: "owls", messages: "hi" };

  test("children side by side share the common fields and keep the rest", async () => {
    const { run } = project({
      ...parent(["START one last", "START two last"]),
      ...child("one", echo),
      ...child("two", echo),
    });
    const result = await run(input);
    expect(said(result)).toEqual(["hi", "1 on owls", "1 on owls", "last"]);
    expect(result.state).not.toHaveProperty("secret");
  });

  test("a router after a child costs no round", async () => {
    const edges = ["START one", conditional("one", "pick", { owls: "last" }), "START two last"];
    const { run } = project({
      ...parent(edges, { pick: "(state) => state.topic" }),
      ...child("one", echo),
      ...child("two", echo),
    });
    expect((await run(input)).visits.last).toBe(1);
  });

  test("a pause in a child pauses its parent", async () => {
    const files = {
      ...parent(["START one last"]),
      ...child("one", echo, { interrupt_before: true }),
      ...child("two", echo),
    };
    const { run, runtime } = project(files);
    const { id, waiting } = await run(input);
    expect(waiting).toMatchObject([{ node: "one/work" }]);
    expect(said(await runtime.resume(id, { set: { topic: "bats" } }))).toEqual(["hi", "1 on bats", "last"]);
  });

  test("a child can be the worker of a fan_out", async () => {
    const edges = [
      { type: "fan_out", start: "START", target: "one", field: "topics", key: "topic", end: "last" },
    ];
    const { run } = project({ ...parent(edges), ...child("one", echo), ...child("two", echo) });
    expect(said(await run({ topics: ["a", "b"] }))).toEqual(["0 on a", "0 on b", "last"]);
  });
});
