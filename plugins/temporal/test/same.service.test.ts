import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { formats } from "@graph/formats";
import { createRuntime, memoryStore } from "@graph/runtime";
import { expect, test } from "vitest";
import { openStore as openPostgres, usePostgres } from "../../postgres/test/support.ts";
import { freshPath, openStore as openSqlite } from "../../sqlite/test/folders.ts";
import { useTemporal } from "./support.ts";

const [postgres, { cluster }] = [usePostgres(), useTemporal()];
const readJson = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined);

function validCasesIn(path: string, graph = "graph.yaml") {
  const folder = join(import.meta.dirname, "../../../packages", path);
  return readdirSync(folder)
    .map((name) => ({
      name,
      file: join(folder, name, graph),
      mock: readJson(join(folder, name, "mock.json")),
      ...readJson(join(folder, name, "case.json")),
    }))
    .filter((each) => each.expect.valid);
}

test.each(validCasesIn("runtime/test/cases"))(
  "$name has one result in memory, on SQLite, on PostgreSQL and on Temporal",
  async ({ file, input, mock = {}, expect: { valid: _valid, ...expected } }) => {
    const stores = [memoryStore(), openSqlite(freshPath()), openPostgres(postgres.server.url())];
    const runtimes = stores.map((store) => createRuntime({ store }));
    runtimes.push((await cluster({ store: openPostgres(postgres.server.url()) })).runtime);
    const [first, ...others] = await Promise.all(
      runtimes.map((each) => each.run(file, input, { id: "r", mock })),
    );
    expect({ ...first, modelCalls: first.usage.modelCalls }).toMatchObject(expected);
    // Which of a map's items is the first to meet a limit depends on how fast each is.
    if (first.error?.code === "budget-exceeded") first.error.node = expect.stringMatching(/^all\/\d+$/);
    expect(others).toEqual([first, first, first]);
  },
);

test("graph_looper's cases have the same results on Temporal, with SQLite as the store", {
  timeout: 180_000,
}, async () => {
  const { runtime } = await cluster({ formats, store: openSqlite(freshPath()) });
  const here = createRuntime({ formats });
  await Promise.all(
    validCasesIn("formats/test/looper/cases").map(async ({ name: id, file, input, vars, mock }) => {
      const options = { id, vars, mock, dryRun: !mock };
      expect(await runtime.run(file, input, options), id).toEqual(await here.run(file, input, options));
    }),
  );
});

test("so have Loop Designer's, whose budgets are charged by the workers", { timeout: 180_000 }, async () => {
  const { runtime } = await cluster({ formats });
  const here = createRuntime({ formats });
  await Promise.all(
    validCasesIn("formats/test/loop-designer/cases", "graph.json").map(
      async ({ name: id, file, input, script = {} }) => {
        const { executor_failures: _, ...mock } = script;
        const options = { id, vars: { preset: "offline" }, mock };
        expect(await runtime.run(file, input, options), id).toEqual(await here.run(file, input, options));
      },
    ),
  );
});

test("tools' writes are each kept once, through an approval, on Temporal as in memory", async () => {
  const long = "x".repeat(300_000);
  const note = {
    name: "note",
    description: "",
    input: {},
    run: ({ text }, { state, update }) =>
      update({ notes: text === "long" ? long : text, count: state.count + 1 }),
  };
  const graph = {
    graph: 1,
    state: { notes: { type: ["string"], reduce: "append" }, count: { type: "integer", default: 0 } },
    tools: { note: { writes: ["notes", "count"], approve: "args.text == 'b'" } },
    nodes: { work: { type: "agent", model: "any/model", prompt: "Go", tools: "note" } },
  };
  const $tool_calls = ["a", "b", "long", "c"].map((text) => ({ name: "note", args: { text } }));
  const options = { tools: [note] };
  for (const runtime of [createRuntime(options), (await cluster(options)).runtime]) {
    const { id } = await runtime.run(graph, "go", { mock: { work: [{ $tool_calls }, "end"] } });
    const { state } = await runtime.resume(id, { answer: "approve" });
    expect(state).toEqual({ notes: ["a", "b", long, "c"], count: 4 });
  }
});

test("a handoff and a memory of facts work alike on SQLite, on PostgreSQL and on Temporal", async () => {
  const source = {
    graph: 1,
    input: { facts: ["string"] },
    state: { chat: { type: "array", reduce: "messages" } },
    tools: { facts: { memory: "customer" } },
    nodes: {
      save: {
        type: "map",
        over: "{{ input.facts }}",
        each: { type: "tool", tool: "facts.save", with: { fact: "{{ item }}" } },
        next: "triage",
      },
      triage: {
        ...{ type: "agent", history: "chat", prompt: "Hi", tools: ["facts"] },
        ...{ handoff: true, default: "said", next: { billing: "billing", said: [] } },
      },
      billing: { type: "agent", history: "chat", prompt: "Hi", next: "find" },
      find: { type: "tool", tool: "facts.search" },
    },
  };
  const forget = { name: "facts.forget", args: { id: "Likes tea." } };
  const mock = { triage: { $value: { choice: "billing" }, $tool_calls: [forget] }, billing: "Paid." };
  const stores = [openSqlite(freshPath()), openPostgres(postgres.server.url())];
  const runtimes = stores.map((store) => createRuntime({ store }));
  runtimes.push((await cluster({ store: openPostgres(postgres.server.url()) })).runtime);
  for (const runtime of runtimes) {
    await Promise.all(["A", "B", "C"].map((fact) => runtime.run(source, { facts: [fact] }, { mock: {} })));
    const { output, state } = await runtime.run(source, { facts: ["Likes tea.", "A"] }, { mock });
    expect(output.facts.map(({ fact }) => fact).sort()).toEqual(["A", "B", "C"]);
    expect(state.chat.map(({ content }) => content)).toEqual(["Hi", "", "Paid."]);
  }
});
