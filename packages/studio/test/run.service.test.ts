import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openStudio } from "./harness.ts";
import { HELD_GRAPH, heldProvider } from "./held-provider.ts";
import { button, node, region, see, seeStatus, startRun } from "./steps.ts";

const runView = (name: string): string => `#/graphs/${name}.graph.yaml/run`;

test("a run is watched as it streams, through a reload, and another is cancelled", async () => {
  const { provider, release } = heldProvider("The **tide** comes", " and goes.");
  const { page, checkAccessibility } = await openStudio({
    files: { "a.graph.yaml": HELD_GRAPH },
    providers: [provider],
    route: runView("a"),
  });
  await startRun(page, {});
  await see(page, "This is required.");
  await startRun(page, { topic: "the sea" });
  await node(page, "write", "running").waitFor();
  await see(region(page, "Run summary"), /^The tide comes$/);
  await checkAccessibility();

  await page.reload();
  await see(region(page, "Run summary"), /^The tide comes$/);
  release();
  await seeStatus(page, "Succeeded");
  await node(page, "write", "done").click();
  const details = region(page, "Node details");
  for (const text of ["Write about the sea", "The tide comes and goes.", "1,500", "$0.0070"])
    await see(details, text);
  await checkAccessibility();

  await startRun(page, { topic: "the moon" });
  await node(page, "write", "running").waitFor();
  await button(page, "Cancel run").click();
  await button(page.getByRole("dialog"), "Cancel run").click();
  await seeStatus(page, "Cancelled");
  await see(region(page, "Timeline"), "Stopped");
  await region(page, "History")
    .getByRole("link", { name: /Succeeded/ })
    .click();
  await see(region(page, "Run summary"), "the sea");
});

test("a tool call and a question are answered in the inbox", async () => {
  const { page, checkAccessibility } = await openStudio({
    examples: ["approval"],
    route: runView("approval"),
  });
  await startRun(page, { complaint: "It arrived broken." }, "Mock");
  await node(page, "support", "waiting").waitFor();
  await page.getByRole("link", { name: "Inbox 1" }).click();
  const card = page.getByRole("article");
  for (const text of ["refund", "1042", "120"]) await see(card, text);
  await checkAccessibility();
  await button(card, "approve").click();
  await card.getByLabel("postscript").fill("With our apologies.");
  await button(card, "send").click();
  await see(page, "Nothing is waiting for you");

  await page.getByRole("link", { name: "Runs" }).click();
  await page.getByRole("link", { name: /Succeeded approval/ }).click();
  await see(region(page, "Run summary"), "With our apologies.");
  await region(page, "Timeline")
    .getByRole("button", { name: /support/ })
    .click();
  for (const text of ["Tool call", '"amount": 120', "Tool result"])
    await see(region(page, "Node details"), text);
});

test("a failure names its node, and a fork goes on with the mended file", async () => {
  const graph = (end: string): string => `graph: 1
input: { n: integer, loud?: boolean, tags?: [string] }
nodes:
  double: { type: transform, value: "{{ input.n * 2 }}", next: end }
  end: { type: output, ${end} }
`;
  const { page, dir, checkAccessibility, expectConsoleError } = await openStudio({
    files: { "a.graph.yaml": graph("fail: Out of stock.") },
    route: runView("a"),
  });
  const n = page.getByLabel("n", { exact: true });
  await n.fill("1.5");
  expectConsoleError(/400.*api\/runs/);
  await startRun(page, { tags: "red\nblå" });
  await see(page.getByRole("alert"), "does not fit");
  await n.fill("21");
  await page.getByLabel("loud").selectOption("No");
  await startRun(page, {});
  await seeStatus(page, "Failed");
  await see(page.getByRole("alert"), "Out of stock.");
  await checkAccessibility();

  writeFileSync(
    join(dir, "a.graph.yaml"),
    graph('value: "{{ results.double }} {{ input.tags[1] }} {{ input.loud }}"'),
  );
  await node(page, "end", "failed").click();
  await button(page, "Fork").click();
  await button(page.getByRole("dialog"), "Fork").click();
  await seeStatus(page, "Succeeded");
  await see(region(page, "Run summary"), "42 blå false");
});

test("a loop's visits are counted, and a failed run is resumed", async () => {
  const files = {
    "a.graph.yaml": `graph: 1
defaults: { model: anthropic/claude-haiku-4-5 }
nodes:
  write: { type: agent, prompt: Write, next: judge }
  judge: { type: gate, prompt: Good?, max_visits: 3, on_exhausted: ship, next: { again: write, ship: done } }
  done: { type: output, value: "{{ results.write }}" }
`,
    "a.mock.json": JSON.stringify({
      write: ["First", { $error: "No ink" }, "Second"],
      judge: ["again", "ship"],
    }),
  };
  const { page } = await openStudio({ files, route: runView("a") });
  await startRun(page, { task: "A slogan" });
  await see(page.getByRole("alert"), "No ink");
  await button(page, "Resume").click();
  await seeStatus(page, "Succeeded");
  await node(page, "done", "done").waitFor();
  expect(await node(page, "judge").textContent()).toContain("2");
  await node(page, "write").click();
  await see(region(page, "Node details"), "Second");
  await page.getByLabel("Visit", { exact: true }).selectOption("write, visit 1");
  await see(region(page, "Node details"), "First");
});

test("model output cannot be markup, run a script or load anything", async () => {
  const reply = [
    "# Title &amp; `a < b`",
    '<img src="x.png" onerror="document.title = 1"><script>document.title = 1</script>',
    "[bad](javascript:document.title=1) [local](api/files) [good](https://example.org/a) ![pixel](x.png)",
    "| a |\n|---|\n| *b* |",
  ].join("\n\n");
  const files = { "a.graph.yaml": HELD_GRAPH, "a.mock.json": JSON.stringify({ write: reply }) };
  const { page } = await openStudio({ files, route: runView("a") });
  await startRun(page, { topic: "x" });
  await seeStatus(page, "Succeeded");
  const output = region(page, "Run summary").locator(".markdown");
  expect(await output.locator("h3").textContent()).toBe("Title &amp; a < b");
  expect(await output.locator("td em").textContent()).toBe("b");
  expect(await output.locator("img, script").count()).toBe(0);
  expect(await output.locator("a").allTextContents()).toEqual(["good"]);
  expect(await output.textContent()).toContain("<script>document.title = 1</script>");
});

test("a pause takes a change of state, and a waiting node's form is checked in place", async () => {
  const graph = `graph: 1
input: {}
state: { unit: string }
nodes:
  first: { type: transform, value: 1, pause: before, next: ask }
  ask: { type: human, prompt: How many?, form: { amount: integer }, next: done }
  done: { type: output, value: "{{ results.ask.amount }} {{ state.unit }}" }
`;
  const { page } = await openStudio({ files: { "a.graph.yaml": graph }, route: runView("a") });
  await startRun(page, {});
  await page.getByLabel("state optional").fill('{"unit": "crates"}');
  await button(page, "Continue").click();
  await node(page, "ask", "waiting").click();
  const details = region(page, "Node details");
  await details.getByLabel("amount").fill("a dozen");
  await button(details, "Continue").click();
  await see(details, "Give a number");
  await details.getByLabel("amount").fill("12");
  await button(details, "Continue").click();
  await button(details, "Back to the run").click();
  await see(region(page, "Run summary"), "12 crates");
});
