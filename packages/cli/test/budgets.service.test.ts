import { expect, test } from "vitest";
import { Folder, graphOf } from "./support.ts";

const FILES = {
  "model.mjs": `export default () => ({
  apiVersion: 1,
  name: "vendor",
  async *stream() {
    yield { type: "text", text: "Done." };
    yield { type: "finish", reason: "stop", usage: { inputTokens: 1, outputTokens: 2 } };
  },
});`,
  "g.graph.json": graphOf(
    { say: { type: "agent", model: "paid", prompt: "Hi.", max_tokens: 10 } },
    { models: { paid: { plugin: "./model.mjs", model: "any", price: { input: 0, output: 1e6 } } } },
  ),
};

test("a budget is set, met, raised, listed and removed", async () => {
  const folder = new Folder(FILES);
  await folder.graph("budgets", "set", "acme", "--max-cost", "9.5", "--per", "day", "--max-runs", "2");
  const refused = await folder.graph("run", "g.graph.json", "--namespace", "acme", "--id", "r");
  expect(refused).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/"acme" is \$9.5 a day.* resume r\b/s),
  });
  await folder.graph("budgets", "set", "acme", "--max-cost", "50");
  expect((await folder.graph("resume", "r")).stdout).toBe("Done.\n");
  expect((await folder.graph("budgets", "list")).stdout).toMatch(
    /acme +\$50 a day +\$2.00 +\$0.00 +\$48.00 .* 0 of 2/,
  );
  const { json } = await folder.graph("budgets", "set", "acme", "--max-runs", "none", "--json");
  expect([json.maxCost, json.maxRuns]).toEqual([50, undefined]);
  for (const code of [0, 2]) expect((await folder.graph("budgets", "remove", "acme")).code).toBe(code);
  expect((await folder.graph("budgets", "list", "--json")).json).toEqual([]);
});

test("a bad limit is refused by its flag, and leaves no store behind", async () => {
  const folder = new Folder();
  const bad = [
    ...["-1", "50$", "1,5", ""].map((cost) => ["--max-cost", cost]),
    ["--max-runs", "0"],
    ["--per", "week"],
    [],
  ];
  for (const flag of bad) {
    const { code, stderr } = await folder.graph("budgets", "set", "acme", ...flag);
    expect([code, stderr]).toEqual([2, expect.stringContaining(flag[0] ?? "--max-cost")]);
  }
  expect(folder.has(".graph")).toBe(false);
});
