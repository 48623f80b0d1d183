import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { z } from "zod";
import { folder, graph, sleep, tool, untilAborted } from "../support.ts";
import { LOOP, problems, report } from "./support.ts";

test("a command runs only if it is live, in a child's map too", async () => {
  const marker = folder()("ran");
  const command = [process.execPath, "-e", "fs.writeFileSync(process.argv[1], '')", marker];
  const all = { type: "map", over: [1], each: { type: "command", command } };
  const source = graph({ child: { type: "graph", nodes: { all } } });
  const { cases } = await report(source, { input: "go", expect: { output: [] } });
  expect(cases[0].notes).toEqual([expect.stringContaining('"child/all/each" was not really run')]);
  expect(existsSync(marker)).toBe(false);
  expect(await problems(source, { live: "child/all/each" })).toEqual([]);
  expect(existsSync(marker)).toBe(true);
});

test("code runs, and a tool does only if it is live, whoever calls it", async () => {
  const source = graph(
    {
      node: { type: "tool", tool: "send", with: { by: "node" }, next: "agent" },
      agent: { type: "agent", prompt: "Go", tools: ["send"], next: "code" },
      code: { type: "code", tools: ["send"] },
    },
    { tools: { send: {} } },
  );
  const sent = [];
  const options = {
    tools: [tool("send", ({ by }) => sent.push(by))],
    handlers: { code: (_, context) => context.tool("send", { by: "code" }) },
  };
  const mock = { agent: [{ $tool_calls: [{ name: "send", args: { by: "agent" } }] }, "Sent."] };
  const calls = { send: [{ by: "node" }, { by: "agent" }, { by: "code" }] };
  const scripted = { mock, tools: { send: "any", "code/send": "own" } };
  expect(
    await problems(
      source,
      { ...scripted, expect: { calls, results: { node: "any" }, output: "own" } },
      options,
    ),
  ).toEqual([]);
  expect(sent).toEqual([]);
  expect(await problems(source, { ...scripted, live: true, expect: { output: 3 } }, options)).toEqual([]);
  expect(sent).toEqual(["node", "agent", "code"]);
});

test("no key, variable or tool server is needed", async () => {
  const source = graph(
    { a: { type: "agent", model: "m", prompt: "Go", tools: ["docs"] } },
    {
      models: { m: { provider: "openai", model: "x", base_url: "${UNSET_URL}", api_key_env: "UNSET_KEY" } },
      tools: { docs: { mcp: { command: "no-such-server", env: { TOKEN: "${UNSET_TOKEN}" } } } },
    },
  );
  const mock = { a: [{ $tool_calls: [{ name: "docs.find" }] }, "Found."] };
  expect(await problems(source, { mock, expect: { output: "Found.", calls: { "docs.find": 1 } } })).toEqual(
    [],
  );
});

test("days of delays and timeouts pass at once, and in order", async () => {
  const source = graph(
    {
      late: { type: "transform", value: 1, delay: "2d", set: { order: "late" } },
      ask: {
        type: "human",
        timeout: "1d",
        on_timeout: "no",
        set: { order: "{{ result.choice }}" },
        next: { yes: [], no: [] },
      },
      slow: { type: "agent", prompt: "Go", timeout: "1h", on_failure: "skip" },
    },
    { start: ["late", "ask", "slow"], state: { order: { type: ["string"], reduce: "append" } } },
  );
  const mock = { slow: { $delay_ms: 7_200_000, $value: "too late" } };
  for (const [ask, choice] of [
    [{ $timeout: true }, "no"],
    ["yes", "yes"],
  ]) {
    const expected = { state: { order: [choice, "late"] }, results: { slow: null } };
    expect(await problems(source, { mock, answers: { ask }, expect: expected })).toEqual([]);
  }
});

test("a case can go past a pause, resume a failure, and cancel", async () => {
  const source = graph(
    { a: { type: "agent", prompt: "{{ state.n }}", pause: "before" } },
    {
      state: { n: { type: "integer", default: 0 } },
      finally: { type: "transform", value: "{{ run.status }}" },
    },
  );
  const pauses = { a: { $set: { n: 5 } } };
  const mock = { a: [{ $error: "Down." }, "Up."] };
  expect(
    await problems(source, {
      pauses,
      mock,
      resumes: ["continue"],
      expect: { output: "Up.", prompts: { a: "5" } },
    }),
  ).toEqual([]);
  expect(await problems(source, { cancel_after: "1m", expect: { status: "cancelled" } })).toEqual([]);
});

