import { rmSync, writeFileSync } from "node:fs";
import { parseDocument } from "@graph/spec";
import { expect, it } from "vitest";
import { openDesigner } from "./designing.ts";

const LONG = { timeout: 120_000 };
const GRAPH = `graph: 1
description: First
input: { task: string }
limits: { max_cost: 1 }
nodes:
  a:
    type: transform
    value: Start
    next: b
  b:
    type: transform
    value: Middle
`;
const parsed = (text: string) => parseDocument(text, "graph").document?.value;

it("announces a change from disk, and neither undo nor redo takes it back", LONG, async () => {
  const { user } = await openDesigner("g.graph.yaml", GRAPH);
  await user.node("b").click();
  await user.button("Delete node").click();
  await user.save();
  await user.field("Name").fill("Mine");
  await user.button("Undo").click();
  await user.changeOnDisk((text) => `${text.replace("First", "Theirs")}# theirs\n`);
  await user.sees(/^The file changed on disk, and/);

  await user.button("Redo").click();
  expect(await user.field("Name").inputValue()).toBe("Mine");
  await user.button("Undo").click();
  await user.button("Undo").click();
  expect(await user.button("Undo").isDisabled()).toBe(true);
  await user.save();
  expect(user.onDisk).toBe(`${GRAPH.replace("First", "Theirs")}# theirs\n`);
});

it("asks before it saves an undo that conflicts with a change from disk", LONG, async () => {
  const { user } = await openDesigner("g.graph.yaml", GRAPH);
  await user.field("Description").fill("Second");
  await user.save();
  await user.changeOnDisk((text) => text.replace("Second", "Theirs"));
  await user.sees(/^The file changed on disk, and/);
  await user.button("Undo").click();
  await user.sees(/Saving will ask which to keep/);
  await user.button("Save").click();
  await user.button("Load from disk").click();
  await user.sees("Saved");
  expect(user.onDisk).toContain("Theirs");
});

it("saves nothing while a field is in error, wherever the selection has gone", LONG, async () => {
  const { user, page, checkAccessibility } = await openDesigner("g.graph.yaml", GRAPH);
  for (const typed of ["$2", "8,000", "0,5"]) {
    await user.field("Max cost").clear();
    await user.field("Max cost").pressSequentially(typed, { delay: 180 });
    await page.keyboard.press("ControlOrMeta+s");
    await user.sees(/^Not saved. Max cost/);
    await user.sees("limits: { max_cost: 1 }");
  }
  await user.node("a").click();
  await user.field("Value").fill("Other");
  await user.button("Activate").click();
  await user.isIn("Max cost");
  expect([await user.field("Max cost").inputValue(), user.onDisk]).toEqual(["0,5", GRAPH]);
  await checkAccessibility();
  await user.field("Max cost").fill("0.5");

  await user.node("a").click();
  await user.field("Node id").fill("b");
  await page.keyboard.press("ControlOrMeta+s");
  await user.sees(/^Not saved. Node id/);
  await user.field("Node id").press("Escape");
  await user.save();
  expect(user.onDisk).toBe(GRAPH.replace("max_cost: 1", "max_cost: 0.5").replace("Start", "Other"));
});

it("keeps text as text, in values, rules and names", LONG, async () => {
  const texts = [
    "[Approved] {{ previous }}",
    "[Approved]",
    "1.10",
    "007",
    "no",
    "null",
    "1e3",
    "a: b",
    "# x",
    '"q"',
  ];
  const vars = texts.map((_, at) => `v${at}: ""`).join(", ");
  const gate = "{ type: gate, rules: [{ equals: x, choice: y }], default: y, next: { y: [] } }";
  const { user } = await openDesigner(
    "g.graph.yaml",
    `graph: 1\nvars: { ${vars}, n: "" }\nnodes:\n  g: ${gate}\n`,
  );
  for (const [at, text] of texts.entries()) await user.field(`Value of v${at}`).fill(text);
  await user.field("Value of n").fill("42");
  await user.sees(/^This is a number/);
  await user.name("Name of variable 1", "1.10");
  await user.node("g").click();
  await user.field("Value").fill("1.10");
  await user.name("Name of choice 1", "007");
  await user.save();
  expect(parsed(user.onDisk)).toMatchObject({
    vars: { ...Object.fromEntries(texts.map((text, at) => [at ? `v${at}` : "1.10", text])), n: 42 },
    nodes: { g: { rules: [{ equals: "1.10", choice: "007" }], default: "007", next: { "007": [] } } },
  });
  await user.button("Back to the graph's settings").click();
  await user.button("Make it text").click();
  await user.save();
  expect(parsed(user.onDisk)).toMatchObject({ vars: { n: "42" } });
});

