import { expect, test } from "vitest";
import { Folder, graphOf } from "./support.ts";

const ID = "1234567890123456789";
const ADVICE = new RegExp(`${ID}.*(Write it as text, in quotes|type must be string)`);
const ASK = graphOf(
  { ask: { type: "human", prompt: "{{ vars.n }} {{ input.id }}", form: { id: "integer" } } },
  { input: { id: "integer" }, vars: { n: 1 } },
);
const FORGE = `graph:
  state_fields: { question: str }
nodes:
  draft: { module: nodes, function: draft, chains: [writer] }
chains:
  writer:
    system_prompt: Fix #12 in {question}
edges:
  - { type: standard, start: START, end: draft }
  - { type: standard, start: draft, end: END }
`;

test("a long id is refused in each flag and file that can hold one", async () => {
  const folder = new Folder({
    "g.graph.yaml": ASK,
    "m.json": `{ "ask": { "id": ${ID} } }`,
    "g.test.yaml": `input: { id: ${ID} }`,
  });
  await folder.graph("run", "g", "-i", "1", "--id", "r");
  for (const args of [
    ["run", "g", "--input-json", `{"id": ${ID}}`],
    ["run", "g", "-i", ID],
    ["run", "g", "-i", "1", "--var", `n=${ID}`],
    ["run", "g", "-i", "1", "--mock", "m.json"],
    ["resume", "r", "--answer", ID],
    ["resume", "r", "--answer", `{"id": ${ID}}`],
    ["resume", "r", "--set", `n=${ID}`],
    ["test"],
  ]) {
    const { code, stdout, stderr } = await folder.graph(...args);
    expect([args, code, stdout + stderr]).toEqual([args, 2, expect.stringMatching(ADVICE)]);
  }
}, 60_000);

test("a placeholder in a trailing comment is reported in mock scripts, tests and imported formats", async () => {
  const folder = new Folder({
    "g.graph.yaml": graphOf({ a: { type: "agent", prompt: "Go" } }),
    "m.yaml": "a: Fixed #12 in {{ x }}",
    "g.test.yaml": "mock: m.yaml",
    "looper.yaml":
      "nodes:\n- { id: i, type: input }\n- id: a\n  type: agent\n  prompt: Fix #12 in {{ input }}\n- { id: o, type: output }\nedges: [{ from: i, to: a }, { from: a, to: o }]",
    "forge.yaml": FORGE,
  });
  for (const args of [
    ["run", "g", "--mock", "m.yaml"],
    ["test"],
    ["validate", "looper.yaml"],
    ["validate", "forge.yaml"],
  ]) {
    const { code, stdout, stderr } = await folder.graph(...args);
    expect([args, stdout + stderr, code]).toEqual([
      args,
      expect.stringContaining("warning cut-by-comment"),
      0,
    ]);
  }
}, 60_000);
