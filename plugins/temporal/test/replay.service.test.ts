import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { formats } from "@graph/formats";
import { createRuntime, memoryStore } from "@graph/runtime";
import { Worker } from "@temporalio/worker";
import { expect, test } from "vitest";
import { calls, graph, onTestModel, provider, tool } from "../../../packages/runtime/test/support.ts";
import { freshPath, openStore } from "../../sqlite/test/folders.ts";
import { workflowBundle } from "../src/worker/bundle.ts";
import { codecOf } from "../src/worker/codec.ts";
import { Runs } from "../src/worker/runs.ts";
import { workerApiOf } from "../src/worker/worker-api.ts";
import { codeOf } from "./fixtures/0.1.0/project.mjs";
import { useTemporal } from "./support.ts";

const { cluster } = useTemporal();
const ofRelease = (name: string) =>
  JSON.parse(readFileSync(join(import.meta.dirname, "fixtures/0.1.0", name), "utf8"));

const SOURCE = graph(
  {
    plan: { type: "agent", prompt: "Plan.", tools: "look", next: "all" },
    all: { type: "map", over: [1, 2], each: { type: "code", retry: { count: 1, delay: 0.05 } }, next: "ask" },
    ask: { type: "human", prompt: "Ship?", next: { yes: "done", no: [] } },
    done: { type: "output", value: "{{ results.all }}" },
  },
  { ...onTestModel, tools: { look: {} } },
);

async function replay(store, workflowId, history) {
  const payloadCodecs = [codecOf(new Runs(workerApiOf(createRuntime({ store, formats }).engine)))];
  const options = { workflowBundle: await workflowBundle(), dataConverter: { payloadCodecs } };
  await Worker.runReplayHistory(options, history, workflowId);
}

test("a run's history replays", async () => {
  let made = 0;
  const { runtime, store, workflowOf } = await cluster({
    providers: [provider([calls(["look"]), "Planned."])],
    tools: [tool("look", () => "seen")],
    handlers: { all: (_, { item }) => (made++ === 0 ? Promise.reject(new Error("Once.")) : item) },
  });
  await runtime.run(SOURCE, "go", { id: "r" });
  expect((await runtime.resume("r", { answer: "yes" })).output).toEqual([1, 2]);
  const workflow = await workflowOf("r");
  await workflow.result();
  await expect(replay(store, workflow.workflowId, await workflow.fetchHistory())).resolves.toBeUndefined();
});

test("a whole history of 0.1.0 replays, and not with another graph", async () => {
  const { run, plan, journal, workflowId, history } = ofRelease("ended.json");
  function replayWith(given) {
    const store = memoryStore();
    store.release(store.create(run, given, journal));
    return replay(store, workflowId, history);
  }
  await expect(replayWith(plan)).resolves.toBeUndefined();
  const other = JSON.parse(JSON.stringify(plan).replace('"over":[1,2]', '"over":[]'));
  await expect(replayWith(other)).rejects.toThrow(/nondeterminism/i);
});

test("runs that 0.1.0 left in flight replay, and go on without repeating what they had finished", async () => {
  const { database, histories } = ofRelease("in-flight.json");
  const path = freshPath();
  writeFileSync(path, brotliDecompressSync(Buffer.from(database, "base64")));
  const store = openStore(path);
  for (const [workflowId, history] of Object.entries(histories)) await replay(store, workflowId, history);

  const effects: string[] = [];
  const code = codeOf((name: string) => (effects.push(name) ? name : ""));
  // The task queue that the runs were stored with.
  const { runtime } = await cluster({ store, formats, ...code }, { count: 1, taskQueue: "graph" });
  const answers = Object.fromEntries((await runtime.get("paused")).waiting.map(({ id }) => [id, "approve"]));
  expect((await runtime.resume("paused", { answers })).output).toEqual([20_000, ["ann", "bob"]]);
  expect((await runtime.resume("working")).output).toEqual(["first", "second"]);
  expect((await runtime.resume("rounds")).output).toBe("draft, polish");
  expect(effects.sort()).toEqual(["ann", "bob", "polish", "second"]);
});
