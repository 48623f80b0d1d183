import { writeFileSync } from "node:fs";
import { expect, it } from "vitest";
import { openDesigner } from "./designing.ts";
import { seeStatus, startRun } from "./steps.ts";

const LONG = { timeout: 120_000 };

it("builds a graph from nothing, and saves it once it is valid", LONG, async () => {
  const empty = "graph: 1\nnodes: {}\n";
  const { user, page, checkAccessibility } = await openDesigner("new.graph.yaml", empty);
  await user.sees("No nodes yet");
  await user.field("Default model").fill("anthropic/claude-haiku-4-5");
  await user.add("agent");
  await user.field("Prompt").fill("Write about {{ input.task }}");
  await user.add("gate");
  await user.add("output");
  await user.field("Value").fill("{{ results.agent_1 }}");
  await page.locator('[data-node="output_1"][data-problem="error"]').waitFor();

  await user.wire("agent_1", "gate_1");
  await user.wire("gate_1", "output_1");
  await user.wire("gate_1", "agent_1");
  expect(await user.edge("gate_1", "agent_1").getAttribute("class")).toContain("loop");
  await user.sees("1 error: cannot be saved");
  await page.locator(".cm-lint-marker-error").waitFor();
  await user.button("Save").click();
  await user.sees(/^Not saved/);
  expect(user.onDisk).toBe(empty);
  await checkAccessibility();

  await user.field("On exhausted").selectOption("output_1");
  await user.name("Name of choice 1", "ship");
  await user.name("Name of choice 2", "revise");
  expect(await user.field("On exhausted").locator("option").allTextContents()).toEqual([
    "None",
    "ship",
    "revise",
  ]);
  await user.node("agent_1").click();
  await user.name("Node id", "writer");
  await user.sees("No problems");
  await user.sees(/^\d+ model calls/);
  await user.save();
  expect(user.onDisk).toBe(`graph: 1
nodes:
  writer:
    type: agent
    prompt: "Write about {{ input.task }}"
    next: gate_1
  gate_1:
    type: gate
    prompt: "{{ previous }}"
    next:
      ship: output_1
      revise: writer
    on_exhausted: ship
  output_1:
    type: output
    value: "{{ results.writer }}"
defaults:
  model: anthropic/claude-haiku-4-5
`);
});

const KEPT = `\uFEFF# Résumé 字
graph: 1
x-ask: &ask { type: agent, max_tokens: 100 }
nodes:
  first:
    <<: *ask
    prompt: Start   # keep me
    next: second

  second:
    <<: *ask
    prompt_file: ask.md
`.replaceAll("\n", "\r\n");
const BESIDE = { files: { "ask.md": "{{ previous }}", "other.md": "{{ results.nobody }}" } };

it("changes only what was changed, from a form, the source or the keyboard", LONG, async () => {
  const { user, page } = await openDesigner("my flow.graph.yaml", KEPT, BESIDE);
  await user.node("first").click();
  await user.field("Prompt").clear();
  await user.field("Prompt").pressSequentially("Begin", { delay: 200 });
  await user.save();
  expect(user.onDisk).toBe(KEPT.replace("Start", "Begin"));

  await page.locator(".cm-line", { hasText: "next: second" }).click();
  await page.keyboard.press("End");
  await page.keyboard.insertText("\n    title: Opening");
  await user.node("first").getByText("Opening").waitFor();
  await user.save();
  const titled = KEPT.replace("Start", "Begin").replace("next: second", "next: second\r\n    title: Opening");
  expect(user.onDisk).toBe(titled);

  await page.keyboard.insertText(": [");
  await user.sees(/^The source has an error/);
  await page.keyboard.press("ControlOrMeta+z");
  await user.sees("Saved");

  await page.getByRole("button", { name: /^Opening/ }).focus();
  await page.keyboard.press("ArrowDown");
  await user.field("Prompt file").fill("other.md");
  await page.locator('[data-node="second"][data-problem="error"]').waitFor();
  await page.getByRole("button", { name: /^second agent/ }).press("Delete");
  await user.node("second").waitFor({ state: "detached" });
  await user.sees("No problems");
  await page.keyboard.press("ControlOrMeta+z");
  await user.edge("first", "second").waitFor({ state: "attached" });
  await page.keyboard.press("ControlOrMeta+Shift+z");
  await user.save();
  expect(user.onDisk).toBe(`${titled.slice(0, titled.indexOf("    next"))}    title: Opening\r\n`);
});

