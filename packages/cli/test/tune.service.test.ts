import { expect, test } from "vitest";
import { strictServer } from "../../providers/test/strict/server.ts";
import { Folder } from "./support.ts";

const KEY = "local-key-0123456789";

test("graph tune prints a diff, and --write applies it from the cache", { timeout: 120_000 }, async () => {
  // It is right only once it has examples.
  const server = await strictServer(({ body: { messages } }) => {
    const isOdd = messages.length > 2 && /[13579]\b/.test(messages.at(-1).content.split(" ")[0]);
    return { text: JSON.stringify({ kind: isOdd ? "odd" : "even" }) };
  });
  const graph = `graph: 1
input: { text: string }
models:
  local: { provider: openai-compatible, model: m, base_url: "${server.url}/v1", api_key_env: LOCAL_KEY }
nodes:
  sort: # Kept.
    type: agent
    model: local
    prompt: "{{ input.text }}"
    output: { kind: odd|even }
`;
  const rows = Array.from(
    { length: 45 },
    (_, at) => `${at} ${at % 3 ? "plain" : KEY},${at % 2 ? "odd" : "even"}`,
  );
  const folder = new Folder({
    ".env": `LOCAL_KEY=${KEY}`,
    "sort.graph.yaml": graph,
    "rows.csv": ["Text,Kind", ...rows].join("\n"),
    "sort.eval.yaml": "eval: 1\ndata: rows.csv\nscores: { right: { if: output.kind == row.kind } }\n",
  });

  const shown = await folder.graph("tune", "sort.eval.yaml", "--only", "examples");
  expect(shown.stderr).toMatch(/at most \d+ runs.*text of rows.*--write/s);
  expect(shown.stdout).toMatch(/A gain\..*right +0\.50 +1\.00 +\+0\.50 \(.*--- a\/sort\.graph\.yaml/s);
  expect([shown.code, folder.read("sort.graph.yaml")]).toEqual([0, graph]);

  const { json } = await folder.graph("tune", "sort.eval.yaml", "--only", "examples", "--write", "--json");
  expect(json).toMatchObject({ ok: true, outcome: "gain", written: true, modelCalls: 0 });
  expect(shown.stdout.endsWith(json.diff)).toBe(true);
  expect(folder.read("sort.graph.yaml").startsWith(`${graph}    examples:`)).toBe(true);
  expect(json.diff).not.toMatch(/local-key|LOCAL_KEY}|\uFDD0/);
  expect((await folder.graph("run", "sort.graph.yaml", "-i", "7")).stdout).toContain("odd");

  folder.write("rows.csv", ["text,kind", ...rows.slice(0, 5)].join("\n"));
  const few = await folder.graph("tune", "sort", "--json");
  expect([few.code, few.json.error.code]).toEqual([2, "too-few-rows"]);
});
