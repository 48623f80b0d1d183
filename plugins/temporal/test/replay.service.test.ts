import { readFileSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { createRuntime, memoryStore } from "@graph/runtime";
import { historyToJSON } from "@temporalio/common/proto-utils";
import { Worker } from "@temporalio/worker";
import { expect, test } from "vitest";
import { calls, graph, onTestModel, provider, tool } from "../../../packages/runtime/test/support.ts";
import { workflowBundle } from "../src/worker/bundle.ts";
import { codecOf } from "../src/worker/codec.ts";
import { Runs } from "../src/worker/runs.ts";
import { useTemporal } from "./support.ts";

const { cluster } = useTemporal();
/** RECORD_HISTORY=1 writes it again. Runs that are in flight across such a change go on from their journals. */
const RECORDING = join(import.meta.dirname, "recorded-run.json");

const SOURCE = graph(
  {
    plan: { type: "agent", prompt: "Plan.", tools: "look", next: "all" },
    all: { type: "map", over: [1, 2], each: { type: "code", retry: { count: 1, delay: 0.05 } }, next: "ask" },
    ask: { type: "human", prompt: "Ship?", next: { yes: "done", no: [] } },
    done: { type: "output", value: "{{ results.all }}" },
  },
  { ...onTestModel, tools: { look: {} } },
);

async function record() {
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
  const run = await store.get("r");
  const history = historyToJSON(await workflow.fetchHistory()).replaceAll(hostname(), "host");
  const [plan, journal] = [await store.plan(run.planHash), await store.events("r")];
  return { run, plan, journal, workflowId: workflow.workflowId, history: JSON.parse(history) };
}

async function replay({ run, plan, journal, workflowId, history }) {
  const store = memoryStore();
  store.release(store.create(run, plan, journal));
  const payloadCodecs = [codecOf(new Runs(await createRuntime({ store }).workerApi()))];
  const options = { workflowBundle: await workflowBundle(), dataConverter: { payloadCodecs } };
  await Worker.runReplayHistory(options, history, workflowId);
}

test("a run's history replays", async () => {
  const recorded = await record();
  await expect(replay(recorded)).resolves.toBeUndefined();
  if (process.env.RECORD_HISTORY)
    writeFileSync(RECORDING, `${JSON.stringify(recorded).replaceAll(process.cwd(), "/graphs")}\n`);
});

test("a recorded history replays on this code, and not with another graph", async () => {
  const recorded = JSON.parse(readFileSync(RECORDING, "utf8"));
  await expect(replay(recorded)).resolves.toBeUndefined();
  const plan = JSON.parse(JSON.stringify(recorded.plan).replace('"over":[1,2]', '"over":[]'));
  await expect(replay({ ...recorded, plan })).rejects.toThrow(/nondeterminism/i);
});
