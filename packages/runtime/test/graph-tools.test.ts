import { createRuntime, load, memoryStore, run } from "@graph/runtime";
import { runTests, testFromRun } from "@graph/runtime/testing";
import { bounds } from "@graph/spec";
import { expect, test } from "vitest";
import { calls, folder, graph, latch, onTestModel, provider, sleep, untilAborted } from "./support.ts";

const input = { topic: "string" };
const AGENT = { lead: { type: "agent", prompt: "Go.", tools: "helper" } };
const TOOL_NODE = { lead: { type: "tool", tool: "helper", with: { topic: "tides" } } };

function project(nodes, inner, { entry = {}, child = {}, ...rest } = {}) {
  const tools = { helper: { graph: "./sub/helper.graph.yaml", ...entry } };
  return folder({
    "main.graph.yaml": graph(nodes, { ...onTestModel, tools, ...rest }),
    "sub/helper.graph.yaml": graph(inner, { name: "helper", description: "Helps.", input, ...child }),
  })("main.graph.yaml");
}

/** Calls the helper once per topic, and then repeats what it gave. Inside the helper, it echoes. */
const lead = (...topics) =>
  provider(({ tools, messages }) => {
    if (tools.length === 0) return `on ${messages[0].content}`;
    if (messages.length === 1) return calls(...topics.map((topic) => ["helper", { topic }]));
    return messages.flatMap(({ role, content }) => (role === "tool" ? content : [])).join(" | ");
  });

const WRITE = { write: { type: "agent", prompt: "{{ input.topic }}" } };
const WRITE_THEN_ASK = {
  write: { ...WRITE.write, next: "check" },
  check: { type: "human", form: { note: "string" }, next: "out" },
  out: { type: "output", value: "{{ results.write }}, {{ previous.note }}" },
};
const onlyNode = (more = {}) => ({ work: { type: "code", ...more } });

test("a model sees the graph's description and input, and its calls run side by side, even with one slot", async () => {
  const model = lead("a", "b");
  const result = await run(project(AGENT, WRITE, { limits: { max_parallel: 1 } }), "", {
    providers: [model],
  });
  expect(result).toMatchObject({ output: "on a | on b", usage: { modelCalls: 4 } });
  expect(model.requests[0].tools).toMatchObject([
    { name: "helper", description: "Helps.", input: { required: ["topic"] } },
  ]);
});

test.each([{ max_model_calls: 2 }, { max_steps: 4 }])("it spends the root's %o", async (limits) => {
  const model = lead("a", "b");
  const { error } = await run(project(AGENT, WRITE, { limits }), "", { providers: [model] });
  expect(error).toMatchObject({ code: "budget-exceeded", node: "lead/helper/write" });
  expect(model.requests.length).toBeLessThanOrEqual(2);
});

test("waits inside it pause the run, after its own approval, and nothing is repeated", async () => {
  const [model, store] = [lead("a", "b"), memoryStore()];
  const runtime = () => createRuntime({ providers: [model], store });
  const file = project(AGENT, WRITE_THEN_ASK, { entry: { approve: 'args.topic == "b"' } });
  let result = await runtime().run(file, "");
  expect(result.waiting.map(({ node }) => node).sort()).toEqual(["lead", "lead/helper/check"]);
  for (let answered = 0; result.status === "paused"; answered++) {
    const [{ id, kind }] = result.waiting;
    const answers = { [id]: kind === "approval" ? "approve" : { note: "fine" } };
    result = await runtime().resume(result.id, { answers });
    expect(answered).toBeLessThan(3);
  }
  expect(result.output).toBe("on a, fine | on b, fine");
  expect(model.requests).toHaveLength(4);
});

test("a crash after any event repeats no model call that was answered", async () => {
  const twice = {
    write: { ...WRITE.write, next: "again" },
    again: { type: "agent", prompt: "{{ previous }}" },
  };
  const loaded = await load(project(AGENT, twice));
  for (let length = 1, isCut = true; isCut; length++) {
    const store = memoryStore();
    const failing = new Proxy(store, {
      get: (_, name) =>
        name === "append"
          ? (lease, at, ...rest) =>
              at >= length ? Promise.reject(new Error("crash")) : store.append(lease, at, ...rest)
          : (store[name]?.bind?.(store) ?? store[name]),
    });
    isCut = await run(loaded, "", { id: "r", store: failing, providers: [lead("a", "b")] }).then(
      () => false,
      () => true,
    );
    const answered = (await store.events("r")).filter(({ event }) => event === "model_reply").length;
    const model = lead("a", "b");
    const { output } = await createRuntime({ store, providers: [model] }).resume("r");
    expect([output, answered + model.requests.length]).toEqual(["on on a | on on b", 6]);
  }
});

test("its failure goes back to the model, after its finally", async () => {
  const order = [];
  const handlers = {
    work: () => Promise.reject(new Error("No data.")),
    finally: () => order.push("finally"),
  };
  const file = project(AGENT, onlyNode(), { child: { finally: { type: "code" } } });
  const result = await run(file, "", { providers: [lead("a")], handlers });
  expect([result.output, order]).toEqual([expect.stringContaining("No data."), ["finally"]]);
});

