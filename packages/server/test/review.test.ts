import { readFileSync } from "node:fs";
import { renameNode } from "@graph/spec/edit";
import { expect, test } from "vitest";
import { APPROVAL, graphOf, serve } from "./support.ts";

const REVIEW = readFileSync(
  new URL("../../../examples/review-diff/review-diff.graph.yaml", import.meta.url),
  "utf8",
);

async function reviewer(files: Parameters<typeof serve>[0], path: string) {
  const served = await serve(files);
  return async (text: string) => (await served.send("POST api/validate", { path, text })).body;
}

test("a node that a kept command reads may be renamed, and nothing else about the command may change", async () => {
  const path = "review.graph.yaml";
  const served = await serve({ [path]: REVIEW });
  const { revision } = (await served.send(`GET api/files/${path}`)).body;
  const put = async (text: string) => (await served.send(`PUT api/files/${path}`, { text, revision })).status;
  const renamed = renameNode(renameNode(REVIEW, "message", "commit-text"), "fix", "mend");
  const stdin = `stdin: "{{ results['commit-text'] }}"`;
  for (const other of [
    "{{ results.diff }}",
    "{{ results['commit-text'] + 'x' }}",
    "x {{ results['commit-text'] }}",
    "x",
  ])
    expect(await put(renamed.replace(stdin, `stdin: "${other}"`))).toBe(403);
  expect(await put(renamed.replace("git, commit", "git, push"))).toBe(403);
  expect(await put(renamed)).toBe(200);
});

test("text that only looks like a reference may not follow a rename", async () => {
  const graph = (id: string): object =>
    graphOf(
      {
        [id]: { type: "transform", value: "x", next: "b" },
        b: { type: "command", command: ["echo", `results.${id}`] },
      },
      { tools: { t: { mcp: { command: "echo", args: [`{{ results.${id} }}`] } } } },
    );
  const review = await reviewer({ "g.graph.json": graph("a") }, "g.graph.json");
  expect((await review(JSON.stringify(graph("z")))).refusedAt).toEqual([
    ["tools", "t"],
    ["nodes", "b"],
  ]);
});

test("a check names the graphs that include the file, and what the text would do to them", async () => {
  const tools = { t: { plugin: "@graph/plugin-shell", config: { allow: ["echo"] } } };
  const parent = graphOf({ a: { type: "graph", file: "child.graph.json" } }, { tools });
  const review = await reviewer(
    { "parent.graph.json": parent, "child.graph.json": APPROVAL },
    "child.graph.json",
  );
  const usesTool = await review(JSON.stringify(graphOf({ a: { type: "agent", prompt: "x", tools: ["t"] } })));
  expect(usesTool).toMatchObject({
    refused: [expect.stringContaining("in parent.graph.json")],
    readers: [{ path: "parent.graph.json", error: null }],
  });
  const needsMore = await review(
    JSON.stringify(graphOf({ a: { type: "output" } }, { input: { id: "string" } })),
  );
  expect(needsMore.readers).toEqual([{ path: "parent.graph.json", error: expect.stringContaining('"id"') }]);
});
