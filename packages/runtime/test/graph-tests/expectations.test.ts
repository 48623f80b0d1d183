import { formatFailure } from "@graph/runtime/testing";
import { expect, test } from "vitest";
import { graph } from "../support.ts";
import { LOOP, problems, report } from "./support.ts";

const mock = { write: ["one", "two"], judge: ["revise", "ship"] };

// Each row has an expectation that holds, and one that is nearly the same and does not.
test.each([
  ["status", "ok", "failed"],
  ["status", "success", "waiting"],
  ["output", { text: "two", tries: 2 }, { text: "two" }],
  ["output", { $contains: { tries: 2 } }, { $contains: { tries: "2" } }],
  ["output", { contains: "two" }, { contains: "one" }],
  ["output", { $not: null }, { $not: { text: "two", tries: 2 } }],
  ["output", { text: { $matches: "^t.o$" }, tries: { $min: 2 } }, { text: "two", tries: { $max: 1 } }],
  ["path", ["write", "judge", "write", "judge", "done"], ["write", "judge", "done"]],
  ["path", "write -> judge → write, judge > done", "write -> judge"],
  ["path", { $contains: ["judge", "write", "done"] }, { $contains: ["done", "write"] }],
  ["visits", { write: 2, done: 1 }, { write: 1 }],
  ["visits", { write: { max: 2 } }, { write: { min: 3 } }],
  ["model_calls", 4, { $max: 3 }],
  ["results", { judge: "ship", write: "two" }, { judge: "revise" }],
  ["state", { drafts: ["one", "two"] }, { drafts: ["two", "one"] }],
  [
    "state",
    { drafts: { $not_contains: ["three", "four"] } },
    { drafts: { $not_contains: ["three", "two"] } },
  ],
  ["prompts", { write: "Write go #2" }, { write: "Write go #1" }],
  ["prompts", { judge: ["Good? one", "Good? two"] }, { judge: ["Good? two"] }],
  ["prompt", { write: { contains: ["go", "#2"] } }, { write: { contains: ["go", "#3"] } }],
  ["systems", { write: "Be brief." }, { write: "Be long." }],
])("%s: %j holds, and %j does not", async (key, right, wrong) => {
  const cases = [right, wrong].map((value) => ({ input: "go", mock, expect: { [key]: value } }));
  expect(await report(LOOP, cases)).toMatchObject({
    ok: false,
    diagnostics: [],
    cases: [{ ok: true }, { ok: false }],
  });
});

test("a field that is named like a matcher is compared as data", async () => {
  const source = graph({ out: { type: "output", value: { min: 1, contains: "x" } } });
  expect(await problems(source, { expect: { output: { min: 1, contains: "x" } } })).toEqual([]);
  expect(await problems(source, { expect: { output: { contains: "x" } } })).toHaveLength(1);
});

test("a failure has its place, and a diff of only what is wrong", async () => {
  const text = `input: go\nmock: { write: two }\nexpected:\n  output: { text: { $contains: tw }, tries: 5 }\n`;
  expect((await report(LOOP, text)).cases[0].failures).toMatchObject([
    { subject: ["output"], line: 4, column: 3, diff: "  text: two\n- tries: 5\n+ tries: 1" },
  ]);
});

test("a run that fails or waits fails a case that does not expect it, and says why", async () => {
  const fails = graph({ out: { type: "output", fail: "Out of stock." } });
  expect(await problems(fails, {})).toEqual([
    expect.stringMatching(/failed, not ok[\s\S]*"out": Out of stock/),
  ]);
  for (const error of ["of stock", { node: "out" }])
    expect(await problems(fails, { expect: { error } })).toEqual([]);
  expect(await problems(fails, { expect: { error: "timeout" } })).toHaveLength(1);

  const asks = graph({ ask: { type: "human", next: { yes: [], no: [] } } });
  expect(await problems(asks, {})).toEqual([expect.stringContaining('under "answers": yes or no')]);
  expect(await problems(asks, { expect: { waiting: "ask" } })).toEqual([]);
});

test("a prompt that was never sent meets no matcher, not even a negative one", async () => {
  const source = graph({
    a: { type: "gate", default: "end", next: { end: [], on: "b" } },
    b: { type: "agent", prompt: "Hi" },
  });
  expect(await problems(source, { expect: { prompts: { b: { $not_contains: "secret" } } } })).toEqual([
    '"b" was never prompted. The path was a.',
  ]);
});

test("a diff shows accents that differ only in how they are stored", async () => {
  const { cases } = await report(graph({ echo: { type: "output" } }), {
    input: "e\u0301",
    expect: { output: "\u00e9" },
  });
  expect(formatFailure(cases[0].failures[0])).toMatch(/- \u00e9\s+\+ e\\u0301/);
});
