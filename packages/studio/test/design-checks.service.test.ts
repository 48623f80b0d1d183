import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { openDesigner } from "./designing.ts";

const LONG = { timeout: 120_000 };

it("wires the choices that have names, and moves the start", LONG, async () => {
  const text = `graph: 1
nodes:
  ask: { type: human, prompt: Send?, next: { yes: [], no: kept } }
  kept: { type: output, value: Kept }
`;
  const { user } = await openDesigner("g.graph.yaml", text);
  await user.problem(/"ask" chooses "yes", no output/).click();
  await user.isIn("Leads to");
  await user.name("Name of choice 1", "x-ray");
  await user.add("output");
  await user.wire("ask", "output_1");
  await user.add("human");
  await user.wire("human_1", "ask");
  await user.wire("(start)", "human_1");
  await user.sees("No problems");
  await user.save();
  expect(user.onDisk).toContain("next: { x-ray: output_1, no: kept }");
  expect(user.onDisk).toContain("start: human_1\n");
});

it("says what Save would refuse while it is typed, and lets a rename through", LONG, async () => {
  const text = readFileSync(
    new URL("../../../examples/review-diff/review-diff.graph.yaml", import.meta.url),
    "utf8",
  );
  const { user, page } = await openDesigner("review.graph.yaml", text);
  const select = (id: string) => page.locator(`.react-flow__node[data-id="${id}"]`).press("Enter");
  await select("message");
  await user.name("Node id", "subject");
  await user.save();
  expect(user.onDisk).toContain('stdin: "{{ results.subject }}"');

  await select("test");
  await user.field("Command").fill("npm\nrun\ntest");
  await user.problem(/the node "test" runs a command/).waitFor();
  await user.sees("1 error: cannot be saved");
});

it("says who uses a child graph, and who reads a node that is deleted", LONG, async () => {
  const child = `graph: 1
input: { topic: string }
nodes:
  a: { type: transform, value: x, next: b }
  b: { type: output, value: "{{ results.a }}" }
`;
  const parent = "graph: 1\nnodes:\n  c: { type: graph, file: child.graph.yaml, with: { topic: x } }\n";
  const { user } = await openDesigner("child.graph.yaml", child, { files: { "parent.graph.yaml": parent } });
  await user.sees("Used by parent.graph.yaml");
  await user.button("Remove field topic").click();
  await user.problem(/This would break parent.graph.yaml/).waitFor();
  await user.node("a").click();
  await user.button("Delete node").click();
  await user.sees("The result of a is still read by b.");
});

it("goes from a problem to its field, and from a loop's edge to its bound", LONG, async () => {
  const text = `graph: 1
limits: { max_steps: 0 }
nodes:
  write: { type: agent, next: judge }
  judge: { type: human, prompt: Good?, colour: red, next: { no: write, yes: [] } }
`;
  const { user, checkAccessibility } = await openDesigner("g.graph.yaml", text);
  for (const [problem, field] of [
    [/max_steps/, "Max steps"],
    [/needs.*"prompt"/, "Prompt"],
    [/may never end/, "On exhausted"],
    [/colour/, "Source"],
  ] as const) {
    await user.problem(problem).click();
    await user.isIn(field);
  }
  await user.edge("write", "judge").locator(".arrow").click();
  await user.field("Max visits").fill("5");
  await user.field("On exhausted").selectOption("yes");
  await user.problem(/may never end/).waitFor({ state: "detached" });
  await user.edge("judge", "write").dispatchEvent("click");
  await user.sees("judge → write");
  expect(await user.field("Max visits").inputValue()).toBe("5");
  await checkAccessibility();
});

it("leaves a saved end alone if it can, and renames a choice in its place", LONG, async () => {
  const text = `graph: 1
vars: { version: 1.10 }
nodes:
  ask:
    type: human
    prompt: "{{ vars.version }}"
    next:
      stop: [] # on purpose
      go: a # the usual way
  a: { type: human, prompt: A }
`;
  const { user } = await openDesigner("g.graph.yaml", text);
  await user.button("Make it text").click();
  await user.node("ask").click();
  await user.button("Add choice").click();
  await user.add("human");
  await user.wire("ask", "human_1");
  await user.add("human");
  await user.wire("ask", "human_2");
  await user.button("Make a new choice instead").click();
  await user.name("Name of choice 1", "0");
  await user.save();
  expect(user.onDisk).toContain('version: "1.10"');
  expect(user.onDisk).toContain(`
      "0": [] # on purpose
      go: a # the usual way
      choice_1: human_1
      human_2: human_2
`);
  await user.add("command");
  await user.sees(/^Studio may not add this: a command node/);
});