test("an answer that a person could not give is refused before the run", async () => {
  const source = graph({ ask: { type: "human", next: { approve: [], reject: [] } } });
  expect(await problems(source, { answers: { ask: "aprove" } })).toEqual([
    expect.stringContaining("approve"),
  ]);
});

test("code that hangs fails its own case, and is stopped", async () => {
  let wasStopped = false;
  const a = ({ hangs }, { signal }) =>
    hangs === "yes"
      ? untilAborted(signal).finally(() => {
          wasStopped = true;
        })
      : sleep(5);
  const source = graph({ a: { type: "code", with: { hangs: "{{ input.task }}" } } });
  const { cases } = await report(source, [{ input: "yes", timeout: "50ms" }, { input: "no" }], {
    handlers: { a },
  });
  expect(cases).toMatchObject([{ failures: [{ message: expect.stringContaining("0.05 s") }] }, { ok: true }]);
  expect(wasStopped).toBe(true);
});

test("a misspelt choice that a repair hides is noted", async () => {
  const { cases } = await report(LOOP, { input: "go", mock: { judge: ["revize", "ship"] } });
  expect(cases).toMatchObject([{ ok: true, notes: [expect.stringContaining('"judge" does not fit')] }]);
});

test("coverage lists the nodes, choices and failure routes that no case takes", async () => {
  const source = graph({
    pick: { type: "gate", prompt: "?", on_failure: { next: "sorry" }, next: { left: [], right: "child" } },
    child: { type: "graph", nodes: { inner: { type: "transform", value: 1 } } },
    sorry: { type: "transform", value: 0 },
  });
  const cases = ["left", { $error: "Down." }, "right"].map((pick) => ({ input: "go", mock: { pick } }));
  const partial = await report(source, cases.slice(0, 1), { minCoverage: 30 });
  expect(partial).toMatchObject({ ok: false, failed: 0, coverage: { covered: 2, total: 7, percent: 28.5 } });
  expect(partial.coverage.graphs[0].missed.map((target) => Object.values(target).join(" "))).toEqual([
    "pick choice right",
    "pick failure",
    "child node",
    "child/inner node",
    "sorry node",
  ]);
  expect(await report(source, cases, { minCoverage: 100 })).toMatchObject({ ok: true });
  expect(await report(source, cases, { minCoverage: 100 }, { "untested.graph.yaml": LOOP })).toMatchObject({
    ok: false,
    coverage: { covered: 7, total: 12 },
  });
});

test("a child's file is covered by its own tests and its parent's together", async () => {
  const child = { graph: 1, nodes: { pick: { type: "gate", prompt: "?", next: { left: [], right: [] } } } };
  const files = { "child.graph.yaml": child, "child.test.yaml": { input: "go", mock: { pick: "left" } } };
  const parent = graph({ sub: { type: "graph", file: "./child.graph.yaml" } });
  const { coverage } = await report(
    parent,
    { input: "go", mock: { "sub/pick": "right" } },
    { coverage: true },
    files,
  );
  expect(coverage).toMatchObject({ covered: 4, total: 4 });
});

test("a stand-in waits for approval where the AI SDK's tool would, and says no more than that", async () => {
  const source = graph({ pay: { type: "tool", tool: "pay", with: { cents: "{{ size(input.task) }}" } } });
  const inputSchema = z.object({ cents: z.number(), most: z.number().default(3) });
  const execute = () => expect.unreachable();
  const tools = { pay: { inputSchema, execute, needsApproval: ({ cents, most }) => cents > most } };
  const scripted = { tools: { pay: "paid" }, expect: { output: "paid" } };
  expect(await problems(source, scripted, { tools })).toEqual([]);
  const large = { ...scripted, input: "a large sum" };
  expect(await problems(source, { ...large, answers: { pay: "approve" } }, { tools })).toEqual([]);
  const [waiting] = await problems(source, large, { tools });
  expect(waiting).toContain('"pay" waits for leave to call pay');
  expect(waiting).not.toContain("is still paused");

  const inFile = { ...source, tools: { pay: { run: "./pay.mjs#pay" } } };
  const files = {
    "pay.mjs": `export const pay = { inputSchema: { jsonSchema: { type: "object" } }, needsApproval: true, execute() {} };`,
  };
  expect(await problems(inFile, { expect: { waiting: ["pay"] } }, {}, files)).toEqual([]);
});