test("under a tool node, a failed run goes on from the node that failed, and a retry starts afresh", async () => {
  const inner = { first: { type: "code", next: "work" }, ...onlyNode() };
  const counting = () => {
    const count = { first: 0, work: 0 };
    const work = () => (count.work++ === 0 ? Promise.reject(new Error("Not yet.")) : "done");
    return { count, runtime: createRuntime({ handlers: { first: () => count.first++, work } }) };
  };
  const { count, runtime } = counting();
  const failed = await runtime.run(project(TOOL_NODE, inner), "");
  expect(failed.error).toMatchObject({ node: "lead/helper/work" });
  expect([(await runtime.resume(failed.id)).output, count]).toEqual(["done", { first: 1, work: 2 }]);

  const retried = counting();
  const { output } = await retried.runtime.run(project({ lead: { ...TOOL_NODE.lead, retry: 1 } }, inner), "");
  expect([output, retried.count]).toEqual(["done", { first: 2, work: 2 }]);
});

test.each(["times out", "returns without waiting", "is cancelled"])(
  "it is stopped, and cleans up, when its caller %s",
  async (how) => {
    const [started, stop, order] = [latch(), new AbortController(), []];
    const handlers = {
      async lead(_, { tool }) {
        const call = tool("helper", { topic: "a" });
        await started.opened;
        if (how === "is cancelled") stop.abort();
        return how === "returns without waiting" ? "left" : call;
      },
      work(_, { signal }) {
        started.open();
        signal.addEventListener("abort", () => order.push("stopped"));
        return untilAborted(signal);
      },
      finally: () => sleep(5).then(() => order.push("cleaned")),
    };
    const nodes = {
      lead: { type: "code", on_failure: "skip", timeout: how === "times out" ? "50ms" : "1h" },
    };
    const file = project(nodes, onlyNode(), { child: { finally: { type: "code" } } });
    const runtime = createRuntime({ handlers });
    const { id, status } = await runtime.run(file, "", { signal: stop.signal });
    expect([status, order]).toEqual([how === "is cancelled" ? "cancelled" : "ok", ["stopped", "cleaned"]]);
    expect((await runtime.get(id)).status).toBe(status);
  },
);

test("a child inherits it, a mock reaches inside it, and a fork keeps its result", async () => {
  const nodes = { team: { type: "graph", nodes: TOOL_NODE, next: "out" }, out: { type: "output" } };
  const runtime = createRuntime({ mock: { "team/lead/helper/write": ["first", "second"] } });
  const { id, output } = await runtime.run(project(nodes, WRITE), "");
  expect(output).toBe("first");
  expect(await runtime.fork(id, { from: "out" })).toMatchObject({ output, usage: { modelCalls: 0 } });
  await expect(runtime.fork(id, { from: "team/lead/helper/write" })).rejects.toThrow('Fork from "team/lead"');
});

test("a test recorded from a run scripts it as one tool, and passes", async () => {
  const store = memoryStore();
  const runtime = createRuntime({ store, providers: [lead("a")] });
  const file = project(AGENT, WRITE_THEN_ASK);
  const { id } = await runtime.run(file, "");
  await runtime.resume(id, { answer: { note: "fine" } });
  const { text, problems } = await testFromRun(store, id);
  expect(problems).toEqual([]);
  expect(text).not.toContain("lead/helper/");

  const failed = await runtime.run(project(TOOL_NODE, { out: { type: "output", fail: "No." } }), "");
  expect([failed.status, (await testFromRun(store, failed.id)).problems]).toEqual(["failed", []]);
});

test("a test may list it as live", async () => {
  const at = folder({
    "main.graph.yaml": graph(TOOL_NODE, { tools: { helper: { graph: "./helper.graph.yaml" } } }),
    "helper.graph.yaml": graph(WRITE, { input }),
    "main.test.yaml": `cases:\n  - { name: live, input: x, live: [helper], mock: { lead/helper/write: hi }, expect: { output: hi } }`,
  });
  expect(await runTests(at("main.test.yaml"), { coverage: true })).toMatchObject({
    ok: true,
    coverage: { percent: 100 },
  });
});

test("validation checks the file and the arguments, refuses recursion, and leaves the bounds open", async () => {
  const found = (file) =>
    load(file).catch(({ diagnostics }) =>
      diagnostics.map(({ code, file }) => `${code} ${file.split("/").at(-1)}`),
    );
  const loop = { child: { tools: { back: { graph: "../main.graph.yaml" } } } };
  expect(await found(project(AGENT, WRITE, loop))).toEqual(["unbounded-loop helper.graph.yaml"]);
  expect(await found(project(AGENT, { write: { ...WRITE.write, next: "nowhere" } }))).toEqual([
    "unknown-node helper.graph.yaml",
  ]);
  expect(await found(project(AGENT, WRITE, { entry: { graph: "./absent.yaml" } }))).toEqual([
    "missing-file main.graph.yaml",
  ]);
  expect(await found(project(AGENT, WRITE, { entry: { with: { topic: "${TOKEN}" } } }))).toEqual([
    "unknown-name main.graph.yaml",
  ]);
  expect(await found(project({ lead: { ...TOOL_NODE.lead, with: { topic: [] } } }, WRITE))).toEqual([
    "type-mismatch main.graph.yaml",
  ]);
  const { plan } = await load(project({ lead: { type: "code" } }, WRITE));
  expect(bounds(plan)).toMatchObject({ modelCalls: null, steps: null });
});
