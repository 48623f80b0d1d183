import { formats } from "@graph/formats/spec";
import { createRuntime, load, type RunEvent } from "@graph/runtime";
import { check, type Json, type JsonSchema } from "@graph/spec";
import { expect, test } from "vitest";
import { explainFailure } from "../src/api/refusals.ts";
import { pathNaming } from "../src/design/checking/path-at.ts";
import { Draft } from "../src/design/draft/draft.ts";
import { draftOf, type FormField, fieldsOf, readFields } from "../src/forms/fields.ts";
import { STARTERS } from "../src/library/starters.ts";
import { progressOf } from "../src/run/progress.ts";
import { RunRecord, spentBy } from "../src/run/record.ts";

test.each(STARTERS.filter(({ extension }) => extension !== ".json"))(
  "the starter $label has no error or warning",
  async ({ extension, text }) => {
    const { diagnostics } = await check(text("mine"), { file: `mine${extension}`, formats });
    expect(diagnostics).toEqual([]);
  },
);

const read = (schema: JsonSchema, text: string): unknown => {
  const { value, errors } = readFields(
    fieldsOf({ properties: { a: schema }, required: ["a"] }),
    new Map([["a", text]]),
  );
  return errors.get("a") ?? value.a;
};

test.each<[JsonSchema, string, unknown]>([
  [{ type: "string" }, " 007 ", " 007 "],
  [{ type: "string" }, "", "This is required."],
  [{ type: "string", default: "x" }, "", undefined],
  [{ type: "number" }, " -1.5 ", -1.5],
  [{ type: "number" }, "1,5", expect.stringContaining("Give a number")],
  [{ type: "integer" }, "12345678901234567890", expect.stringContaining("too large")],
  [{ type: "boolean" }, "1", false],
  [{ enum: [10, "10"] }, "1", "10"],
  [{ type: "array", items: { type: "string" } }, "a\r\n\r\n日本\n", ["a", "日本"]],
  [{ type: "array", items: { type: "string" } }, "", []],
  [{ type: "object" }, '{"b": 1}', { b: 1 }],
  [{ type: "object" }, "{b}", expect.stringContaining("not JSON")],
  [{}, "plain words", "plain words"],
])("a field of %j reads %j", (schema, text, wanted) => {
  expect(read(schema, text)).toEqual(wanted);
});

test.each<[JsonSchema, Json]>([
  [{ type: "string" }, "12"],
  [{ type: "boolean" }, false],
  [{ enum: [10, "10"] }, "10"],
  [{ type: "array", items: { type: "string" } }, ["a", "b"]],
  [{}, "12"],
])("a field of %j offers %j again as it was", (schema, value) => {
  const [field] = fieldsOf({ properties: { a: schema } });
  expect(read(schema, draftOf(field as FormField, value))).toEqual(value);
});

test("the time that a run is paused is not counted as work", () => {
  const record = new RunRecord();
  record.hear({ event: "run_start", at: 1000, version: 1, graph: "a", input: {} });
  record.hear({ event: "run_pause", at: 1200 });
  record.hear({ event: "run_resume", at: 90_000_000 });
  record.hear({ event: "run_end", at: 90_000_050, status: "ok" });
  expect(record.elapsed).toBe(250);
});

test("the record of a run agrees with the engine's result", async () => {
  const graph = await load(`graph: 1
defaults: { model: anthropic/claude-haiku-4-5 }
nodes:
  write: { type: agent, prompt: Write, retry: 1, next: judge }
  judge: { type: gate, prompt: Good?, max_visits: 3, on_exhausted: drop, next: { again: write, ship: fan, drop: dropped } }
  fan: { type: map, over: [1, 2], each: { type: agent, prompt: "{{ item }}" }, next: ask }
  ask: { type: human, prompt: Send?, next: { send: [] } }
  dropped: { type: output, value: No }
`);
  const runtime = createRuntime({
    mock: { write: [{ $error: "No ink" }, "Words"], judge: ["again", "ship"] },
  });
  const record = new RunRecord();
  const { usage } = await runtime.run(graph, "x", { onEvent: (event: RunEvent) => record.hear(event) });
  const { states, taken } = progressOf(graph.plan, record);
  expect(states).toEqual({
    write: { status: "done", visits: 2 },
    judge: { status: "done", visits: 2 },
    fan: { status: "done", visits: 1 },
    ask: { status: "waiting", visits: 1 },
  });
  expect(taken.map((edge) => edge.join(">"))).toEqual(["write>judge", "judge>write", "judge>fan", "fan>ask"]);
  expect(spentBy(record.visits.values())).toMatchObject({
    inputTokens: usage.inputTokens,
    cost: expect.closeTo(usage.cost ?? -1, 9),
  });
});

test("a node that was at work when its run ended is drawn as stopped, and not as skipped", async () => {
  const graph = await load("graph: 1\nnodes: { ask: { type: human, prompt: Send?, next: { send: [] } } }");
  const runtime = createRuntime();
  const { id } = await runtime.run(graph, "x");
  await runtime.cancel(id);
  const record = new RunRecord();
  for (const event of await runtime.events(id)) record.hear(event);
  expect(progressOf(graph.plan, record).states).toEqual({ ask: { status: "stopped", visits: 1 } });
});

test.each(["Say it. Then stop", "Start", "a: b", "12 men", "one\ntwo"])(
  "typing %j leaves the text that pasting it would",
  (typed) => {
    const saved = { text: "graph: 1\r\nnodes:\r\n  a:\r\n    prompt: Start # kept\r\n", revision: "" };
    const [slow, quick] = [new Draft("a.graph.yaml", saved), new Draft("a.graph.yaml", saved)];
    const path = ["nodes", "a", "prompt"];
    for (const half of ["{ ", "x\ny", ...[...typed].map((_, at) => typed.slice(0, at + 1))])
      slow.set(path, half, "here");
    quick.set(path, typed);
    expect(slow.state.text).toBe(quick.state.text);
  },
);

test("a problem in another file is traced to the key that names it", () => {
  const value = {
    nodes: { a: { prompt: "//", tools: ["\ud800"] }, b: { prompt_file: "../my prompts/é.md" } },
  };
  expect(pathNaming(value, "sub/a.graph.yaml", "my prompts/é.md")).toEqual(["nodes", "b", "prompt_file"]);
  expect(pathNaming(value, "sub/a.graph.yaml", "é.md")).toBeUndefined();
});

test.each([
  ["missing-model", "nodes: { a: { type: agent, prompt: Hi } }", /More options when you start the run\.$/],
  ["missing-handler", "nodes: { a: { type: code } }", /"run: .\/file.ts#name"\.$/],
  ["unknown-tool", "nodes: { a: { type: tool, tool: pay } }", /under "tools"\.$/],
])("%s is told without advice for programs", async (code, nodes, advice) => {
  const ending = createRuntime().run(await load(`graph: 1\n${nodes}`), "go");
  const error = await ending.then(({ error }) => error).catch((thrown) => thrown);
  expect(error.code).toBe(code);
  expect(explainFailure(error)).toMatch(advice);
});

test("a graph's own error keeps its words, even with a code that the server uses", () => {
  expect(explainFailure({ code: "forbidden", message: "No refunds." })).toBe("No refunds.");
});
