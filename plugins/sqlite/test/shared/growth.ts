import { writeFileSync } from "node:fs";
import { graphLooper, memoryState } from "@graph/formats";
import { assertOk, createRuntime, load, type Runtime } from "@graph/runtime";
import { expect, test } from "vitest";
import { graph, onTestModel, tool } from "../../../../packages/runtime/test/support.ts";
import { noise } from "../../../../packages/runtime/test/texts.ts";
import { freshPath } from "../folders.ts";
import type { Places } from "./places.ts";

type Use = (runtime: Runtime, count: number) => Promise<unknown>;

const DOCUMENT = noise(400_000);
const reads = { type: "agent", prompt: "Pass {{ visit }}: {{ input.task }}" };

const map =
  (each, input = DOCUMENT): Use =>
  async (runtime, count) =>
    assertOk(
      await runtime.run(
        graph({ all: { type: "map", over: `{{ range(${count}) }}`, each } }, onTestModel),
        input,
      ),
    );

const loop =
  (body, input = DOCUMENT, state = {}): Use =>
  async (runtime, count) => {
    const next = { more: "body", stop: [] };
    const again = { type: "gate", default: "more", max_visits: count - 1, on_exhausted: "stop", next };
    return assertOk(
      await runtime.run(graph({ body: { ...body, next: "again" }, again }, { ...onTestModel, state }), input),
    );
  };

const runs =
  (source, inputOf = (at: number): unknown => noise(500, at), options = {}): Use =>
  async (runtime, count) => {
    const loaded = await load(source, { formats: [graphLooper()] });
    for (let at = 0; at < count; at++) assertOk(await runtime.run(loaded, inputOf(at), options));
  };

const thread = (field, written: unknown): Use => {
  const nodes = { write: { type: "transform", value: "{{ input.task }}", set: { field: written } } };
  return runs(graph(nodes, { state: { field: { ...field, scope: "thread" } } }), undefined, { thread: "t" });
};

const remember = (how): Use =>
  runs(
    graph({
      note: {
        type: "transform",
        value: "{{ input.task }}",
        remember: { key: "notes", append: true, ...how },
      },
    }),
  );

/** Each uses `DOCUMENT` as often as it is told to. */
const SHARED: Record<string, Use> = {
  "a file that items attach": (runtime, count) => {
    const path = `${freshPath()}.pdf`;
    writeFileSync(path, Buffer.from(DOCUMENT, "base64"));
    return map({ type: "agent", prompt: "{{ item }}", attach: [path] }, "go")(runtime, count);
  },
  "a data: URL that items attach": map(
    { type: "agent", prompt: "{{ item }}", attach: ["{{ input.task }}"] },
    `data:application/pdf;base64,${DOCUMENT}`,
  ),
  "a system prompt": map({ type: "agent", system: "{{ input.task }}", prompt: "{{ item }}" }),
  "a part of each pass's prompt": loop(reads),
  "a tool's argument and result": map({
    type: "tool",
    tool: "echo",
    with: { text: "{{ input.task }}", row: "{{ item }}" },
  }),
  "a child's input": map({ type: "graph", with: { task: "{{ item }} {{ input.task }}" }, nodes: { reads } }),
  "the input of many runs": runs(graph({ reads }, onTestModel), (at) => `${at} ${DOCUMENT}`),
  "a value that each turn puts in a thread and in memory": runs(
    graph(
      {
        keep: {
          type: "transform",
          value: "{{ input.task }}",
          set: { kept: "{{ result }}" },
          remember: { key: "kept" },
        },
      },
      { state: { kept: { type: "string", scope: "thread" } } },
    ),
    () => DOCUMENT,
    { thread: "t" },
  ),
  "the prompt of each retry": async (runtime, count) => {
    const source = graph(
      { reads: { ...reads, output: { n: "number" }, repairs: 0, retry: { count, delay: 0 } } },
      onTestModel,
    );
    expect((await runtime.run(source, DOCUMENT)).usage.modelCalls).toBe(count + 1);
  },
  "what forks keep": async (runtime, count) => {
    const { id } = await runtime.run(
      graph({ first: { ...reads, next: "reads" }, reads }, onTestModel),
      DOCUMENT,
    );
    for (let at = 0; at < count; at++) assertOk(await runtime.fork(id, { from: "reads" }));
  },
};

