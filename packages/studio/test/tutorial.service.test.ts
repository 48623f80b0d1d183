import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startStudio } from "../../../scripts/lib/studio.js";
import { root } from "../../../scripts/lib/workspaces.js";
import { followPage } from "../../../scripts/test/pages.ts";
import { openPage } from "./harness.ts";
import { button, node, region, see, seeStatus, startRun } from "./steps.ts";

test("the tutorial's steps in Studio work, on the real command", async () => {
  const dir = mkdtempSync(join(tmpdir(), "graph-tutorial-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  await followPage(join(root, "docs", "guides", "tutorial.md"), dir);
  const { signInUrl, stop } = await startStudio(dir);
  onTestFinished(stop);
  const { page } = await openPage(signInUrl);

  await page.getByRole("link", { name: "reply" }).click();
  await page.getByRole("navigation", { name: "View" }).getByRole("link", { name: "Run" }).click();
  await startRun(page, { complaint: "The shade is torn." });
  await seeStatus(page, "Waiting");
  await node(page, "draft").click();
  await see(region(page, "Node details"), "Offer a replacement.");
  await page.getByRole("link", { name: "Inbox" }).click();
  await button(page, "send").click();
  await see(page, "Nothing is waiting for you");

  await page.getByRole("link", { name: "Runs" }).click();
  const runs = page.getByRole("link", { name: /Succeeded reply/ });
  // The second is the one from the command line.
  await runs.nth(1).waitFor();
  expect(await runs.nth(1).textContent()).toContain("first");
  await runs.first().click();
  await see(region(page, "Run summary"), "A new lamp is on its way.");
});
