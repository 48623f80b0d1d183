import { createRuntime, memoryStore } from "@graph/runtime";
import { expect, onTestFinished, test, vi } from "vitest";
import { compareVisits } from "../src/run/compare/aspects.ts";
import { progressOf } from "../src/run/progress.ts";
import { RunRecord, spentBy } from "../src/run/record.ts";

async function recordOf(runtime, id: string): Promise<RunRecord> {
  const record = new RunRecord();
  for (const event of await runtime.events(id)) record.hear(event);
  return record;
}
const statuses = (record: RunRecord): string[] =>
  [...record.visits.values()].map((visit) => `${visit.node} ${record.statusOf(visit)}`);

const agent = (next?: string) => ({ type: "agent", model: "priced", prompt: "Write.", next });
const CHAIN = {
  graph: 1,
  models: { priced: { model: "test/model", price: { input: 1000, output: 1000 } } },
  nodes: { a: agent("b"), b: agent("c"), c: agent() },
};

test("calls, cost and time agree between the list, the run and its nodes, after a crash, a failure and a fork", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const pass = (ms: number) => vi.setSystemTime(Date.now() + ms);
  const fates = ["busy", "ok", "hang", "ok", "fail"];
  let isHung = false;
  const provider = {
    apiVersion: 1,
    name: "test",
    async *stream(_request, { signal }) {
      const fate = fates.shift();
      pass(1000);
      if (fate === "busy") throw Object.assign(new Error("Busy"), { retryable: true, retryAfterMs: 0 });
      if (fate === "fail") throw new Error("No ink");
      yield { type: "text", text: "Words" };
      if (fate === "hang") {
        isHung = true;
        await new Promise((resolve) => signal.addEventListener("abort", resolve));
        signal.throwIfAborted();
      }
      yield { type: "finish", reason: "stop", usage: { inputTokens: 1, outputTokens: 1 } };
    },
  };
  const options = { store: memoryStore(), providers: [provider] };
  const dying = createRuntime(options);
  const lost = dying.run(CHAIN, "x", { id: "r" }).catch(() => {});
  await vi.waitUntil(() => isHung, { timeout: 20_000 });
  await dying.close();
  await lost;
  const runtime = createRuntime(options);
  for (const status of ["failed", "ok"]) {
    pass(3_600_000);
    expect((await runtime.resume("r")).status).toBe(status);
  }
  await runtime.fork("r", { from: "c", id: "fork" });

  for (const { id, cost, workedMs, modelCalls } of await runtime.list()) {
    const [record, { usage }] = [await recordOf(runtime, id), await runtime.get(id)];
    expect([record.elapsed, usage.cost, usage.modelCalls]).toEqual([workedMs, cost, modelCalls]);
    expect(workedMs).toBeGreaterThanOrEqual(1000);
    expect(workedMs).toBeLessThan(3_600_000);
    const visits = [...record.visits.values()];
    expect(visits.reduce((sum, visit) => sum + visit.endedAt - visit.startedAt, 0)).toBe(workedMs);
    for (const visit of visits) {
      const { modelCalls: calls, ...rest } = usage.byNode[visit.node];
      expect(spentBy([visit])).toEqual({ calls, ...rest });
    }
  }
  expect(statuses(await recordOf(runtime, "fork"))).toEqual(["a kept", "b kept", "c done"]);
});

const LOOPS = `graph: 1
input: { items: [string] }
defaults: { model: anthropic/claude-haiku-4-5 }
nodes:
  list: { type: agent, prompt: List, output: { items: [string] }, next: fan }
  fan: { type: map, over: "{{ results.list.items }}", each: { type: transform, value: "{{ item }}" }, next: judge }
  judge: { type: gate, prompt: Good?, max_visits: 4, on_exhausted: ship, next: { again: list, ship: done } }
  done: { type: output, value: End }
`;

test("visits are paired pass by pass and item by item, whatever came before them", async () => {
  const runtime = createRuntime();
  const run = async (id: string, lists: string[][]) => {
    const judge = lists.map((_, at) => (at < lists.length - 1 ? "again" : "ship"));
    await runtime.run(LOOPS, { items: [] }, { id, mock: { list: lists.map((items) => ({ items })), judge } });
    return recordOf(runtime, id);
  };
  const [a, b] = [await run("a", [["x"], ["y", "z"]]), await run("b", [["x", "w"], ["y", "z"], []])];
  const lines = compareVisits(a, b).map(({ node, pass, verdict }) =>
    `${node} ${pass} ${verdict.split(":")[0]}`.trim(),
  );
  expect(lines.filter((line) => !line.startsWith("judge"))).toEqual([
    "list 1 Differs",
    "fan 1 Differs",
    "fan/0 1",
    "fan/1 1 Only in B",
    "list 2",
    "fan 2",
    "fan/0 1",
    "fan/1 1",
    "list 3 Only in B",
    "fan 3 Only in B",
    "done 1",
  ]);
  expect(compareVisits(a, a).filter(({ verdict }) => verdict)).toEqual([]);
});

test("a fork from one item keeps the others, also when no time passes", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const runtime = createRuntime({ mock: { list: { items: ["x", "y"] }, judge: "ship" } });
  await runtime.run(LOOPS, { items: [] }, { id: "r" });
  await runtime.fork("r", { from: "fan/1", id: "fork" });
  expect(statuses(await recordOf(runtime, "fork")).join()).toBe(
    "list kept,fan done,fan/0 kept,fan/1 done,judge done,done done",
  );
  const { states } = progressOf(await runtime.plan("fork"), await recordOf(runtime, "fork"));
  expect([states.fan.summary, states.judge.summary]).toEqual(["Partly from the original run", undefined]);
  expect(statuses(await recordOf(runtime, "r")).join()).not.toContain("kept");
});
