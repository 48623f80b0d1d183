import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { EXAMPLES, Folder } from "./support.ts";

const NASTY = "<b>|[x](y) ]]> \u001b[2J";

/** "big" gives the last word of its prompt, and "small" does so only for rows from 8 on. */
async function project(keys: string, rows = 12) {
  const asked: string[] = [];
  const server = createServer(async (request, response) => {
    const { model, messages } = JSON.parse(await text(request));
    const word = messages.at(-1).content.split(" ").at(-1);
    asked.push(model);
    const delta = { content: model === "small" && Number(word) < 8 ? NASTY : word };
    const chunk = {
      choices: [{ index: 0, delta, finish_reason: "stop" }],
      usage: { prompt_tokens: 5, completion_tokens: 1 },
    };
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const entry = (model: string) => ({
    provider: "openai-compatible",
    model,
    base_url: url,
    price: { input: 0, output: 1000 },
  });
  const folder = new Folder({
    "echo.graph.yaml": {
      graph: 1,
      models: { big: entry("big"), small: entry("small") },
      input: { text: "string" },
      nodes: { echo: { type: "agent", model: "big", max_tokens: 10, prompt: "{{ input.text }}" } },
    },
    "rows.csv": ["Text;Word", ...Array.from({ length: rows }, (_, at) => `say ${at};${at}`), ""].join("\r\n"),
    "echo.eval.yaml": `eval: 1\ndata: rows.csv\nscores: { right: { if: output == row.word } }\n${keys}`,
  });
  return { folder, asked };
}

test("compares variants in every form of report, pays once, and exits with 1 for a miss", async () => {
  const { folder, asked } = await project(
    "variants: { now: {}, cheap: { model: small } }\nrequire: { right: 0.9 }",
  );
  const first = await folder.graph("eval", "--json", "--junit", "out/e.xml", "--markdown", "out/e.md");
  expect(first.code, first.stderr).toBe(1);
  expect(first.stderr).toContain("echo: 24 of 24 runs, 0 failed, 24 calls sent, 0 cached, $0.0240");
  const spent = { rows: 12, failed: 0, cost: 0.012, modelCalls: 12, cachedCalls: 0 };
  expect(first.json).toMatchObject({
    ok: false,
    variants: [
      { name: "now", ...spent, scores: { right: { mean: 1, low: expect.closeTo(0.735), high: 1 } } },
      {
        name: "cheap",
        ...spent,
        scores: { right: { mean: 1 / 3, difference: { significant: true } } },
        worse: { count: 8 },
      },
    ],
  });
  expect(folder.read("out/e.xml")).toMatch(
    /tests="2" failures="1"[\s\S]*output: &#60;b&#62;\|\[x\]\(y\) \]\]&#62; \\u001b/,
  );
  expect(folder.read("out/e.md")).toContain(String.raw`output: \<b\>\|\[x\](y) \]\]\> \\u001b`);

  const { stdout } = await folder.graph("eval", "echo", "-q");
  expect(stdout).toMatch(/right +cheap +0.333 \(0.1\d+ to 0.6\d+\) +-0.667 \(.*\), worse\n/);
  expect(stdout).toMatch(
    /8 rows got worse in cheap:\n +line 2, right 1 to 0\n +input: .*say 0.*\n +label: {"Word":"0"}\n.*\\u001b/,
  );
  expect(stdout).toContain("FAIL  right is 0.333 in cheap, and must be at least 0.9.");
  expect((await folder.graph("eval", "--markdown", "echo.eval.yaml")).stdout).toMatch(
    /^## echo.eval.yaml[\s\S]*\| 0 \| 12 \| \$0.00 \|/,
  );
  expect(asked).toHaveLength(24);
  await folder.graph("eval", "--no-cache");
  expect(asked).toHaveLength(48);
});

test("counts a row once however often it is repeated, and fails if the limits stop one", async () => {
  const { folder } = await project("repeat: 3", 4);
  folder.write(
    "echo.short.eval.yaml",
    `${folder.read("echo.eval.yaml")}\nlimits: { max_model_calls: 2 }\nvariants: { cheap: { model: small } }`,
  );
  const { code, json } = await folder.graph("eval", "--json", "--junit", "e.xml");
  expect([code, ...json.evaluations.map(({ ok }) => ok)]).toEqual([1, true, false]);
  expect(json.variants).toMatchObject([
    { rows: 4, modelCalls: 12, scores: { right: { low: expect.closeTo(0.025 ** (1 / 4)) } } },
    { file: "echo.short.eval.yaml", rows: 4, failed: 4, stopped: 4, modelCalls: 2 },
  ]);
  expect(folder.read("e.xml")).toContain('<error message="The limits stopped 4 rows of cheap');
});

test("spends nothing if any file has a mistake, and is not taken for a graph", async () => {
  const { folder, asked } = await project("");
  folder.write("echo.z.eval.yaml", folder.read("echo.eval.yaml").replace("row.word", "row.wrod"));
  const { code, stderr } = await folder.graph("eval", "--junit", "e.xml");
  expect([code, asked]).toEqual([2, []]);
  expect(stderr).toMatch(
    /echo.z.eval.yaml:3:38: error unknown-name: rows.csv has no column "wrod". Did you mean "Word"/,
  );
  expect(folder.read("e.xml")).toContain('errors="1"');
  expect((await folder.graph("eval", "echo.eval.yaml", "--junit", "rows.csv")).code).toBe(2);
  expect((await folder.graph("validate", "echo.eval.yaml")).stderr).toContain("This is an evaluation");
});

test("adds a run, whose row waits for its label", async () => {
  const { folder } = await project("", 1);
  await folder.graph("run", "echo", "-i", "say it", "--id", "bad");
  expect((await folder.graph("eval", "--add-run", "bad")).stdout).toMatch(
    /as line 3 of rows.csv.\nLeft empty .*: Word/,
  );
  expect(folder.read("rows.csv")).toBe("Text;Word\r\nsay 0;0\r\nsay it;\r\n");
  const { json, stderr } = await folder.graph("eval", "--json");
  expect(json).toMatchObject({ ok: true, variants: [{ rows: 1 }], evaluations: [{ unlabelled: 1 }] });
  expect(stderr).toContain("rows.csv:3:1: warning missing-label");
  expect((await folder.graph("erase", "--namespace", "default")).stderr).toMatch(
    /Evaluations are not erased.*delete \.graph.evaluations/,
  );
});

test("the example runs, with its models scripted", async () => {
  const folder = new Folder();
  await folder.shell(`cp ${EXAMPLES}/triage/* .`);
  const written = folder.read("triage.eval.yaml").replace(/.*judge.*\n/, "");
  folder.write("triage.eval.yaml", `${written}mock: { classify: "{{ row.queue }}", reply: Thanks. }\n`);
  const { code, json, stderr } = await folder.graph("eval", "--json");
  expect(code, stderr).toBe(0);
  expect(json.variants).toMatchObject([{ rows: 16, failed: 0, modelCalls: 0 }, { name: "cheap" }]);
});

test("lists the rows that made it miss what is required", async () => {
  const { folder } = await project("model: small\nrequire: { right: 0.9 }", 24);
  const { stdout } = await folder.graph("eval");
  expect(stdout).toMatch(/8 rows scored too low in default:\n +line 2, right 0\n.*say 0.*\n +label: /);
  expect(stdout).toMatch(/default +0.667 [\s\S]*FAIL {2}right is 0.667 /);
});

test("fails with no key for a model or a judge, though nothing is required", async () => {
  const { folder } = await project("variants: { now: {}, cheap: { model: small } }");
  const graph = JSON.parse(folder.read("echo.graph.yaml"));
  graph.models.small.api_key_env = "UNSET_KEY";
  folder.write("echo.graph.yaml", JSON.stringify(graph));
  const { code, stdout } = await folder.graph("eval", "--junit", "e.xml");
  expect(code).toBe(1);
  expect(stdout).toMatch(/12 rows failed in cheap:\n(.*\n){6} +and 10 more/);
  expect(stdout).toMatch(/FAIL {2}A model gave no answer in 12 runs of cheap.*UNSET_KEY/);
  expect(folder.read("e.xml")).toContain('errors="1"');

  folder.write("echo.eval.yaml", "eval: 1\ndata: rows.csv\nscores: { kind: { judge: Kind?, model: small } }");
  expect((await folder.graph("eval", "--json")).json).toMatchObject({
    ok: false,
    variants: [{ failed: 0, outages: { count: 12, ok: false } }],
  });
});