it(
  "applies Loop Designer's JSON before it saves, and runs nothing while that JSON is wrong",
  LONG,
  async () => {
    const text = JSON.stringify({
      name: "Mine",
      budget: 40,
      nodes: { act: { primitive: "research", config: {} } },
      edges: [],
    });
    const { user } = await openDesigner("loop.json", text);
    await user.node("act").click();
    await user.field("Config (JSON)").fill('{"task": "Say it."}');
    await user.save();
    expect(JSON.parse(user.onDisk).nodes.act.config).toEqual({ task: "Say it." });

    await user.field("Config (JSON)").fill('{"task": "Half');
    await user.name("Node id", "say");
    await user.field("Goal").fill("Go");
    await user.button("Save + activate + run").click();
    await user.sees(/^Not saved. Config/);
    expect(await user.field("Config (JSON)").inputValue()).toBe('{"task": "Half');
    expect(await user.button("Activate").count()).toBe(1);
  },
);

it("keeps a list or a map whose last entry goes, where empty is not the default", LONG, async () => {
  const text = `graph: 1
input: { id: string }
tools: { t: {} }
defaults: { tools: [t] }
nodes:
  a: { type: agent, prompt: Hi, tools: [t] }
`;
  const { user } = await openDesigner("g.graph.yaml", text);
  await user.button("Remove field id").click();
  await user.node("a").click();
  await user.button("Remove t").click();
  await user.save();
  expect(user.onDisk).toBe(text.replace("{ id: string }", "{}").replace("Hi, tools: [t]", "Hi, tools: []"));
  await user.button("Use the default tools").click();
  await user.save();
  expect(user.onDisk).toContain("prompt: Hi }");
});

it("says which nodes an edit at an anchor changes, and can confine it", LONG, async () => {
  const text = `graph: 1
start: [a, b]
nodes:
  a: &base
    type: agent
    prompt: Shared
    system: Terse
  b: { <<: *base, title: b }
`;
  const { user, checkAccessibility } = await openDesigner("g.graph.yaml", text);
  await user.node("a").click();
  await user.field("System").clear();
  await user.field("Prompt").click();
  await user.sees("This also changed b, through a YAML anchor.");
  await user.field("Prompt").fill("Own");
  await user.sees("prompt: Own");
  await checkAccessibility();
  await user.button("Change only this one").click();
  await user.save();
  expect(parsed(user.onDisk)).toMatchObject({ nodes: { a: { prompt: "Own" }, b: { prompt: "Shared" } } });
  await user.button("Delete node").click();
  await user.sees(/^That held &base/);
});

it("keeps an unsaved design through Back, a reload and a sign-in, and notices the disk", LONG, async () => {
  const { user, page, token, expectConsoleError } = await openDesigner("g.graph.yaml", GRAPH);
  expectConsoleError(/40[149]/);
  await user.field("Max cost").fill("$2");
  await user.node("a").click();
  await user.field("Node id").fill("first");
  await page.locator(".react-flow__pane").click({ position: { x: 10, y: 300 } });
  await user.node("first").waitFor();
  await page.getByRole("link", { name: "Run", exact: true }).click();
  await user.sees("Runs without your unsaved changes");
  await page.goBack();
  await user.sees("Your unsaved changes are back.");

  writeFileSync(user.file, GRAPH.replace("First", "Theirs"));
  await page.reload();
  await user.sees(/with your unsaved changes\.$/);

  await page.route("**/api/catalog", (route) => route.fulfill({ status: 401, json: {} }), { times: 1 });
  await user.changeOnDisk((text) => text);
  await page.getByLabel(/token/i).fill(token as string);
  await page.keyboard.press("Enter");
  await user.node("first").waitFor();
  expect(await user.field("Max cost").inputValue()).toBe("$2");

  await user.field("Max cost").fill("2");
  rmSync(user.file);
  await page.reload();
  await user.sees(/^The file was deleted on disk/);
  await user.button("Save").click();
  await user.button("Save it again").click();
  await user.sees("Saved");
  expect(user.onDisk).toBe(
    GRAPH.replace("First", "Theirs").replace("cost: 1", "cost: 2").replace("  a:", "  first:"),
  );
});

it("marks unsaved changes in the list, and deletes them with their graph", LONG, async () => {
  const { user, page } = await openDesigner("g.graph.yaml", GRAPH);
  const dialog = page.getByRole("dialog");
  await user.field("Name").fill("Mine");
  await page.getByRole("link", { name: "Graphs" }).first().click();
  await page.getByRole("listitem", { name: "g.graph.yaml" }).getByText("Unsaved").waitFor();
  await user.button("Delete").click();
  await user.sees("Your unsaved changes go with it.");
  await dialog.getByRole("button", { name: "Delete" }).click();
  await user.sees("No graphs in this folder");
  await user.button("New graph").click();
  await user.field("Name").fill("g");
  await user.button("Create").click();
  await user.sees("Saved");
  expect(await user.field("Name").inputValue()).toBe("");
});
