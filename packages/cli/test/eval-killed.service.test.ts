import { symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { eventually, Folder } from "./support.ts";

/** It bills a cent for each request as it arrives, and leaves those that `holds` picks unanswered. */
async function vendor(holds = (_count: number) => false) {
  const prompts = [];
  const server = createServer(async (request, response) => {
    const { messages } = await json(request);
    const { content } = messages.at(-1);
    if (holds(prompts.push(content))) return;
    const choices = [{ index: 0, delta: { content }, finish_reason: "stop" }];
    const chunk = { choices, usage: { prompt_tokens: 5, completion_tokens: 10 } };
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  return {
    prompts,
    env: { GROQ_BASE_URL: `http://127.0.0.1:${server.address().port}`, GROQ_API_KEY: "stand-in-key" },
  };
}

const MODELS = { big: { model: "groq/big", price: { input: 0, output: 1000 } } };
const ECHO = { type: "agent", model: "big", max_tokens: 20, prompt: "{{ input.text }}" };

function project(env, keys = {}) {
  const folder = new Folder({
    "it.graph.yaml": { graph: 1, models: MODELS, input: { text: "string" }, nodes: { echo: ECHO } },
    "it.eval.yaml": {
      eval: 1,
      data: "rows.csv",
      concurrency: 2,
      scores: { same: { if: "output == row.text" } },
      ...keys,
    },
    "rows.csv": ["text", ..."abcdefghij"].join("\n"),
  });
  Object.assign(folder.env, env);
  return folder;
}

const twoAfterFour = (count) => count === 5 || count === 6;

async function stop(folder, prompts, signal, ...flags) {
  const { child, ended } = folder.start("eval", ...flags);
  await eventually(() => expect(prompts).toHaveLength(6));
  child.kill(signal);
  return ended;
}

test.each([
  ["SIGKILL", "--no-cache"],
  ["SIGINT", "--json"],
])("after %s, eval %s pays again only for the calls in flight", async (signal, flag) => {
  const { prompts, env } = await vendor(twoAfterFour);
  const folder = project(env);
  expect((await stop(folder, prompts, signal, flag)).code).not.toBe(0);
  const again = await folder.graph("eval", flag, "--json");
  expect(again.json).toMatchObject({
    ok: true,
    variants: [{ rows: 10, scores: { same: { mean: 1 } }, modelCalls: 6 }],
  });
  expect(prompts).toHaveLength(12);
  const { rows } = (await folder.graph("usage", "--by", "namespace", "--json")).json;
  expect(rows).toMatchObject([{ namespace: "evaluations", calls: 12, cost: 0.1 }]);
  expect((await folder.graph("runs", "--json")).stdout).not.toContain("evaluation");
});

test("max_cost holds across a kill", async () => {
  const { prompts, env } = await vendor(twoAfterFour);
  const folder = project(env, { limits: { max_cost: 0.1 } });
  await stop(folder, prompts, "SIGKILL");
  const again = await folder.graph("eval", "--json");
  expect([again.code, again.json.ok]).toEqual([1, false]);
  // The two that were lost count at their worst, which is two cents each.
  expect(prompts).toHaveLength(7);
  expect(again.json.variants).toMatchObject([{ rows: 10, failed: 5 }]);
});

test("two processes share a cache, which needs no key and is for one address", async () => {
  const [first, second] = [await vendor(), await vendor()];
  const folder = project(first.env);
  const both = await Promise.all([folder.graph("eval", "--json"), folder.graph("eval", "--json")]);
  for (const { json } of both)
    expect(json.variants).toMatchObject([{ failed: 0, scores: { same: { mean: 1 } } }]);
  delete folder.env.GROQ_API_KEY;
  expect((await folder.graph("eval", "--json")).json.variants).toMatchObject([
    { failed: 0, cost: 0, cachedCalls: 10 },
  ]);
  Object.assign(folder.env, second.env);
  await folder.graph("eval");
  expect(second.prompts).toHaveLength(10);
});

test("a graph and a score in TypeScript run their code, and its tools stay scripted", async () => {
  const { env, prompts } = await vendor();
  const folder = project(env, {
    graph: "./own.graph.ts",
    tools: { pay: "paid" },
    scores: { own: { run: "./score.ts#own" } },
  });
  symlinkSync(join(import.meta.dirname, "../../../node_modules"), join(folder.path, "node_modules"));
  folder.write("package.json", { type: "module" });
  folder.write(
    "score.ts",
    "export const own = ({ row, output }: any): boolean => output === row.text + ' paid';",
  );
  folder.write(
    "own.graph.ts",
    `import { defineGraph } from "@graph/runtime";
export default defineGraph({
  models: ${JSON.stringify(MODELS)},
  input: { text: "string" },
  tools: { pay: { description: "Pays.", input: {}, run: () => "really paid" } },
  nodes: {
    echo: { ...${JSON.stringify(ECHO)}, next: "pay" },
    pay: { type: "tool", tool: "pay", next: "join" },
    join: { type: "code", run: (_, { results }) => results.echo + " " + results.pay },
  },
});`,
  );
  const { json: report } = await folder.graph("eval", "--json");
  expect(report).toMatchObject({ variants: [{ failed: 0, scores: { own: { mean: 1 } } }] });
  expect(prompts).toHaveLength(10);
});
