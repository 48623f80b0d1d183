import { formatDiagnostic } from "@graph/spec";
import { expect, test } from "vitest";
import { checkWith, graph, problemsOf } from "./checking.ts";

const END = "end: { type: output }";
const value = (template: string): string => `a: { type: output, value: "${template}" }`;

test("every problem is found in one pass, in reading order", async () => {
  const { plan, diagnostics } = await checkWith(`graph: 1
inputs: { brief: strng }
nodes:
  writer:
    type: agent
    promt: |
      The brief is here.
      {{ brief }} {{ input.brief }} {{ input.brie }}
      {{ oops
    retry: -1
    next: critc
  critic: { type: gate, default: agian, next: { again: writer } }
  orphan: { type: output }
  orphan: { type: output }
`);
  expect(plan).toBeUndefined();
  expect(diagnostics.map(({ line, column, code }) => `${line}:${column} ${code}`)).toEqual([
    "2:1 unknown-key",
    "2:18 type-mismatch",
    "6:5 unknown-key",
    "8:10 unknown-name",
    "8:46 unknown-name",
    "9:7 invalid-expression",
    "10:12 type-mismatch",
    "11:11 unknown-node",
    "12:3 unbounded-loop",
    "12:34 unknown-name",
    "14:3 invalid-yaml",
    "14:3 unreachable-node",
  ]);
});

test.each<[string, string | string[], string?]>([
  ["unknown-key tpye → type", "a: { tpye: agent, prompt: Hi }"],
  ["unknown-key nxt → next", ["a: { type: code, nxt: end }", END]],
  ["unknown-key goto", ["a: { type: gate, default: y, goto: { y: end } }", END]],
  ["unknown-key maxTokens → max_tokens", "a: { type: agent, prompt: Hi, maxTokens: 1 }"],
  ["unknown-key prompt", "a: { type: output, prompt: Hi }"],
  ["unknown-key iff → if", "a: { type: gate, rules: [{ iff: visit > 1, choice: y }], next: { y: [] } }"],
  ["unknown-key next", "a: { type: map, over: [1], each: { type: code, next: a } }"],
  ["unknown-key max_cots → max_cost", END, "limits: { max_cots: 1 }"],
  ["unknown-node edn → end", ["a: { type: code, next: [edn] }", END]],
  ["unknown-node edn → end", END, "start: edn"],
  [
    "unknown-name fats → fast",
    ["a: { type: agent, prompt: Hi, next: b }", "b: { type: agent, prompt: Hi }"],
    "models: { fast: a/a }\ndefaults: { model: fats }",
  ],
  ["unknown-name serch → search", "a: { type: tool, tool: serch }", "tools: { search: {} }"],
  [
    "unknown-name nots → notes",
    `c: { type: graph, share: [nots], nodes: { ${value("{{ state.notes }}")} } }`,
    "state: { notes: any }",
  ],
  ["unknown-name task → input.task", value("{{ input.task + task }}")],
  ["unknown-name tonne → tone", value("{{ vars.tonne }}"), "vars: { tone: dry }"],
  ["unknown-name item", value("{{ item }}")],
  ["unknown-name status", value("{{ run.status }}")],
  ["unknown-name length", value("{{ input.task.length }}")],
  ["unknown-name distnct → distinct", value("{{ [1].distnct() }}")],
  ["unknown-name results.my-node", ["my-node: { type: code, next: a }", value("{{ results.my-node }}")]],
  [
    "unknown-name stdot → stdout",
    ["c: { type: command, command: [ls], next: a }", value("{{ previous.stdot }}")],
  ],
  [
    "unknown-name lesson → lessons",
    'a: { type: output, value: "{{ memory.lesson }}", remember: { key: lessons } }',
  ],
  ["type-mismatch agnet → agent", ["a: { type: agnet, prompt: Hi, next: end }", END]],
  ["type-mismatch llm", ["a: { type: llm, next: end }", END]],
  ["type-mismatch { toString: 1 }", "a: { type: { toString: 1 } }"],
  ["type-mismatch skp → skip", "a: { type: code, on_failure: skp }"],
  ["type-mismatch soon", "a: { type: code, timeout: soon }"],
  ["type-mismatch npm test", "a: { type: command, command: npm test }"],
  ["type-mismatch input.task", "a: { type: map, over: input.task, each: { type: code } }"],
  ["type-mismatch y", ["a: { type: gate, default: y, next: { y: , n: [] } }", END]],
  ["type-mismatch [out]", "a: { type: gate, default: in, on_exhausted: [out], next: { in: a, out: [] } }"],
  ["type-mismatch {}", "a: { type: gate, rules: [{ contains: {}, choice: y }], next: { y: [] } }"],
  ["type-mismatch []", END, "start: []"],
  ["type-mismatch [x]", value("{{ input.x }}"), "input: [x]"],
  ["type-mismatch [x]", 'a: { type: output, value: "{{ state.x }}", set: { x: 1 } }', "state: [x]"],
  ["type-mismatch 3", "a: { type: agent, prompt: Hi, model: m }", "models: { m: 3 }"],
  ["type-mismatch mesages → messages", "a: { type: agent, history: x }", "state: { x: { reduce: mesages } }"],
  ["type-mismatch sum", END, "state: { x: { type: string, reduce: sum } }"],
  ["type-mismatch 1 + 'a'", value("{{ 1 + 'a' }}")],
  ["invalid-expression {{ }}", value("{{ input.task }} {{ }}")],
  [
    'invalid-expression "{{ visit > 1 }}"',
    'a: { type: gate, rules: [{ if: "{{ visit > 1 }}", choice: y }], next: { y: [] } }',
  ],
  ["invalid-pattern 'a'.matches('(?=a)')", value("{{ 'a'.matches('(?=a)') }}")],
  ["missing-key a", "a: { type: agent }"],
  ["missing-key a", "a: { type: gate, next: { y: [] } }"],
  ["conflicting-keys fail", "a: { type: output, value: 1, fail: No }"],
])("one mistake gives one diagnostic: %s", async (expected, nodes, top = "") => {
  expect(await problemsOf(graph(nodes, top))).toEqual([expected]);
});

