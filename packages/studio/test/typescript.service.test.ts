import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openStudio } from "./harness.ts";
import { button, node, see, startRun } from "./steps.ts";

test("a graph in TypeScript is listed, drawn and run, and is left to an editor", {
  timeout: 120_000,
}, async () => {
  const parent =
    "graph: 1\ninput: { order: string, complaint: string }\nnodes:\n  claim: { type: graph, file: warranty-claim.graph.ts }\n";
  const { page, dir, url, checkAccessibility } = await openStudio({
    examples: ["warranty-claim"],
    files: { "parent.graph.yaml": parent },
  });
  symlinkSync(join(import.meta.dirname, "../../../node_modules"), join(dir, "node_modules"));
  const card = page.getByRole("listitem", { name: "warranty-claim.graph.ts" });
  await see(card, "TypeScript");
  expect(await button(card, "Delete").count()).toBe(0);
  await card.getByRole("link", { name: "warranty-claim" }).click();
  await see(page, /Change it in your editor/);
  await page.locator('[data-node="offer"]').waitFor();
  await see(page, "No problems");
  await checkAccessibility();

  await page.getByRole("navigation", { name: "View" }).getByRole("link", { name: "Run" }).click();
  await startRun(page, { order: "A-1042", complaint: "It leaks along the seam." }, "Mock");
  await node(page, "approve", "waiting").waitFor();

  await page.goto(`${url}#/graphs/parent.graph.yaml/design`);
  await see(page, "No problems");

  await page.goto(`${url}#/graphs/warranty-claim.graph.ts/design`);
  await page.locator('[data-node="offer"]').waitFor();
  writeFileSync(join(dir, "warranty-claim.graph.ts"), 'throw new Error("No database.");');
  await page.evaluate('dispatchEvent(new Event("focus"))');
  await see(page, /No database\./);
  await checkAccessibility();
});
