import { cpSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commandsIn, EXAMPLES, Folder } from "./support.ts";

const mockOf = (name: string) => ["--mock", join(EXAMPLES, name, `${name}.mock.json`)];

const EXPECTED: Record<string, object> = {
  approval: { status: "paused", waiting: [{ tool: "refund", args: { amount: 120 } }] },
  "ask-documents": { ok: true, output: { sources: ["handbook/leave.md"] } },
  "build-pipeline": { ok: true, output: { bump: "minor" } },
  chat: { output: { turn: 1 } },
  "crash-safe": { ok: true, results: { fulfil: { charge: 1, parcel: 2 } } },
  "draft-critique": { ok: true, visits: { writer: 2, lesson: 1 } },
  "fix-until-green": { ok: true, visits: { coder: 2 }, results: { test: { code: 0 } } },
  research: { ok: true, usage: { modelCalls: 5 } },
  "review-diff": { status: "paused", waiting: [{ node: "approve" }], visits: { fix: 1, test: 2 } },
  "reviewer-loop": { ok: true, visits: { worker: 2, reviewer_fidelity: 2, synthesize: 2, send: 1 } },
  "summarize-documents": { ok: true, usage: { modelCalls: 4 } },
  "support-chat": { status: "paused", waiting: [{ node: "billing", tool: "refund" }] },
  "tool-agent": { ok: true, usage: { modelCalls: 3 } },
  triage: { output: { queue: "billing" }, usage: { modelCalls: 1 } },
};

test("every example validates with no warning", async () => {
  const names = readdirSync(EXAMPLES).filter(
    (name) =>
      !name.includes(".") && !["docker", "colony", "voice-assistant", "warranty-claim"].includes(name),
  );
  expect(names).toEqual(Object.keys(EXPECTED));
  expect(await new Folder().graph("validate", "--strict", ...names)).toMatchObject({ code: 0, stderr: "" });
});

test("every example passes its tests, which take every node and choice", async () => {
  const { code, json } = await new Folder().graph(
    "test",
    ...Object.keys(EXPECTED),
    "--min-coverage",
    "100",
    "--json",
  );
  expect(json.cases.filter(({ ok }) => !ok)).toEqual([]);
  expect(json).toMatchObject({ diagnostics: [], coverage: { percent: 100 } });
  expect([code, json.coverage.graphs.length]).toEqual([0, Object.keys(EXPECTED).length]);
});

test("every example runs by its listed command, from inside node_modules", { timeout: 90_000 }, async () => {
  const folder = new Folder({ "node_modules/toolkit/package.json": { type: "module" } });
  const installed = join(folder.path, "node_modules/toolkit");
  cpSync(join(import.meta.dirname, "../dist"), join(installed, "cli"), { recursive: true });
  symlinkSync(join(EXAMPLES, "../node_modules"), join(installed, "node_modules"));

  const commands = commandsIn((await folder.shell("node node_modules/toolkit/cli/main.js examples")).stdout);
  expect(commands).toHaveLength(Object.keys(EXPECTED).length);
  for (const [position, [name, expected]] of Object.entries(EXPECTED).entries()) {
    const { json } = await folder.shell(`${commands[position]} --json --trace ${name}.trace`);
    expect(json, name).toMatchObject(expected);
  }
  expect(folder.read("tool-agent.trace")).toContain('"cents": 9700');
});

test("an example can be printed, or copied and then run from the copy", async () => {
  const folder = new Folder();
  const source = readFileSync(join(EXAMPLES, "tool-agent/tool-agent.graph.yaml"), "utf8");
  expect((await folder.graph("examples", "tool-agent")).stdout).toBe(source);
  const [command] = commandsIn((await folder.graph("examples", "tool-agent", "--copy")).stdout);
  folder.write("tool-agent/shop.ts", folder.read("tool-agent/shop.ts").replace("2800", "100"));
  expect((await folder.shell(`${command} --stream events`)).stdout).toContain('{"cents":7000}');
  expect((await folder.graph("examples", "tool-agent", "--copy")).code).toBe(2);
});

