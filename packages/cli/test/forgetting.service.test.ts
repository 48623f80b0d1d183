import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { sqlite } from "@graph/plugin-sqlite";
import { createRuntime, type Plan, type Provider, type StoredRun } from "@graph/runtime";
import { expect, onTestFinished, test } from "vitest";
import { eventually, Folder, graphOf } from "./support.ts";

const NOTE = graphOf(
  {
    note: {
      type: "transform",
      value: "{{ input.text }}",
      remember: { key: "notes", append: true },
      next: "all",
    },
    all: { type: "output", value: "{{ memory.notes }}" },
  },
  { name: "notes", input: { text: "string" } },
);

const bytesOf = ({ path }: Folder): string =>
  readdirSync(join(path, ".graph"), { recursive: true, withFileTypes: true })
    .flatMap((entry) => (entry.isFile() ? readFileSync(join(entry.parentPath, entry.name), "latin1") : []))
    .join();

async function serve(folder: Folder, ...flags: string[]) {
  const server = folder.start("serve", "--port", "0", "--no-token", ...flags);
  let printed = "";
  server.child.stderr.on("data", (text) => (printed += text));
  await server.says("http://");
  const url = /http:\/\/[\d.:]+/.exec(printed)?.[0];
  return async (path: string, body?: object) => {
    const sent = body && {
      method: "POST",
      body: JSON.stringify(body),
      headers: { "content-type": "application/json" },
    };
    // biome-ignore lint/suspicious/noExplicitAny: the test checks its shape
    return (await fetch(`${url}/api/${path}`, sent)).json() as any;
  };
}

test("erase leaves no byte of a thread or a namespace, while a server has the file and is being read", async () => {
  const folder = new Folder({ "note.graph.json": NOTE });
  const api = await serve(folder);
  const note = async (text: string, namespace: string, thread: string) =>
    (await api("runs", { path: "note.graph.json", input: { text }, namespace, thread })).output;
  const shared = "shared ".repeat(3000);
  await note(shared, "bob", "t");
  await note("first-secret", "ada", "one");
  await note(shared, "ada", "one");
  await folder.graph("runs", "prune", "--all", "--namespace", "ada");
  await note(`second-secret ${shared}`, "ada", "two");
  let isReading = true;
  const readers = [1, 2].map(async () => {
    while (isReading) expect((await api("runs")).runs).toBeDefined();
  });

  expect(bytesOf(folder)).toContain("second-secret");
  expect(await folder.graph("erase", "--namespace", "ada", "--thread", "two")).toMatchObject({
    code: 0,
    stdout: 'Erased the thread "two" of the namespace "ada": 1 run, 1 thread and 1 write to memory.\n',
  });
  expect(bytesOf(folder)).not.toContain("second-secret");
  expect(await note("new", "ada", "two")).toEqual(["first-secret", shared, "new"]);

  expect((await folder.graph("erase", "--namespace", "ada", "--json")).json).toMatchObject({
    runs: 1,
    threads: 2,
  });
  expect(bytesOf(folder)).not.toContain("-secret");
  isReading = false;
  await Promise.all(readers);
  expect(await note("new", "ada", "one")).toEqual(["new"]);
  expect(await note("new", "bob", "t")).toEqual([shared, "new"]);
});

test("erase refuses a missing name, and says when nothing matched", async () => {
  const folder = new Folder();
  for (const flags of [[], ["--namespace", ""], ["--namespace", "ada", "--thread", ""]])
    expect((await folder.graph("erase", ...flags)).code).toBe(2);
  expect(await folder.graph("erase", "--namespace", "ada")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Nothing matched the namespace "ada"'),
  });
  expect(folder.has(".graph")).toBe(false);
});

test("erase says that it could not reach Temporal, and erases all the same", async () => {
  const folder = new Folder({ "ask.graph.json": graphOf({ ask: { type: "human", prompt: "Go on?" } }) });
  const broken = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  onTestFinished(() => void broken.close());
  await once(broken, "listening");
  await folder.graph("run", "ask", "--id", "near");
  const store = sqlite(join(folder.path, ".graph/runs.db"));
  const executor = `temporal://127.0.0.1:${(broken.address() as AddressInfo).port}/default/graph`;
  const run = { ...((await store.get("near")) as StoredRun), id: "far", executor };
  await store.release(
    await store.create(run, (await store.plan(run.planHash)) as Plan, await store.events("near")),
  );

  const { code, stdout, stderr } = await folder.graph("erase", "--namespace", "default");
  expect([code, stdout]).toEqual([1, expect.stringContaining("2 runs")]);
  expect(stderr).toContain("Temporal could not be reached to end the workflows of these runs: far.");
  expect(await store.list()).toEqual([]);
  await store.close();
});

test("serve prunes by itself, and refuses an age without a unit", async () => {
  const folder = new Folder({ "note.graph.json": NOTE });
  expect((await folder.graph("serve", "--retain", "30")).code).toBe(2);
  const api = await serve(folder, "--retain", "1s");
  expect((await api("runs", { path: "note.graph.json", input: { text: "x" } })).status).toBe("ok");
  await eventually(async () => expect((await api("runs")).runs).toEqual([]));
});

test("usage prints a table, JSON and CSV of runs that are gone", async () => {
  const folder = new Folder();
  expect(await folder.graph("usage")).toMatchObject({
    code: 0,
    stdout: "",
    stderr: expect.stringContaining("No usage"),
  });
  const provider: Provider = {
    apiVersion: 1,
    name: "test",
    async *stream() {
      yield { type: "text", text: "Hi" };
      yield { type: "finish", reason: "stop", usage: { inputTokens: 1000, outputTokens: 1 } };
    },
  };
  const runtime = createRuntime({
    store: sqlite(join(folder.path, ".graph/runs.db")),
    providers: [provider],
  });
  const models = { priced: { model: "test/priced", price: { input: 100, output: 0 } } };
  const formula = '=HYPERLINK("x","y")';
  for (const [namespace, model] of [
    ["ada", "priced"],
    ["ada", "priced"],
    ["ada", "priced"],
    ["ada", "test/other"],
    [formula, "test/other"],
  ])
    await runtime.run(
      graphOf({ say: { type: "agent", model, prompt: "Hi" } }, { name: "say", models }),
      {},
      { namespace },
    );
  await runtime.prune();
  await runtime.close();

  const usage = (...flags: string[]) => folder.graph("usage", "--since", "30d", ...flags);
  expect((await usage("--by", "namespace")).stdout.split("\n")).toEqual([
    "NAMESPACE            CALLS  TOKENS IN  TOKENS OUT  COST",
    '=HYPERLINK("x","y")  1      1,000      1           unpriced',
    "ada                  4      4,000      4           $0.3000 + 1 unpriced",
    "total                5      5,000      5           $0.3000 + 2 unpriced",
    "The cost leaves out 2 calls to models without a price.",
    "",
  ]);
  expect((await usage("--by", "namespace,graph", "--csv")).stdout.split("\n")).toEqual([
    "namespace,graph,calls,unpricedCalls,inputTokens,outputTokens,cost",
    `"'=HYPERLINK(""x"",""y"")",say,1,1,1000,1,`,
    "ada,say,4,1,4000,4,0.3",
    "",
  ]);
  expect((await usage("--by", "model", "--namespace", "ada", "--json")).json.rows).toMatchObject([
    { model: "test/other", cost: null },
    { model: "test/priced", calls: 3, cost: 0.3 },
  ]);
  expect((await usage("--by", "tenant")).code).toBe(2);
});
