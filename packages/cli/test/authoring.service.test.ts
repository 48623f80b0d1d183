import { join } from "node:path";
import { expect, test } from "vitest";
import { commandsIn, Folder } from "./support.ts";

const MISSPELT = "graph: 1\nnodes:\n  a:\n    type: agent\n    prompt: Hi\n    nxt: []\n";

test("init writes a starter whose schema exists and whose commands work, and never overwrites", async () => {
  const folder = new Folder();
  const [validate, tests = "", mock, real = ""] = commandsIn(
    (await folder.graph("init", "flows/my flow")).stdout,
  );
  const source = folder.read("flows/my flow.graph.yaml");
  const schema = /^# yaml-language-server: \$schema=(.*)/.exec(source)?.[1] ?? "";
  expect(JSON.parse(folder.read(join("flows", schema)))).toHaveProperty("$schema");
  expect((await folder.shell(`${validate} --strict`)).stdout).toMatch(
    /: valid\n[\s\S]*retry → answer[\s\S]*loop at answer/,
  );
  expect((await folder.shell(tests)).stdout).toMatch(/100%[\s\S]*3 passed/);
  expect((await folder.shell(`${mock} --json`)).json).toMatchObject({ ok: true, visits: { answer: 2 } });
  expect(await folder.shell(real)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("ANTHROPIC_API_KEY"),
  });

  folder.write("flows/my flow.graph.yaml", "mine");
  expect((await folder.graph("init", "flows/my flow")).code).toBe(2);
  expect(folder.read("flows/my flow.graph.yaml")).toBe("mine");
});

test("init --plugin names the package by convention, and refuses a bad name or a taken folder", async () => {
  const folder = new Folder();
  const init = (name: string) => folder.graph("init", "--plugin", "tool", name, "--json");
  expect((await init("@me/units")).json).toMatchObject({ name: "@me/graph-tool-units" });
  expect(JSON.parse(folder.read("units/package.json"))).toMatchObject({
    keywords: ["graph-plugin", "graph-tool"],
    peerDependenciesMeta: { "@graph/runtime": { optional: true } },
  });
  expect(folder.read("units/example.graph.yaml")).toContain('plugin: "@me/graph-tool-units"');
  expect((await Promise.all(["units", "My Units"].map(init))).map(({ code }) => code)).toEqual([2, 2]);
});

test("validate points at a mistake, as text or JSON, for one file or several", async () => {
  const folder = new Folder({ "bad.yaml": MISSPELT });
  expect(await folder.graph("validate", "bad.yaml")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("^^^"),
  });
  const diagnostic = { code: "unknown-key", severity: "error", file: "bad.yaml", line: 6, column: 5 };
  expect((await folder.graph("validate", "bad.yaml", "--json")).json).toEqual({
    valid: false,
    diagnostics: [{ ...diagnostic, message: expect.stringContaining('"next"') }],
    bounds: null,
  });
  expect((await folder.graph("validate", "gone.yaml", "chat", "--json")).json).toMatchObject([
    { file: "gone.yaml", valid: false, diagnostics: [{ code: "missing-file" }] },
    { file: "chat", valid: true, diagnostics: [] },
  ]);
});

test("validate gives the worst case, or the key that would settle it", async () => {
  const folder = new Folder({
    "open.yaml": 'graph: 1\nnodes: { ask: { type: agent, prompt: "{{ input.task }}" } }',
  });
  const { stdout } = await folder.graph("validate", "open.yaml", "triage", "--strict", "-v");
  expect(stdout).toMatch(
    /tokens +unknown.*ask has a prompt of any size. Set "max_input_chars".*ask names no model/s,
  );
  expect(stdout).toMatch(/triage: valid.*cost +\$\d.*classify +gate +≤ 1 visit/s);
  expect((await folder.graph("validate", "open.yaml", "--json")).json.bounds).toMatchObject({
    visits: { ask: 1 },
    modelCalls: 1,
    tokens: null,
    cost: null,
  });
});

test("validate says why a bound is far above what a run will cost", async () => {
  const source = (prompt: string, limits = "{}") =>
    `graph: 1\nlimits: ${limits}\nnodes: { ask: { type: agent, model: anthropic/claude-haiku-4-5, prompt: "${prompt}" } }`;
  const folder = new Folder({
    "open.yaml": source("{{ input.task }}"),
    "capped.yaml": source("Hi", "{ max_cost: 0.1 }"),
  });
  expect((await folder.graph("validate", "open.yaml", "capped.yaml")).stdout).toMatch(
    /Nothing limits the input of ask, .*Set limits.max_cost.*capped.yaml.*its limit of \$0.1000/s,
  );
});

test("--version prints the version, and an unknown command exits 2", async () => {
  const folder = new Folder();
  expect((await folder.graph("--version")).stdout).toMatch(/^\d+\.\d+\.\d+/);
  expect(await folder.graph("rnu")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Did you mean"),
  });
});