test.each([[[]], [["--state", "kept.json"]]])(
  "reviewer-loop %j reviews its plan beside the work, and sends what it has after two revisions",
  async (flags) => {
    const verdicts = (...choices: string[]) => choices.map((choice) => ({ choice, reason: "So." }));
    const worker = ["one", "two", "three", "four"];
    const folder = new Folder({
      "fails.json": { worker, checks_pass: verdicts("fail") },
      "replans.json": { worker, plan_approved: verdicts("revise", "approve") },
    });
    const run = (mock: string) =>
      folder.graph("run", "reviewer-loop", "-i", "...", "--var", "key=value", "--mock", mock, ...flags);
    const failing = await run("fails.json");
    expect(failing).toMatchObject({ code: 0, stdout: expect.stringMatching(/^three\n/) });
    expect(failing.stderr).toMatch(/worker: started.*plan_reviewer: done/s);
    expect((await run("replans.json")).stdout).toMatch(/^two\n/);
  },
);

test("with --state, draft-critique gives the same draft, and keeps its lessons in graph_looper's file", async () => {
  const folder = new Folder();
  const run = (...flags: string[]) =>
    folder.graph("run", "draft-critique", "-i", "A note.", ...mockOf("draft-critique"), ...flags);
  expect((await run("--state")).stdout).toBe((await run()).stdout);
  const { stdout } = await run("--state", "--var", "tone=stern", "--stream", "events");
  expect(stdout).toMatch(/earlier jobs.*Give the date.*tone is stern/);
  expect(JSON.parse(folder.read(".graphloop/state.json"))).toMatchObject({
    "draft-critique": { _runs: 2, lessons: { length: 2 } },
  });
});

test.each([["--dry-run"], mockOf("reviewer-loop")])(
  "%s shows no vendor and no dollars as spent",
  async (...flags) => {
    const folder = new Folder();
    const run = await folder.graph("run", "reviewer-loop", "-i", "...", "--id", "r", "--json", ...flags);
    expect(run.stderr).toMatch(/mock calls, .* nothing spent/);
    expect(run.stderr).not.toMatch(/anthropic|\$/);
    expect(run.json.usage.isMock).toBe(true);
    const [timeline, cost] = (await folder.graph("runs", "show", "r")).stdout.split("\nCost\n");
    expect(timeline).not.toMatch(/anthropic|\$/);
    expect(cost).toContain("COST IF REAL");
    expect((await folder.graph("runs", "list")).stdout).toMatch(/ok \((dry|mock)\)/);
  },
);

test("draft-critique gives one run's lesson to the next", async () => {
  const folder = new Folder();
  const run = (...flags: string[]) =>
    folder.graph(
      "run",
      "draft-critique",
      "-i",
      "A note.",
      ...mockOf("draft-critique"),
      "--stream",
      "events",
      ...flags,
    );
  const lessonInPrompt = /"event":"prompt".*earlier jobs.*Give the date/;
  expect((await run()).stdout).not.toMatch(lessonInPrompt);
  expect((await run()).stdout).toMatch(lessonInPrompt);
  expect((await run("--namespace", "other")).stdout).not.toMatch(lessonInPrompt);
});

test("chat keeps its thread", async () => {
  const folder = new Folder();
  const turn = async () =>
    (await folder.graph("run", "chat", "-i", "Hi", "--thread", "t", ...mockOf("chat"))).json.turn;
  expect([await turn(), await turn()]).toEqual([1, 2]);
});

test("approval refunds only once it is allowed, and then asks for a sign-off", async () => {
  const folder = new Folder();
  const first = await folder.graph("run", "approval", "-i", "Broken.", ...mockOf("approval"));
  expect(first.stderr).toContain('"amount": 120');
  expect(first.stderr).not.toContain("Refunding");
  const second = await folder.shell(commandsIn(first.stderr)[0] ?? "");
  expect(second).toMatchObject({ code: 3, stderr: expect.stringContaining("Refunding $120") });
  expect((await folder.shell(commandsIn(second.stderr)[0] ?? "")).json.reply).toContain("1042");
});

test("crash-safe charges and ships once, though it is killed", async () => {
  const folder = new Folder();
  const mock = mockOf("crash-safe");
  expect(
    (await folder.graph("run", "crash-safe", "-i", "A-1", "--id", "r", "--var", "crash=true", ...mock)).code,
  ).toBeNull();
  const { code, stderr } = await folder.graph("resume", "r", ...mock);
  expect([code, stderr.includes("Charging"), stderr.includes("Shipping")]).toEqual([0, false, true]);
  expect(folder.read("ledger.jsonl").match(/(?<="action":")\w+/g)).toEqual(["charge", "ship"]);
});
