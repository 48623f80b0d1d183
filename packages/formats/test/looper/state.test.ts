import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { graphLooper, memoryState } from "@graph/formats";
import { createRuntime, memoryStore } from "@graph/runtime";
import { runTests, testFromRun } from "@graph/runtime/testing";
import { expect, onTestFinished, test } from "vitest";
import { chain, play } from "./support.ts";

const NOTE = "id: note, type: transform, writes_state: log, state_append: true";
const GRAPH = chain([NOTE, "id: ask, prompt: p"], "name: diary");
const saved = (file) => JSON.parse(readFileSync(file, "utf8"));

function folder() {
  const path = mkdtempSync(join(tmpdir(), "graph-state-"));
  onTestFinished(() => rmSync(path, { recursive: true }));
  return path;
}

test("runs side by side on one file lose no update", async () => {
  const parent = join(folder(), "new");
  const state = join(parent, "state.json");
  const inputs = ["a", "b", "c", "d", "e", "f"];
  const mock = { ask: [{ $delay_ms: 20 }] };
  await Promise.all([
    ...inputs.map((input) => play(GRAPH, { input, state, mock })),
    play(GRAPH, { state, mock, namespace: "other" }),
  ]);
  const { diary, other } = saved(state);
  expect([diary.log.sort(), diary._runs, other.log]).toEqual([inputs, 6, ["go"]]);
  expect(readdirSync(parent)).toEqual(["state.json"]);
});

test("a store of the user's gets the same", async () => {
  const states = {};
  const state = {
    load: async (name) => states[name],
    save: (name, value) => sleep(5).then(() => void Object.assign(states, { [name]: value })),
  };
  await Promise.all(["a", "b", "c"].map((input) => play(GRAPH, { input, state })));
  expect([states.diary.log.sort(), states.diary._runs]).toEqual([["a", "b", "c"], 3]);
});

test("what the file has already is kept to the digit, and a dead process's lock is taken over", async () => {
  const state = join(folder(), "state.json");
  writeFileSync(state, '\uFEFF{"x": {"n": 12345678901234567890, "f": 1.0}, "diary": {"log": "old"}}\r\n');
  mkdirSync(`${state}.lock`);
  utimesSync(`${state}.lock`, 1, 1);
  await play(GRAPH, { state });
  expect(readFileSync(state, "utf8")).toContain('"n": 12345678901234567890,\n    "f": 1.0');
  expect(saved(state).diary.log).toEqual(["old", "go"]);
});

test("a failed run keeps its writes, and neither its resume nor a fork repeats them", async () => {
  const state = memoryState();
  const { runtime, result } = await play(GRAPH, { state, mock: { ask: [{ $error: "Down." }, "up"] } });
  const failed = { log: ["go"], _runs: 1, _last_ok: false, _last_output: "", _last_error: "ask: Down." };
  expect(await state.load("diary")).toEqual(failed);
  await runtime.resume(result.id);
  expect(await state.load("diary")).toEqual({ log: ["go"], _runs: 1, _last_ok: true, _last_output: "up" });
  await runtime.fork(result.id, { from: "ask" });
  expect(await state.load("diary")).toMatchObject({ log: ["go"], _runs: 2 });
});

test("state_limit does nothing without state_append, and a run with no store sees its own writes", async () => {
  const graph = chain(["id: a, prompt: p, writes_state: k, state_limit: 1"], "", "{{ state.k.list.1 }}");
  expect((await play(graph, { mock: { a: [{ list: [1, 2] }] } })).report.output).toBe("2");
});

test("a damaged file stops the run before it starts, and is left as it is", async () => {
  const state = join(folder(), "state.json");
  writeFileSync(state, '{"diary": {');
  await expect(play(GRAPH, { state })).rejects.toThrow(/state\.json" is not JSON .*position 11/);
  expect(readFileSync(state, "utf8")).toBe('{"diary": {');
});

test("a failed save is only a warning", async () => {
  const heard = [];
  const state = { load: () => undefined, save: () => Promise.reject(new Error("Disk full.")) };
  const { result } = await play(GRAPH, { state, listeners: [(event) => heard.push(event)] });
  expect([result.ok, heard.at(-1)]).toMatchObject([true, { code: "state-not-saved", message: "Disk full." }]);
});

test("a test gives and checks state as memory, and leaves the runtime's store alone", async () => {
  const [parent, state] = [folder(), memoryState()];
  writeFileSync(join(parent, "diary.yaml"), chain([NOTE], "name: diary", "{{ state._runs }}"));
  writeFileSync(
    join(parent, "diary.test.yaml"),
    `test: 1
graph: diary.yaml
defaults: { input: new }
cases:
  - { name: warm, memory: { log: [old], _runs: 4 }, expect: { output: "4", memory: { log: [old, new], _runs: 5 } } }
  - { name: cold, expect: { output: "", memory: { log: [new] } } }
  - { name: wrong, expect: { memory: { log: [old, new] } } }
`,
  );
  const { cases } = await runTests(parent, { formats: [graphLooper({ state })] });
  expect(cases.map(({ ok }) => ok)).toEqual([true, true, false]);
  expect(await state.load("diary")).toBeUndefined();
});

test("a test made from a run has its earlier state, and its scripted objects as data", async () => {
  const [file, state, store] = [join(folder(), "diary.yaml"), memoryState(), memoryStore()];
  writeFileSync(file, chain([NOTE, "id: ask, prompt: p"], "", "{{ state.log.0 }} {{ data.ask.n }}"));
  await play(file, { state, input: "old" });
  const { result } = await play(file, {
    state,
    store,
    mock: graphLooper().parseMock('{"ask": [{"n": 2.0}]}'),
  });
  const { problems } = await testFromRun(store, result.id, { formats: [graphLooper()] });
  expect([result.output, problems]).toEqual(["old 2.0", []]);
});

test("mock and dry runs leave the state of real runs alone, and mock runs see each other's", async () => {
  const [state, store] = [memoryState(), memoryStore()];
  const diary = chain([NOTE], "name: diary");
  const { result } = await play(diary, { input: "real", state, store, providers: [] });
  for (const options of [{}, { dryRun: true }, {}])
    await play(diary, { input: "tried", state, store, ...options });
  await createRuntime({ formats: [graphLooper({ state })], store, mock: {} }).fork(result.id, {
    from: "note",
  });
  expect([state.load("diary").log, state.load("diary (mock)").log]).toEqual([["real"], ["tried", "tried"]]);
});