it("asks before it overwrites a file that has changed on disk", LONG, async () => {
  const { user, expectConsoleError } = await openDesigner("a.graph.yaml", KEPT, BESIDE);
  expectConsoleError(/409/);
  await user.node("first").click();
  await user.field("Prompt").fill("Mine");
  writeFileSync(user.file, KEPT.replace("Start", "Theirs"));
  await user.button("Save").click();
  await user.button("Load from disk").click();
  await user.sees("Saved");
  expect(await user.field("Prompt").inputValue()).toBe("Theirs");
  expect(user.onDisk).toContain("Theirs");

  await user.button("Undo").click();
  writeFileSync(user.file, KEPT.replace("Start", "Again"));
  await user.button("Save").click();
  await user.button("Overwrite").click();
  await user.sees("Saved");
  expect(user.onDisk).toBe(KEPT.replace("Start", "Mine"));
});

it("has a form for every type of node", LONG, async () => {
  const { user, checkAccessibility } = await openDesigner("a.graph.yaml", "graph: 1\nnodes: {}\n");
  const fields = {
    human: "Prompt",
    tool: "Tool",
    code: "Function",
    command: "Command",
    transform: "Value",
    graph: "File",
    map: "Over",
  };
  for (const [kind, label] of Object.entries(fields)) {
    await user.add(kind);
    await user.field(label).fill(`for-${kind}`);
    await user.node(`${kind}_1`).getByText(`for-${kind}`).waitFor({ state: "attached" });
  }
  await user.field("Type").selectOption("transform");
  await user.node("map_1").getByText("map · each transform").waitFor();
  await user.wire("map_1", "human_1", "failure");
  await user.page.getByText("More settings").last().click();
  await checkAccessibility();
});

it("gives another format a diagram and the source", LONG, async () => {
  const text =
    "name: old\nnodes:\n  - { id: ask, type: input }\n  - { id: tell, type: output }\nedges:\n  - { from: ask, to: tell }\n";
  const { user, page } = await openDesigner("old.yaml", text);
  await user.edge("ask", "tell").waitFor({ state: "attached" });
  expect(await page.getByRole("region", { name: "Palette" }).count()).toBe(0);
  await user.field("Source").fill(text.replaceAll("tell", "reply"));
  await user.node("reply").waitFor();
  await user.save();
  expect(user.onDisk).toBe(text.replaceAll("tell", "reply"));
});

