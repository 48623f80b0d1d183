import { setTimeout as sleep } from "node:timers/promises";
import type { JournalEvent } from "@graph/runtime";
import { expect, test, vi } from "vitest";
import { FIVE_IN_A_ROW, graphOf } from "../graphs.ts";
import { effectsOn, inNewProcess, namesOn, stuckAt, Worker } from "../processes/worker.ts";
import type { Places } from "./places.ts";

export function restartCases({ freshPath, openStore }: Places): void {
  test("a run killed in its third node of five repeats that node alone, under the same key", async () => {
    const path = freshPath();
    await (await stuckAt(path, await graphOf(FIVE_IN_A_ROW), "r c ")).kill();
    expect(await inNewProcess(path, "resume", "r")).toMatchObject({ status: "ok", output: "e" });
    expect(namesOn(path)).toEqual(["a", "b", "c", "c", "d", "e", "lookup"]);
    expect(effectsOn(path)[3]).toEqual(effectsOn(path)[2]);
  });

  test("a join keeps what reached it before a kill, and runs once", async () => {
    const path = freshPath();
    const graph = await graphOf(`
start: [a, b]
nodes:
  a: { type: code, next: join }
  b: { type: code, next: join }
  join: { type: code, with: { value: ["{{ received.a }}", "{{ received.b }}"] } }`);
    const worker = await stuckAt(path, graph, "r b ");
    await vi.waitUntil(async () => (await worker.call("get", "r")).visits.a === 1, 20_000);
    await worker.kill();
    expect(await inNewProcess(path, "resume", "r")).toMatchObject({ status: "ok", output: ["a", "b"] });
    expect(namesOn(path)).toEqual(["a", "b", "b", "join"]);
  });

  test("an approval after a restart repeats no model call and no tool call", async () => {
    const path = freshPath();
    const graph = await graphOf(`
tools: { email: { approve: true } }
nodes:
  clerk: { type: agent, model: fake/model, prompt: Bill them, tools: [charge, email] }`);
    const paused = await inNewProcess(path, "run", graph, "go", { id: "r" });
    expect(paused).toMatchObject({ status: "paused", waiting: [{ tool: "email" }] });
    const done = await inNewProcess(path, "resume", "r", { answer: "approve" });
    expect(done).toMatchObject({ status: "ok", usage: { modelCalls: 3 } });
    expect(namesOn(path)).toEqual(["model", "charge", "model", "email", "model"]);
  });

  test("a loop with a question goes on after each answer, each in a new process", async () => {
    const path = freshPath();
    const graph = await graphOf(`
state: { notes: { type: [string], reduce: append } }
nodes:
  ask: { type: human, prompt: "Item {{ visit }}?", form: { note: string }, next: a }
  a: { type: code, with: { value: "{{ results.ask.note }}" }, set: { notes: "{{ result }}" }, next: again }
  again: { type: gate, default: more, max_visits: 2, on_exhausted: stop, next: { more: ask, stop: [] } }`);
    let result = await inNewProcess(path, "run", graph, "go", { id: "r" });
    for (const item of [1, 2, 3]) {
      expect(result.waiting).toMatchObject([{ prompt: `Item ${item}?` }]);
      result = await inNewProcess(path, "resume", "r", { answer: `note ${item}` });
    }
    expect(result).toMatchObject({ status: "ok", state: { notes: ["note 1", "note 2", "note 3"] } });
    expect(namesOn(path)).toEqual(["a", "a", "a"]);
  });

  test("a question's timeout passes while no process is running, and a late answer is refused", async () => {
    const path = freshPath();
    const graph = await graphOf(`
nodes:
  ask: { type: human, prompt: "Ship it?", timeout: 1, on_timeout: drop, next: { approve: ship, drop: tidy } }
  ship: { type: code }
  tidy: { type: code }`);
    const { status, wakeAt = NaN } = await inNewProcess(path, "run", graph, "go", { id: "r" });
    expect(status).toBe("paused");
    while (Date.now() <= wakeAt) await sleep(20);
    await expect(inNewProcess(path, "resume", "r", { answer: "approve" })).rejects.toMatchObject({
      code: "wait-closed",
    });
    const late = await inNewProcess(path, "resume", "r");
    expect(late).toMatchObject({ status: "ok", results: { ask: { choice: "drop" } } });
    expect(namesOn(path)).toEqual(["tidy"]);
  });

  test("a long delay keeps its deadline through a restart", async () => {
    const path = freshPath();
    const graph = await graphOf("nodes: { a: { type: code, delay: 3d } }");
    const { wakeAt } = await inNewProcess(path, "run", graph, "go", { id: "r" });
    expect(wakeAt).toBeTypeOf("number");
    expect(await inNewProcess(path, "resume", "r")).toMatchObject({ status: "paused", wakeAt });
    expect(await openStore(path).list()).toMatchObject([{ status: "paused", wakeAt }]);
    expect(namesOn(path)).toEqual([]);
  });

  test("a delay that one process began is ended by another", async () => {
    const path = freshPath();
    const first = await Worker.on(path, { maxSleepSeconds: 0 });
    const graph = await graphOf("nodes: { a: { type: code, delay: 1 } }");
    const { wakeAt } = await first.call("run", graph, "go", { id: "r" });
    await first.kill();
    expect(await inNewProcess(path, "resume", "r")).toMatchObject({ status: "ok" });
    const events: JournalEvent[] = await openStore(path).events("r");
    expect(events.filter(({ event }) => event === "delay")).toMatchObject([{ until: wakeAt }]);
    expect(events.find(({ event }) => event === "result")?.at).toBeGreaterThanOrEqual(wakeAt as number);
  });

  test.each([
    { maxParallel: 10, inFlight: 3, hangAt: "item" },
    { maxParallel: 1, inFlight: 1, hangAt: "item 1" },
  ])(
    "a budget holds across a kill with $inFlight calls in flight",
    async ({ maxParallel, inFlight, hangAt }) => {
      const path = freshPath();
      // Each call costs $0.30.
      const graph = await graphOf(`
models: { dear: { provider: fake, model: model, price: { input: 0, output: 300 } } }
limits: { max_cost: 1, max_parallel: 10 }
nodes:
  calls:
    type: map
    over: "{{ range(10) }}"
    max_parallel: ${maxParallel}
    each: { type: agent, model: dear, max_tokens: 1000, prompt: "item {{ item }}" }`);
      await (await stuckAt(path, graph, hangAt, inFlight)).kill();
      const { status, error } = await inNewProcess(path, "resume", "r");
      expect([status, error?.message]).toEqual(["failed", expect.stringContaining("max_cost")]);
      expect(namesOn(path)).toEqual(["model", "model", "model"]);
    },
  );
}