/** Each adds 500 new characters as often as it is told to. */
const GROWING: Record<string, Use> = {
  "a loop whose prompt has all its earlier answers": loop(
    { type: "agent", prompt: "{{ state.said }}", set: { said: "{{ result }}" } },
    "go",
    // Short prompts stay in the journal and are compressed there, which makes the first few passes cheaper than the rest.
    { said: { type: ["string"], reduce: "append", default: [noise(4000, -1)] } },
  ),
  "a chat whose caller sends the history": runs(
    graph(
      { reply: { type: "agent", prompt: "{{ input.history }}" } },
      { ...onTestModel, input: { history: ["object"] } },
    ),
    (turn) => ({
      history: Array.from({ length: turn }, (_, at) => ({ role: "user", content: noise(500, at) })),
    }),
  ),
  "a thread that appends": thread({ type: ["string"], reduce: "append" }, "{{ result }}"),
  "a thread that merges": thread({ type: "object", reduce: "merge" }, "{{ {run.id: result} }}"),
  "a thread that sums": thread({ type: "number", reduce: "sum" }, 1),
  "a thread that replaces a text with a longer one": thread(
    { type: "string", default: "" },
    "{{ state.field + result }}",
  ),
  "a thread that edits its first message": thread(
    { type: ["object"], reduce: "messages" },
    "{{ [{'role': 'system', 'id': 1, 'content': run.id}, {'role': 'user', 'content': result}] }}",
  ),
  "memory without a limit": remember({}),
  "memory with a limit": remember({ limit: 100 }),
  "graph_looper's state": runs({
    name: "notes",
    nodes: [
      { id: "task", type: "input" },
      { id: "out", type: "output", writes_state: "notes", state_append: true },
    ],
    edges: [{ from: "task", to: "out" }],
  }),
};

/** `bytesOf` measures all that a store holds. */
export function growthCases(places: Places, bytesOf: (path: string) => Promise<number>): void {
  async function added(use: Use, count: number): Promise<{ used: number; pruned: () => Promise<number> }> {
    const path = places.freshPath();
    let replies = 0;
    const model = {
      apiVersion: 1,
      name: "test",
      async *stream() {
        yield { type: "text", text: noise(500, replies++) };
        yield { type: "finish", reason: "stop" };
      },
    };
    const runtime = createRuntime({
      store: places.openStore(path),
      providers: [model],
      tools: [tool("echo", (args) => args)],
      formats: [graphLooper({ state: memoryState() })],
    });
    await use(runtime, count);
    return { used: await bytesOf(path), pruned: () => runtime.prune().then(() => bytesOf(path)) };
  }

  test.for(Object.keys(SHARED))("%s is stored once", async (kind) => {
    const [few, many] = [await added(SHARED[kind], 3), await added(SHARED[kind], 30)];
    expect(few.used).toBeGreaterThan(DOCUMENT.length);
    expect(many.used).toBeLessThan(2 * DOCUMENT.length);
  });

  test.for(Object.keys(GROWING))(
    "%s takes at most 12 times the bytes at ten times the use",
    async (kind, { annotate }) => {
      const [few, many] = [await added(GROWING[kind], 20), await added(GROWING[kind], 200)];
      await annotate(`${few.used} and ${many.used} bytes, ${(many.used / few.used).toFixed(1)} times`);
      expect(many.used / few.used).toBeLessThanOrEqual(12);
    },
  );

  test("pruning leaves only what a thread or a memory needs", async () => {
    expect(await (await added(SHARED["the input of many runs"], 3)).pruned()).toBeLessThan(200);
    const kept = await (
      await added(SHARED["a value that each turn puts in a thread and in memory"], 3)
    ).pruned();
    expect(Math.round(kept / DOCUMENT.length)).toBe(1);
    expect(await (await added(remember({ limit: 2 }), 50)).pruned()).toBeLessThan(2000);
  });
}
