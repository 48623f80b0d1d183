import { setTimeout as sleep } from "node:timers/promises";
import type { JournalEvent, RunResult } from "@graph/runtime";
import { expect, test } from "vitest";
import { graphOf } from "../graphs.ts";
import { type Effect, effectsOn, inNewProcess, Worker } from "../processes/worker.ts";
import type { Places } from "./places.ts";

const KILLS = Number(process.env.DURABILITY_KILLS ?? 10);
const SEED = Number(process.env.DURABILITY_SEED ?? 1);
const RUNS_AT_ONCE = 3;

const GRAPH = `
state:
  total: { type: integer, reduce: sum }
  laps: { type: [string], reduce: append }
nodes:
  a: { type: code, next: [clerk, items, child] }
  clerk: { type: agent, model: fake/model, prompt: "{{ run.id }} lap {{ visit }}", tools: [charge, email], next: join }
  items:
    type: map
    over: "{{ [visit * 10, visit * 10 + 1, visit * 10 + 2] }}"
    each: { type: code, with: { value: "{{ item }}" }, set: { total: "{{ result }}" } }
    next: steps
  steps: { type: code, next: join }
  child:
    type: graph
    nodes: { b: { type: code, next: c }, c: { type: code } }
    next: join
  join:
    type: code
    with: { value: "{{ received.clerk }}, {{ received.steps }}, {{ received.child }}" }
    set: { laps: "{{ result }}" }
    remember: { key: laps, append: true }
    next: again
  again: { type: gate, default: more, max_visits: 1, on_exhausted: stop, next: { more: a, stop: e } }
  e: { type: code, with: { value: "{{ state.total }}" } }`;

/** Whole numbers below a limit, the same for each seed. */
function randomFrom(seed: number): (limit: number) => number {
  let state = seed;
  return (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
}

/** The keys of the effects whose outcome is in the journal. */
function finishedIn(id: string, journal: JournalEvent[]): string[] {
  const turns = new Map<number, { prompt: string; count: number }>();
  const calls = new Map<string, string>();
  return journal.flatMap((event) => {
    if (event.event === "result") return `${id}:${event.task}`;
    if (event.event === "step") return `${id}:${event.task}:${event.call}`;
    if (event.event === "tool_call") calls.set(`${event.task} ${event.call}`, event.key);
    if (event.event === "tool_result") return calls.get(`${event.task} ${event.call}`);
    if (event.event === "prompt") turns.set(event.task, { prompt: event.text, count: 0 });
    const asked = event.event === "model_reply" && turns.get(event.task);
    return asked ? `${asked.prompt}#${asked.count++}` : [];
  });
}

/** A run's work, each piece once however often it began under one key. */
function workOf(id: string, effects: Effect[]): string[] {
  const own = effects.filter(({ label }) => label.startsWith(`${id} `));
  return [...new Map(own.map(({ key, label }) => [key, label.slice(id.length)])).values()].sort();
}

const outcomeOf = ({ status, output, results, visits, state }: RunResult): object => ({
  status,
  output,
  results,
  visits,
  state,
});

export function killCases({ freshPath, openStore, checkSound }: Places): void {
  test("kills at random moments lose no run, and repeat only work in flight", { timeout: 1_800_000 }, async ({
    annotate,
  }) => {
    const path = freshPath();
    const graph = await graphOf(GRAPH);
    const random = randomFrom(SEED);
    const undisturbed = await inNewProcess(path, "run", graph, "go", { id: "undisturbed" });
    expect(undisturbed).toMatchObject({ status: "ok", output: 96 });
    const work = workOf("undisturbed", effectsOn(path));

    const ids: string[] = [];
    let unfinished: string[] = [];
    const begun = new Set<string>();
    const finished = new Set<string>();
    let checked = 0;
    async function round(end: (worker: Worker, runs: Promise<unknown>) => Promise<unknown>): Promise<void> {
      const worker = await Worker.on(path, { paceMs: 4 });
      const runs = unfinished.map((id) =>
        begun.has(id) ? worker.call("resume", id) : worker.call("run", graph, "go", { id }),
      );
      await end(worker, Promise.all(runs));
      await worker.kill();

      // Nothing else has the file open, so this recovers the log that the kill left.
      const store = openStore(path);
      const effects = effectsOn(path).slice(checked);
      checked += effects.length;
      expect(effects.filter(({ key }) => finished.has(key))).toEqual([]);
      for (const id of unfinished) {
        const journal = await store.events(id);
        for (const key of finishedIn(id, journal)) finished.add(key);
        if (journal.length > 0) begun.add(id);
        else expect([begun.has(id), workOf(id, effects)]).toEqual([false, []]);
        if (journal.at(-1)?.event === "run_end") unfinished = unfinished.filter((other) => other !== id);
      }
      await store.close();
    }

    for (let kills = 0; kills < KILLS; ) {
      while (unfinished.length < RUNS_AT_ONCE) {
        const id = `r${ids.length}`;
        ids.push(id);
        unfinished.push(id);
      }
      const [effects, delayMs] = [random(work.length * 2), random(4)];
      await round((worker, runs) =>
        Promise.race([runs, worker.reached("", effects).then(() => sleep(delayMs))]),
      );
      if (unfinished.length > 0) kills++;
    }
    await round((_, runs) => runs);

    const reader = await Worker.on(path);
    const effects = effectsOn(path);
    for (const id of ids) {
      expect(outcomeOf(await reader.call("get", id))).toEqual(outcomeOf(undisturbed));
      expect(workOf(id, effects)).toEqual(work);
    }
    // Otherwise the check on repeats could pass by knowing no keys.
    expect(effects.filter(({ key }) => !finished.has(key) && !key.startsWith("undisturbed"))).toEqual([]);
    expect((await openStore(path).memory("default", "test")).writes).toHaveLength((ids.length + 1) * 2);
    checkSound?.(path);

    const repeats = effects.length - (ids.length + 1) * work.length;
    await annotate(
      `${KILLS} kills, ${ids.length} runs of ${work.length} effects, ${repeats} in flight repeated`,
    );
  });
}
