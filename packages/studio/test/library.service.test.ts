import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SAMPLES } from "@graph/formats/loop-designer";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { openPage, openStudio, serveStudio } from "./harness.ts";
import { button, region, see, startRun } from "./steps.ts";

const SAYS = "graph: 1\nnodes:\n  a: { type: output, value: Café }\n";
const card = (page: Page, path: string) => page.getByRole("listitem", { name: path, exact: true });

test("an empty folder stays empty until the samples are asked for", async () => {
  const { page, dir, checkAccessibility } = await openStudio();
  await button(page, "Add the samples").waitFor();
  await checkAccessibility();
  expect(readdirSync(dir)).toEqual([".graph"]);
  await button(page, "Add the samples").click();
  await card(page, "sample-hello.json").waitFor();
});

test("a duplicate has a mock and tests of its own, and a deletion says who uses the graph", async () => {
  const files = {
    "child.graph.yaml": SAYS,
    "child.mock.json": "{}",
    "child.test.yaml": "graph: child.graph.yaml\nmock: child.mock.json\ninput: Hi\n",
    "sub/parent.graph.yaml": "graph: 1\nnodes:\n  a: { type: graph, file: ../child.graph.yaml }\n",
  };
  const { page, dir, checkAccessibility } = await openStudio({ files });
  const dialog = page.getByRole("dialog");
  await button(card(page, "child.graph.yaml"), "Duplicate").click();
  await button(dialog, "Duplicate").click();
  await card(page, "child-copy.graph.yaml").waitFor();
  expect(readFileSync(join(dir, "child-copy.test.yaml"), "utf8")).toBe(
    files["child.test.yaml"].replaceAll("child", "child-copy"),
  );
  await button(card(page, "child.graph.yaml"), "Delete").click();
  await see(dialog, "sub/parent.graph.yaml");
  await checkAccessibility();
});

test("a Latin-1 file is named for what it is, and can be deleted", async () => {
  const { dir, signInUrl } = await serveStudio({});
  writeFileSync(join(dir, "old.graph.yaml"), SAYS, "latin1");
  const { page } = await openPage(signInUrl());
  await see(card(page, "old.graph.yaml"), "is not UTF-8");
  await page.getByRole("link", { name: "old" }).click();
  await see(page, "This file cannot be read");
  await page.goBack();
  await button(page, "Delete").click();
  await button(page.getByRole("dialog"), "Delete").click();
  await see(page, "No graphs in this folder");
  expect(existsSync(join(dir, "old.graph.yaml"))).toBe(false);
});

test("Activate + run works for a file in a subfolder, with a space and a dot in its name", async () => {
  const path = "my flows/hello v1.2.json";
  const { page, url, token } = await openStudio({
    files: { [path]: JSON.stringify(SAMPLES["sample-hello"]) },
    route: `#/graphs/${encodeURIComponent(path)}/design`,
  });
  const headers = { authorization: `Bearer ${token}` };
  await fetch(`${url}api/components/activate`, { method: "POST", headers, body: '{"preset":"offline"}' });
  await page.getByLabel("Goal").fill("Greet");
  await button(page, "Activate + run").click();
  await see(region(page, "Answer"), "ECHO[");
  await see(page.getByRole("status"), "Active");
});

test("refusals are in Studio's words, and name no route, header or key", async () => {
  const runs = "graph: 1\nnodes:\n  a: { type: command, command: [date] }\n";
  const files = { "a.graph.yaml": SAYS, "b.graph.yaml": SAYS, "runs.graph.yaml": runs };
  const { page, dir, expectConsoleError } = await openStudio({ files });
  expectConsoleError(/status of (40[039]|500)/);
  const dialog = page.getByRole("dialog");
  await button(card(page, "runs.graph.yaml"), "Duplicate").click();
  await button(dialog, "Duplicate").click();
  await see(dialog, /Studio may not add this: .*start Studio with --allow-code/);
  await button(dialog, "Cancel").click();

  await button(card(page, "a.graph.yaml"), "Delete").click();
  writeFileSync(join(dir, "a.graph.yaml"), `${SAYS}# More`);
  await button(dialog, "Delete").click();
  await see(dialog, "changed on disk since you saw it");
  await button(dialog, "Cancel").click();

  await button(card(page, "a.graph.yaml"), "Activate").click();
  await card(page, "a.graph.yaml").getByRole("link", { name: "Chat" }).click();
  await see(page, "Chat with a");
  for (const name of ["a", "b"]) rmSync(join(dir, `${name}.graph.yaml`));
  await page.getByLabel("Answered by").selectOption("graph:b");
  await see(page, "That graph is no longer in the folder.");
  await page.getByLabel("Message").fill("Hi");
  await button(page, "Send").click();
  await see(page.getByRole("alert"), "No graph is active. Activate one under Graphs");
  await page.getByLabel("Message").fill("x".repeat(10_001));
  await button(page, "Send").click();
  await see(page, "this has 10,001");
});

test("a code node without its function is explained without the library's options", async () => {
  const files = { "a.graph.yaml": "graph: 1\nnodes:\n  a: { type: code }\n" };
  const { page, expectConsoleError } = await openStudio({ files, route: "#/graphs/a.graph.yaml/run" });
  expectConsoleError(/400/);
  await startRun(page, { task: "Hi" }, "Real");
  await see(page.getByRole("alert"), /Give the node "run: [^"]+"\.$/);
});

test.each(["%E2%80%A6", "a%0Ab"])("a link whose token has %s leads to the sign-in", async (bad) => {
  const { url } = await serveStudio({ files: { "a.graph.yaml": SAYS }, token: "a&b+c" });
  const { page, expectConsoleError } = await openPage(`${url}#token=${bad}`);
  expectConsoleError(/401/);
  await see(page, "The token in the link is damaged");
  await page.goto(`${url}#token=a&b+c`);
  await card(page, "a.graph.yaml").waitFor();
});
