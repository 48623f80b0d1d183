import { expect, test } from "vitest";
import { checkWith, type Files, graph, problemsOf } from "./checking.ts";

const agent = (keys = ""): string => `a: { type: agent, prompt: Hi, next: b, ${keys} }`;
const showing = (expression: string, id = "b"): string =>
  `${id}: { type: output, value: "{{ ${expression} }}" }`;
const DEAF = "b: { type: output, value: Done }";
const FILES: Files = {
  "shared.md": "{{ previous }} {{ received.a }}",
  "tone.yaml": graph(showing("vars.tone"), "vars: { tone: dry }"),
  "lessons.yaml": graph(showing("memory.lessons")),
  "calls.yaml": graph(["a: { type: agent, prompt: Hi, next: b }", "b: { type: tool, tool: t }"]),
};

type Case = [string, string | string[], string?];

test.each<Case>([
  ["unused-result a", [agent(), DEAF]],
  ["unused-result a", [agent(), "b: { type: agent, prompt: Hi }"]],
  ["unused-result a", [agent(), "b: { type: output, fail: No }"]],
  ["unused-result a", [agent(), "b: { type: gate, rules: [{ if: visit > 1, choice: y }], next: { y: [] } }"]],
  ["unused-result a", [agent(), "b: { type: human, prompt: Go on? }"]],
  ["unused-result a", ['a: { type: transform, value: "{{ results.a }}", next: b }', DEAF]],
  ["unused-result a", ["c: { type: code, next: a }", agent(), DEAF]],
  ["unused-result a", ["a: { type: map, over: [1], each: { type: agent, prompt: Hi }, next: b }", DEAF]],
  ["unused-result a", ["a: { type: graph, nodes: { x: { type: output } }, next: b }", DEAF]],
  ["unused-result a", `c: { type: graph, nodes: { ${agent()}, ${DEAF} } }`],
  [
    "unused-result a",
    [agent("history: chat, history_write: false"), DEAF],
    "state: { chat: { reduce: messages } }",
  ],
  ["unused-var size", showing("vars.tone"), "vars: { tone: dry, size: 1 }"],
  ["write-only-memory lessons", "a: { type: agent, prompt: Hi, remember: { key: lessons } }"],
  ["write-only-memory lessons", "a: { type: graph, file: lessons.yaml, remember: { key: lessons } }"],
  ["dangling-received received.a", [agent(), "b: { type: code, next: c }", showing("received.a", "c")]],
  [
    "dangling-received received.a",
    "a: { type: code }",
    'finally: { type: transform, value: "{{ received.a }}" }',
  ],
  [
    "dangling-received received.a",
    [
      "a: { type: code, next: b }",
      "b: { type: code, next: c }",
      "c: { type: agent, prompt_file: shared.md }",
    ],
  ],
])("%s: %j", async (expected, nodes, top = "") => {
  expect(await problemsOf(graph(nodes, top), FILES)).toEqual([expected]);
});

test.each<Case>([
  [
    "a pass-through",
    [agent(), 'b: { type: transform, value: "{{ previous }}", next: c }', "c: { type: output }"],
  ],
  ["a part of a result", [agent("output: { n: number }"), showing("[1].map(x, received.a.n)")]],
  ["all results", [agent(), showing("results")]],
  ["all that is received", [agent(), showing("received[input.task]")]],
  ["a gate's source", [agent(), "b: { type: gate, rules: [{ contains: x, choice: y }], next: { y: [] } }"]],
  ["a person's prompt", [agent(), "b: { type: human }"]],
  [
    "a map's items",
    [agent(), 'b: { type: map, over: [1], each: { type: agent, prompt: "{{ received.a }}" } }'],
  ],
  ["a later handler", [agent(), "b: { type: command, command: [ls], next: c }", "c: { type: code }"]],
  ["a handler in finally", [agent(), DEAF], "finally: { type: code }"],
  [
    "a template in finally",
    [agent(), DEAF],
    'finally: { type: command, command: [echo, "{{ results.a }}"] }',
  ],
  ["a function tool", [agent(), "b: { type: tool, tool: t }"], "tools: { t: {} }\nvars: { v: 1 }"],
  [
    "a tool's fixed arguments, in a child",
    "c: { type: graph, file: calls.yaml }",
    'tools: { t: { command: ag-tool-t, with: { text: "{{ previous }}", v: "{{ vars.v }}" } } }\nvars: { v: 1 }',
  ],
  ["a choice", ["a: { type: agent, prompt: Hi, next: { y: b } }", DEAF]],
  ["a write", [agent('set: { s: "{{ result }}" }'), DEAF], "state: { s: string }"],
  ["a history", [agent("history: chat"), DEAF], "state: { chat: { reduce: messages } }"],
  ["an agent with tools", [agent("tools: t"), DEAF], "tools: { t: { command: ag-tool-t } }"],
  [
    "a map of commands",
    ["a: { type: map, over: [1], each: { type: command, command: [ls] }, next: b }", DEAF],
  ],
  ["a child with effects", ["a: { type: graph, nodes: { x: { type: human } }, next: b }", DEAF]],
  ["a wait", ["a: { type: transform, value: 1, delay: 1h, next: b }", DEAF]],
  ["a fork", ["a: { type: transform, value: go, next: [b, c] }", DEAF, "c: { type: human, prompt: Hi }"]],
  [
    "the last node of either branch",
    [
      "g: { type: gate, default: a, next: { a: a, b: b } }",
      "a: { type: agent, prompt: Hi }",
      "b: { type: agent, prompt: Hi }",
    ],
  ],
  ["a part of a variable", showing("vars.m.k"), "vars: { m: { k: 1 } }"],
  ["all variables", showing("vars"), "vars: { m: 1 }"],
  [
    "a variable in an inline child",
    `c: { type: graph, nodes: { ${showing("vars['a-b']")} } }`,
    "vars: { a-b: 1 }",
  ],
  ["a variable that a child declares too", "c: { type: graph, file: tone.yaml }", "vars: { tone: dry }"],
  [
    "memory in an inline child",
    [agent("remember: { key: k }"), `b: { type: graph, nodes: { ${showing("memory.k[0]")} } }`],
  ],
  ["memory that a handler may read", "a: { type: code, remember: { key: k } }"],
  [
    "an error that is received",
    [
      "a: { type: code, next: c, on_failure: { next: b } }",
      showing("received.a.message"),
      "c: { type: output }",
    ],
  ],
  [
    "a prompt file that serves two nodes",
    [
      agent(),
      "b: { type: agent, prompt_file: shared.md, next: c }",
      "c: { type: agent, prompt_file: shared.md }",
    ],
  ],
])("no warning for %s", async (_, nodes, top = "") => {
  expect(await problemsOf(graph(nodes, top), FILES)).toEqual([]);
});

test("a warning does not stop a graph, and a misspelt read brings no warning with it", async () => {
  expect(await checkWith(graph([agent(), DEAF]))).toMatchObject({
    plan: { name: "main" },
    diagnostics: [{ severity: "warning", line: 3, related: [{ line: 4 }] }],
  });
  expect(await problemsOf(graph(showing("vars.tonne"), "vars: { tone: dry }"))).toEqual([
    "unknown-name tonne → tone",
  ]);
});