it("starts a Loop Designer graph on a blank canvas, and shows its dry run as unpaid", LONG, async () => {
  const { user, page } = await openDesigner("other.graph.yaml", "graph: 1\nnodes: { a: { type: output } }\n");
  await page.goto(page.url().replace(/#.*/, "#/"));
  await user.button("New graph").click();
  await page.getByRole("dialog").getByLabel("Name").fill("hello");
  await page.getByLabel("An empty Loop Designer document").check();
  await user.button("Create").click();
  await user.add("prompt");
  await user.add("act");
  await user.wire("prompt_1", "act_1");
  await user.save();
  await user.button("Activate").click();
  await user.sees("Active");
  await page.getByRole("navigation", { name: "View" }).getByRole("link", { name: "Run" }).click();
  await startRun(page, { message: "Why?" }, "Dry");
  await seeStatus(page, "Succeeded");
  await user.node("act_1").click();
  await user.sees("placeholder · nothing spent");
});

it("builds, activates and runs a Loop Designer graph", LONG, async () => {
  const { user, page, url, token, checkAccessibility } = await openDesigner(
    "mine.json",
    '{\n  "nodes": {},\n  "edges": []\n}\n',
  );
  const headers = { authorization: `Bearer ${token}` };
  await fetch(`${url}api/components/activate`, { method: "POST", headers, body: '{"preset":"offline"}' });
  await user.field("Name").fill("Mine");
  await user.field("Budget").fill("40");
  await user.field("Max parallel").fill("2");
  await user.add("prompt");
  await user.add("act");
  await user.field("Config (JSON)").fill('{"task": "Say it briefly."}');
  await user.button("Apply config").click();
  await user.field("On failure").selectOption("retry(2)");
  await user.add("critic");
  await user.wire("prompt_1", "act_1");
  await user.wire("act_1", "critic_1");
  await user.wire("critic_1", "act_1", "repeat");
  await user.field("Max passes").fill("3");
  await user.save();
  expect(JSON.parse(user.onDisk)).toMatchObject({
    ...{ name: "Mine", budget: 40, max_parallel: 2 },
    nodes: { act_1: { config: { task: "Say it briefly." }, on_failure: "retry(2)" } },
    edges: [
      { type: "data" },
      { type: "data" },
      { from: "critic_1", to: "act_1", type: "control", max_passes: 3 },
    ],
  });
  await user.button("Activate").click();
  await user.sees("Active");

  // The critic would need a model, so a pinned route takes its place.
  await user.node("critic_1").click();
  await user.button("Delete node").click();
  await user.edge("prompt_1", "act_1").locator(".arrow").click();
  await user.button("Delete edge").click();
  await user.add("parallel");
  const branch = { name: "only", graph: { nodes: { look: { primitive: "research" } } } };
  await user.field("Inline branches (JSON)").fill(JSON.stringify([branch]));
  await user.button("Apply branches").click();
  await user.add("route");
  await user.wire("prompt_1", "route_1");
  await user.wire("route_1", "act_1");
  await user.field("Next").selectOption("parallel_1");
  await user.field("Decider").selectOption("manual");
  await user.field("Fallback").selectOption("act_1");
  await user.field("act_1").fill("For short answers");
  await user.node("act_1").click();
  await user.name("Node id", "say");

  await user.field("Goal").fill("Why tides?");
  await user.button("Save + activate + run").click();
  await user.sees("ECHO[say]: Say it briefly.");
  const { nodes } = JSON.parse(user.onDisk);
  expect(nodes.parallel_1.branches).toEqual([branch]);
  expect(nodes.route_1.config).toEqual({
    ...{ decider: "manual", pinned: "say", fallback: "say" },
    options: { say: "For short answers", parallel_1: "Go on to parallel_1" },
  });
  expect(await user.node("parallel_1").getAttribute("data-status")).toBe("skipped");
  const record = page.getByRole("region", { name: "Run record" });
  await record.locator("summary", { hasText: "result say" }).click();
  await record.getByText("ECHO[say]: Say it briefly.").waitFor();
  await checkAccessibility();
});

it("edits a node's examples, one a line", LONG, async () => {
  const text = `graph: 1
nodes:
  sort:
    type: agent
    prompt: "{{ input.task }}"
    output: { size: small|large }
    examples:
      - prompt: An ant # The first.
        answer: { size: small }
`;
  const { user } = await openDesigner("sort.graph.yaml", text);
  await user.node("sort").click();
  const first = await user.field("Examples").inputValue();
  expect(first).toBe("{ prompt: An ant, answer: { size: small } }");
  await user.field("Examples").fill(`${first}\n{ prompt: A whale, answer: { size: large } }`);
  await user.save();
  expect(user.onDisk).toBe(`${text}      - prompt: A whale\n        answer:\n          size: large\n`);
});