test.each<[string, string | string[], string?]>([
  [
    "a name that a macro binds",
    value("{{ input.l.map(d, d.n).filter(item, item > 1) }}"),
    "input: { l: [{ n: number }] }",
  ],
  ["anything below an open object", value("{{ input.o.a.b[0] }} {{ memory.old }}"), "input: { o: object }"],
  ["a computed key", value("{{ results[input.task] }} {{ size(results) }}")],
  [
    "the reason of an exhausted agent",
    'a: { type: agent, prompt: "{{ results.a.reason }}", output: { n: number }, on_exhausted: y, next: { y: [] } }',
  ],
  [
    "the error on a failure route",
    [
      "b: { type: agent, prompt: Hi, next: c, on_failure: { next: a } }",
      value("{{ previous.message }}"),
      "c: { type: output }",
    ],
  ],
  [
    "a settled entry",
    [
      "m: { type: map, over: [1], settle: true, each: { type: code }, next: a }",
      value("{{ results.m[0].error.code }}"),
    ],
  ],
  [
    "the item in a tool's fixed arguments",
    "a: { type: map, over: [1], each: { type: tool, tool: t } }",
    'tools: { t: { with: { n: "{{ item }}" } } }',
  ],
  [
    "a model that is a template",
    'a: { type: agent, prompt: Hi, model: "{{ vars.m }}" }',
    "vars: { m: fast }",
  ],
  ["JSON in a prompt", `a: { type: agent, prompt: 'Answer as {"a": {"b": 1}}, for \${HOME}' }`],
  ["optional keys with nothing after them", "a: { type: code, next: , retry: }", "state:\nlimits:"],
])("no false alarm for %s", async (_, nodes, top = "") => {
  expect(await problemsOf(graph(nodes, top))).toEqual([]);
});

async function printed(source: string | object): Promise<string[]> {
  return (await checkWith(source)).diagnostics.flatMap((diagnostic) =>
    formatDiagnostic(diagnostic).split("\n"),
  );
}

test("the caret allows for wide characters", async () => {
  expect((await printed(graph("草稿: { type: code, nxt: [] }"))).slice(1)).toEqual([
    "  3 |   草稿: { type: code, nxt: [] }",
    "    |                       ^^^",
  ]);
});

test("a long line is cut to the part around the caret", async () => {
  const [, line, caret] = await printed(graph(`a: { type: code, title: ${"x".repeat(900)}, nxt: [] }`));
  expect(line.length).toBeLessThan(130);
  expect(line.slice(caret.indexOf("^"), caret.length)).toBe("nxt");
});

test("a graph given as an object is shown as YAML", async () => {
  expect((await printed({ graph: 1, nodes: { a: { type: "code", nxt: [] } } }))[1]).toBe("  5 |     nxt: []");
});
