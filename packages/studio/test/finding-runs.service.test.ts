import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openStudio } from "./harness.ts";
import { button, node, region, see, seeStatus } from "./steps.ts";

async function open(files: Record<string, string>) {
  const studio = await openStudio({ files });
  const post = async (path: string, body: object) => {
    const headers = { authorization: `Bearer ${studio.token}` };
    const response = await fetch(new URL(`api/${path}`, studio.url), {
      method: "POST",
      headers,
      body: JSON.stringify(body),
    });
    const answer = await response.json();
    if (!response.ok) throw new Error(answer.detail);
    return answer;
  };
  const ids = () =>
    expect.poll(() => studio.page.locator("a.run-row code").allTextContents(), { timeout: 20_000 });
  return { ...studio, post, ids, go: (route: string) => studio.page.goto(studio.url + route) };
}

const plain = (name: string, end = "value: Done"): string =>
  `graph: 1\nname: ${name}\ninput: {}\nvars: { tone: dry, api_key: "" }\nnodes: { end: { type: output, ${end} } }\n`;
const PLAIN = { "a.graph.yaml": plain("a"), "b.graph.yaml": plain("b", "fail: No.") };

test("runs are filtered and searched, and Back and a reload keep the filters", async () => {
  const { page, post, go, ids, checkAccessibility } = await open(PLAIN);
  const vars = { tone: "warm", api_key: "sk-typed-by-hand" };
  await post("runs", { path: "a.graph.yaml", id: "order-1", thread: "ann & bo?", vars });
  await post("runs", { path: "a.graph.yaml", id: "order-2", mode: "mock" });
  await post("runs", { path: "b.graph.yaml", id: "refund/1?" });
  await go("#/runs");
  await ids().toEqual(["refund/1?", "order-2", "order-1"]);
  await see(page, "tone=warm · api_key=(hidden)");
  await checkAccessibility();

  await page.getByLabel("Graph", { exact: true }).fill("a");
  await ids().toEqual(["order-2", "order-1"]);
  await page.getByLabel("Mode").selectOption("Mock");
  await ids().toEqual(["order-2"]);
  await page.getByLabel("Status").selectOption("Failed");
  await see(page, "No run matches");
  await page.goBack();
  await page.reload();
  await ids().toEqual(["order-2"]);
  await page.goBack();
  await page.getByLabel("Thread").fill("ann & bo?");
  await ids().toEqual(["order-1"]);
  await page.getByRole("link", { name: /order-1/ }).click();
  await see(region(page, "Run summary"), "(hidden)");
  expect(await page.content()).not.toContain(vars.api_key);
  await page.goBack();
  expect(await page.getByLabel("Thread").inputValue()).toBe("ann & bo?");

  await page.getByRole("link", { name: "Clear filters" }).click();
  await ids().toHaveLength(3);
  await page.getByLabel("Run id").fill(" refund/ ");
  await ids().toEqual(["refund/1?"]);
  await page.goBack();
  await ids().toHaveLength(3);
  expect(await page.getByLabel("Run id").inputValue()).toBe("");
});

test("both days of a range are included, and what is no filter is named", async () => {
  const { page, post, go, ids, expectConsoleError } = await open(PLAIN);
  const { createdAt } = await post("runs", { path: "a.graph.yaml", id: "r" });
  const day = (later: number) => {
    const date = new Date(createdAt);
    date.setDate(date.getDate() + later);
    return date.toLocaleDateString("sv");
  };
  await go("#/runs?status=lost&from=2030-02-31");
  await see(page, "status=lost, from=2030-02-31");
  await page.getByLabel("To", { exact: true }).fill(day(-1));
  await see(page, "No run matches");
  await go(`#/runs?from=${day(0)}&to=${day(0)}`);
  await ids().toEqual(["r"]);
  await page.getByLabel("From", { exact: true }).fill(day(1));
  await see(page, "No run matches");
  expectConsoleError(/cursor=cut/);
  await go("#/runs?cursor=cut");
  await see(page, "This address names no page of the list.");
  await button(page, "Newest").click();
  await ids().toEqual(["r"]);
});

test("a graph's history has its run after many of other graphs, and pages are in the address", async () => {
  const ask = "graph: 1\ninput: {}\nnodes: { ask: { type: human, prompt: Go? } }\n";
  const { page, post, go, ids } = await open({ ...PLAIN, "ask.graph.yaml": ask });
  // The store in memory keeps 1,000 runs that have ended, and all that wait.
  await post("runs", { path: "ask.graph.yaml", id: "old" });
  for (let n = 0; n < 1000; n++) await post("runs", { path: "a.graph.yaml", id: `r${n}` });
  await go("#/graphs/ask.graph.yaml/run");
  await region(page, "History")
    .getByRole("link", { name: /Waiting/ })
    .waitFor();
  await region(page, "History").getByRole("link", { name: "Filter" }).click();
  await ids().toEqual(["old"]);
  await button(page, "File ask.graph.yaml").click();
  await ids().toContain("r999");
  await button(page, "Older").click();
  await ids().toContain("r969");
  await button(page, "Older").click();
  await ids().toContain("r939");
  await button(page, "Newer").click();
  await ids().toContain("r969");
  await page.reload();
  await ids().toContain("r969");
  await page.getByLabel("Run id").fill("r99");
  await ids().toHaveLength(11);
}, 180_000);

