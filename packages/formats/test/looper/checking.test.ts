import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { chain, diagnose, play } from "./support.ts";

const found = async (source) => (await diagnose(source)).map(({ code, line }) => `${code}:${line}`);
const caseGraph = (name) => readFileSync(join(import.meta.dirname, "cases", name, "graph.yaml"), "utf8");

const LOOP = `nodes:
  - {id: start, type: input}
  - {id: work, join: any, prompt: "{{ task }}"}
  - {id: judge, type: gate, choices: [again, out], on_exhausted: out, prompt: "{{ input }}"}
  - {id: end, type: output}
edges:
  - {from: start, to: work}
  - {from: work, to: judge}
  - {from: judge, to: work, when: again}
  - {from: judge, to: end, when: out}
`;
const OUTER = "id: outer, type: gate, choices: [redo, done], on_exhausted: done, prompt: p";
const NESTED = `${LOOP.replace("to: end", "to: outer").replace("edges:", `  - {${OUTER}}\nedges:`)}  - {from: outer, to: work, when: redo}
  - {from: outer, to: end, when: done}
`;

test.each([
  ["nothing", "", "", []],
  ["a stray key at the top", "edges:", "edge: 1\nedges:", ["unknown-key:6"]],
  ["a stray key in limits", "edges:", "limits: {max_cost: 1}\nedges:", ["unknown-key:6"]],
  ["a key of another type of node", "type: output", "type: output, op: shuffle, mode: x", []],
  ["a number as a prompt", '"{{ task }}"', "7", ["type-mismatch:3"]],
  ["a count in quotes", "join: any", 'join: any, max_visits: "3"', ["type-mismatch:3"]],
  ["a tag", '"{{ task }}"', "!secret x", ["invalid-yaml:3"]],
  ["a node with no id", "id: work, ", "", ["missing-key:3"]],
  ["a node that is text", "{id: start, type: input}", "start", ["type-mismatch:2"]],
  ["an edge with one end", "from: start, ", "", ["missing-key:7"]],
  ["no output", "type: output", "type: transform", ["no-output:1"]],
  ["an unconditional edge for a choice", ", when: again", "", ["unwired-choice:4"]],
  ["a misspelt choice", "when: out", "when: otu", ["unwired-choice:4", "unknown-choice:10"]],
  ["an island", "edges:", "  - {id: far, prompt: p}\nedges:", ["unreachable:6", "dead-end:6"]],
  ["a loop's entry on all", "join: any, ", "", ["stuck-join:3"]],
  ["an on_exhausted that loops", "on_exhausted: out", "on_exhausted: again", ["endless-loop:4"]],
  ["a when with no label", "from: start, to: work", "from: start, to: work, when: x", ["dead-edge:7"]],
  ["an edge out of every pass", "edges:", "edges:\n  - {from: work, to: end}", ["loop-leak:7"]],
  [
    "a gate's schema without choices",
    "type: gate",
    "type: gate, output_schema: {type: object}",
    ["open-choice:4"],
  ],
])("a loop with %s", async (_, before, after, expected) => {
  expect(await found(LOOP.replace(before, after))).toEqual(expected);
});

test("it warns of the other traps", async () => {
  expect(await found(NESTED)).toEqual(["shared-budget:4"]);
  expect(await found(LOOP.replace(/\bout\b/g, "yes"))).toEqual([
    "yaml-boolean:4",
    "yaml-boolean:4",
    "yaml-boolean:10",
  ]);
  expect(await found(LOOP.replace("to: work, when", "to: end, when"))).toEqual(["stuck-join:5"]);
  expect(await found(caseGraph("stall-branches-into-join-all"))).toEqual(["stuck-join:8"]);
  const labelled = chain(["id: a, prompt: p, label_from: data.ok"]).replace("to: end", "to: end, when: true");
  expect(await found(labelled)).toEqual(["boolean-label:7"]);
});

test("lint has graph_looper's five codes", async () => {
  expect(await found(caseGraph("lint-warnings"))).toEqual([
    "unused-var:2",
    "unreferenced-output:5",
    "dangling-input:8",
    "unknown-node-reference:8",
    "write-only-state:9",
    "dangling-input:11",
  ]);
});

test("lint passes what is read without being named", async () => {
  const nodes = ['id: a, prompt: "{{ vars.m.k }}"', "id: b, prompt: p", "id: c, type: transform"];
  expect(await found(chain(nodes, "vars: {m: {k: 1}}", "{{ results_data.a.x }}{{ input }}"))).toEqual([]);
});

test("every mistake is listed in one pass, with CRLF and a byte-order mark too", async () => {
  const graph = caseGraph("invalid-many-errors");
  const clean = await diagnose(graph);
  expect(clean).toHaveLength(21);
  expect(await diagnose(`\uFEFF${graph.replaceAll("\n", "\r\n")}`)).toEqual(clean);
});

test("a file of no known format is told what this one needs, and version 1 still refuses a repeated key", async () => {
  expect((await diagnose("steps: []\n"))[0].message).toContain('A graph_looper file has a list of "nodes"');
  expect(await found("graph: 1\nname: a\nname: b\nnodes: {a: {type: output}}\n")).toEqual(["invalid-yaml:3"]);
});

test.each([
  [["id: a, prompt: p, model: 'ollama:llama3'"], "Write ollama/llama3."],
  [["id: a, prompt: p, model: llama3"], 'Nothing says who serves "llama3"'],
  [["id: a, prompt: p, model: ollama/llama3", "id: b, prompt: p"], '"b" names no model'],
])("Anthropic is not guessed for %j", async (nodes, message) => {
  await expect(play(chain(nodes), { mock: {} })).rejects.toThrow(message);
});