test("a graph whose file has moved is not said never to have run", async () => {
  const { page, dir, post, go, ids } = await open(PLAIN);
  await post("runs", { path: "a.graph.yaml", id: "r" });
  renameSync(join(dir, "a.graph.yaml"), join(dir, "moved.graph.yaml"));
  await go("#/graphs/b.graph.yaml/run");
  await see(region(page, "History"), "This graph has not run yet.");
  await go("#/graphs/moved.graph.yaml/run");
  await page.getByRole("link", { name: "runs of a graph with its name" }).click();
  await ids().toEqual(["r"]);
});

const story = (outline: string, part: string, ask = "Is it good?"): string => `graph: 1
name: story
input: { topic: string }
defaults: { model: anthropic/claude-haiku-4-5 }
nodes:
  outline: { type: agent, prompt: "${outline} {{ input.topic }}", next: ask }
  ask: { type: human, prompt: "${ask}", next: { go: parts } }
  parts: { type: map, over: [one, two], each: { type: agent, prompt: "${part} part {{ item }}" }, next: done }
  done: { type: output, value: "{{ results.outline }}" }
`;

test("a fork shows what it kept as kept, and is compared with its original", async () => {
  const { page, dir, post, go, checkAccessibility } = await open({
    "a.graph.yaml": story("Outline", "Write"),
  });
  const mock = { outline: "Three acts" };
  await post("runs", { path: "a.graph.yaml", id: "first", input: { topic: "the sea" }, mock });
  await post("runs/first/answer", { answer: "go" });
  writeFileSync(join(dir, "a.graph.yaml"), story("Sketch", "Rhyme", "Shall we?"));
  await post("runs/first/fork", { from: "parts", id: "second", path: "a.graph.yaml" });
  await post("runs/second/fork", { from: "done", id: "third" });

  await go("#/runs/third");
  await node(page, "ask", "kept").click();
  await see(region(page, "Node details"), "Is it good?");
  await go("#/runs/first");
  await page.getByRole("list", { name: "Forks" }).getByRole("link", { name: "second" }).click();
  await node(page, "outline", "kept").waitFor();
  await node(page, "parts", "done").waitFor();
  expect(await node(page, "outline").textContent()).toContain("Outline the sea");
  await node(page, "outline").click();
  for (const text of ["Kept from the original run", "Outline the sea"])
    await see(region(page, "Node details"), text);
  expect(await page.locator("main").textContent()).not.toMatch(/Sketch|Shall we/);
  await checkAccessibility();

  await button(page, "Back to the run").click();
  await seeStatus(page, "Succeeded");
  await page.getByRole("link", { name: "Compare with the original" }).click();
  await page.reload();
  await see(page, "3 of 6 visits differ");
  const visits = page.getByRole("list", { name: "Visits" }).getByRole("listitem");
  expect(await visits.first().textContent()).toMatch(/outline Same.*Done.*1 call.*Kept/);
  expect(await region(page, "Prompt").locator("del, ins").allTextContents()).toEqual([
    "Write",
    "Rhyme",
    "Write",
    "Rhyme",
  ]);
  await checkAccessibility();
  await page.getByLabel("Only what differs").check();
  expect(await visits.locator("strong").allTextContents()).toEqual(["parts", "parts/0", "parts/1"]);
});

test("any two runs are compared, and the list has each run's own figures", async () => {
  const { page, post, go, expectConsoleError } = await open({ "a.graph.yaml": story("Outline", "Write") });
  for (const topic of ["sea", "moon"])
    await post("runs", { path: "a.graph.yaml", id: topic, input: topic, mode: "mock" });
  await post("runs/sea/answer", { answer: "go" });
  await go("#/runs/sea");
  await node(page, "done", "done").waitFor();
  await see(region(page, "Timeline"), "6 visits");
  const [time, , , cost] = await region(page, "Run summary").locator(".figures dd").allTextContents();
  await page.getByRole("link", { name: "Compare with another run" }).click();
  await see(page.locator("a.run-row", { hasText: "sea" }), `${cost} if real`);
  await see(page.locator("a.run-row", { hasText: "sea" }), new RegExp(`^${time}$`));
  await page.getByRole("link", { name: /moon/ }).click();
  await see(page, "Only in A");
  expect(
    await region(page, "Whole run").getByRole("region", { name: "Input" }).locator("ins").textContent(),
  ).toBe("moon");

  expectConsoleError(/404.*api\/runs\/gone/);
  await go("#/runs/sea/compare/gone");
  await see(page, "This could not be loaded");
});
